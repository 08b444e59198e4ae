#include "driver/Outputs.h"

#include "driver/CommandLine.h"
#include "driver/Depfile.h"
#include "driver/Golden.h"
#include "driver/Progress.h"
#include "driver/report/Report.h"
#include "runtime/cgen/Launcher.h"
#include "runtime/support/Error.h"
#include "runtime/support/Sha256.h"

#include <filesystem>

namespace mlir::tile {
namespace {
namespace fs = std::filesystem;
using runtime::isStream, runtime::Output;

fs::path resolved(const fs::path &path) {
  std::error_code error;
  fs::path full = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : full;
}

void completePaths(OutputOptions &options, const std::string &source, const Target &target) {
  bool isObject = options.isObject();
  if (!options.goldenPath.empty())
    options.path = options.goldenPath;
  if (options.path.empty())
    options.path =
        isObject && source != "-"
            ? fs::path(source).filename().replace_extension(target.objectExtension().str()).string()
            : "-";
  if (!isObject && !(options.metadataPath + options.headerPath).empty())
    throw UsageError("--metadata and --header describe an object, so they need --emit object");
  if (!isObject && !options.constantsPath.empty())
    throw UsageError("--constants go with an object, so it needs --emit object");
  if (!isObject && !options.ptxas.empty())
    throw UsageError("--ptxas assembles an object, so it needs --emit object");
  if (!options.depfilePath.empty() && isStream(options.path))
    throw UsageError("--depfile needs a file to name as its target; pass -o");
  if (isObject && options.metadataPath.empty() && !isStream(options.path) &&
      options.goldenPath.empty())
    options.metadataPath = fs::path(options.path).replace_extension("json").string();
}

void addOutputs(runtime::Writer &writer, const OutputOptions &options) {
  for (auto [path, role] :
       {std::pair(&options.path, "the object"), std::pair(&options.metadataPath, "its metadata"),
        std::pair(&options.headerPath, "the header"), std::pair(&options.reportPath, "the report"),
        std::pair(&options.depfilePath, "the depfile")})
    if (!path->empty())
      writer.addOutput(*path, role);
}

std::string cubinPathOf(const OutputOptions &options) {
  if (isStream(options.path))
    throw UsageError("--ptxas puts a cubin beside the object, so that must be a file; pass -o");
  return fs::path(options.path).replace_extension("cubin").string();
}

/// The metadata names it, so it goes beside that if the object is no file.
std::string constantsPathOf(const OutputOptions &options) {
  if (!options.constantsPath.empty())
    return options.constantsPath;
  const std::string &beside = isStream(options.path) ? options.metadataPath : options.path;
  return beside.empty() || isStream(beside)
             ? ""
             : fs::path(beside).replace_extension("constants").string();
}

/// What the metadata calls the file at `path`.
std::string nameInMetadata(const fs::path &path, const OutputOptions &options) {
  auto folderOf = [](const fs::path &file) {
    return resolved(file.has_parent_path() ? file.parent_path() : ".");
  };
  return path == "-" ? "-"
                     : (folderOf(path) / path.filename())
                           .lexically_relative(folderOf(options.metadataPath))
                           .string();
}

FailureOr<runtime::Object> finishObject(Compilation &compilation, const OutputOptions &options,
                                        const std::string &bytes) {
  FailureOr<runtime::Metadata> metadata = compilation.metadata();
  if (failed(metadata))
    return failure();
  const Target &target = compilation.getTarget();
  metadata->object = nameInMetadata(options.path, options);
  metadata->objectSha256 = runtime::sha256Hex(bytes);
  target.describeObject(bytes, compilation.getModule(), metadata->kernels);
  FailureOr<std::string> cubin = std::string();
  if (!options.ptxas.empty()) {
    Progress progress("emit", options.ptxas);
    cubin = target.assemble(bytes, options.ptxas, compilation.getModule(), options.emit,
                            metadata->kernels);
  }
  if (failed(cubin) || failed(compilation.publish(*metadata)))
    return failure();
  if (!cubin->empty()) {
    metadata->cubin = nameInMetadata(cubinPathOf(options), options);
    metadata->cubinSha256 = runtime::sha256Hex(*cubin);
  }
  std::string constants = compilation.constants();
  if (!constants.empty()) {
    if (constantsPathOf(options).empty() && !options.metadataPath.empty())
      throw UsageError("this program's constants need a file; pass --constants");
    metadata->constants = nameInMetadata(constantsPathOf(options), options);
    metadata->constantsSha256 = runtime::sha256Hex(constants);
  }
  return runtime::Object{std::move(*metadata), bytes, std::move(*cubin), std::move(constants)};
}

std::string headerOf(runtime::Object &object, const OutputOptions &options) try {
  return runtime::generateLauncher({&object, 1}, options.prefix.empty()
                                                     ? runtime::prefixFor(options.headerPath)
                                                     : options.prefix)
      .header;
} catch (const runtime::Error &error) {
  throw UsageError(error.what());
}

/// The object, or what stands in its place, and then all that describes it.
FailureOr<std::vector<Output>> codeOutputs(Compilation &compilation, const OutputOptions &options,
                                           runtime::Writer &writer) {
  FailureOr<std::string> bytes =
      options.printsMlir ? compilation.printModule() : compilation.emit(options.emit);
  if (failed(bytes))
    return failure();
  std::vector<Output> outputs{{options.path, *bytes}};
  if (!options.isObject())
    return outputs;
  FailureOr<runtime::Object> object = finishObject(compilation, options, *bytes);
  if (failed(object))
    return failure();
  if (!object->cubin.empty()) {
    outputs.push_back({cubinPathOf(options), object->cubin});
    writer.addOutput(outputs.back().path, "the cubin");
  }
  if (!options.metadataPath.empty())
    outputs.push_back({options.metadataPath, textOf(object->metadata)});
  if (!options.headerPath.empty())
    outputs.push_back({options.headerPath, headerOf(*object, options)});
  if (!options.constantsPath.empty() ||
      (!object->constants.empty() && !options.metadataPath.empty())) {
    outputs.push_back({constantsPathOf(options), std::move(object->constants)});
    writer.addOutput(outputs.back().path, "the constants");
  }
  return outputs;
}

} // namespace

LogicalResult compileToFiles(CompileOptions compile, OutputOptions options,
                             runtime::Writer &writer) {
  bool printsRemarks = compile.pipeline.explains;
  compile.pipeline.explains |= !options.reportPath.empty();
  Compilation compilation(compile);
  Report report;
  if (!options.reportPath.empty())
    compilation.watchKernels(std::bind_front(&Report::observe, &report));
  if (failed(compilation.run()))
    return failure();
  completePaths(options, compile.source, compilation.getTarget());
  addInputs(writer, compile);
  addOutputs(writer, options);
  FailureOr<std::vector<Output>> made = codeOutputs(compilation, options, writer);
  if (failed(made))
    return failure();
  std::vector<Output> &outputs = *made;
  if (!options.reportPath.empty())
    outputs.push_back({options.reportPath, report.render(compilation)});
  if (!options.depfilePath.empty()) {
    std::vector<std::string> read = options.optionFiles;
    llvm::append_range(read, llvm::concat<std::string>(compile.libraries, compile.tunings));
    outputs.push_back({options.depfilePath, depfileOf(options.path, compile.source, read)});
  }
  std::string remarks = printsRemarks ? compilation.getDiagnostics().explanation() : "";
  if (llvm::any_of(outputs, [](const Output &one) { return one.path == "-"; }))
    llvm::errs() << remarks;
  else
    runtime::print(remarks);
  if (!options.goldenPath.empty()) {
    bool matches = true;
    for (const Output &output : outputs)
      matches &= matchesGolden(output.path, output.bytes,
                               options.isObject() ? &compilation.getTarget() : nullptr,
                               !options.updates, compilation.getModule().getContext());
    if (matches || !options.updates)
      return success(matches);
  }
  Progress progress("write", options.path);
  // The object comes last. A build that is killed before then still finds it out of date.
  std::ranges::reverse(outputs);
  writer.write(outputs);
  return success();
}

} // namespace mlir::tile
