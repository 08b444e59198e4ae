#include "driver/Outputs.h"

#include "driver/Depfile.h"
#include "driver/Golden.h"
#include "driver/Progress.h"
#include "runtime/cgen/Launcher.h"
#include "runtime/support/Error.h"
#include "runtime/support/Sha256.h"

#include <filesystem>
#include <nlohmann/json.hpp>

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
  bool isObject = !options.printsMlir && options.emit.kind == OutputKind::Object;
  if (!options.goldenPath.empty())
    options.path = options.goldenPath;
  if (options.path.empty())
    options.path =
        isObject && source != "-"
            ? fs::path(source).filename().replace_extension(target.objectExtension().str()).string()
            : "-";
  if (!isObject && !(options.metadataPath + options.headerPath).empty())
    throw UsageError("--metadata and --header describe an object, so they need --emit object");
  if (!options.depfilePath.empty() && isStream(options.path))
    throw UsageError("--depfile needs a file to name as its target; pass -o");
  if (isObject && options.metadataPath.empty() && !isStream(options.path) &&
      options.goldenPath.empty())
    options.metadataPath = fs::path(options.path).replace_extension("json").string();
}

void addPaths(runtime::Writer &writer, const std::string &source, const OutputOptions &options) {
  writer.addInput(source, "the source");
  for (auto [path, role] :
       {std::pair(&options.path, "the object"), std::pair(&options.metadataPath, "its metadata"),
        std::pair(&options.headerPath, "the header"),
        std::pair(&options.depfilePath, "the depfile")})
    if (!path->empty())
      writer.addOutput(*path, role);
}

FailureOr<runtime::Metadata> describe(Compilation &compilation, const OutputOptions &options,
                                      StringRef object) {
  FailureOr<runtime::Metadata> metadata = compilation.metadata();
  if (failed(metadata))
    return failure();
  auto folderOf = [](const fs::path &path) {
    return resolved(path.has_parent_path() ? path.parent_path() : ".");
  };
  fs::path path = folderOf(options.path) / fs::path(options.path).filename();
  metadata->object =
      options.path == "-" ? "-" : path.lexically_relative(folderOf(options.metadataPath)).string();
  metadata->objectSha256 = runtime::sha256Hex(object);
  compilation.getTarget().describeObject(object, compilation.getModule(), metadata->kernels);
  return metadata;
}

std::string headerOf(const runtime::LinkedObject &object, const OutputOptions &options) try {
  return runtime::generateLauncher({object}, options.prefix.empty()
                                                 ? runtime::prefixFor(options.headerPath)
                                                 : options.prefix)
      .header;
} catch (const runtime::Error &error) {
  throw UsageError(error.what());
}

} // namespace

LogicalResult writeOutputs(Compilation &compilation, const std::string &source,
                           OutputOptions options, runtime::Writer &writer) {
  completePaths(options, source, compilation.getTarget());
  addPaths(writer, source, options);
  FailureOr<std::string> bytes =
      options.printsMlir ? compilation.printModule() : compilation.emit(options.emit);
  if (failed(bytes))
    return failure();
  MLIRContext *context = compilation.getModule().getContext();
  bool isObject = !options.printsMlir && options.emit.kind == OutputKind::Object;
  std::vector<Output> outputs{{options.path, *bytes}};
  if (isObject) {
    FailureOr<runtime::Metadata> metadata = describe(compilation, options, *bytes);
    if (failed(metadata))
      return failure();
    if (!options.metadataPath.empty())
      outputs.push_back(
          {options.metadataPath,
           toJson(*metadata).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"});
    if (!options.headerPath.empty())
      outputs.push_back({options.headerPath, headerOf({*metadata, *bytes}, options)});
  }
  if (!options.depfilePath.empty())
    outputs.push_back({options.depfilePath, depfileOf(options.path, source, options.optionFiles)});
  if (llvm::any_of(outputs, [](const Output &one) { return one.path == "-"; }))
    llvm::errs() << compilation.explanation();
  else
    runtime::print(compilation.explanation());
  if (!options.goldenPath.empty()) {
    bool matches = true;
    for (const Output &output : outputs)
      matches &=
          matchesGolden(output.path, output.bytes, isObject ? &compilation.getTarget() : nullptr,
                        !options.updates, context);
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
