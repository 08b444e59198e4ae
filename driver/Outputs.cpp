#include "driver/Outputs.h"

#include "driver/Golden.h"
#include "driver/Progress.h"
#include "runtime/Error.h"
#include "runtime/Sha256.h"
#include "runtime/launcher/Launcher.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace mlir::tile {
namespace {
namespace fs = std::filesystem;
using llvm::sys::fs::TempFile;

struct Output {
  std::string path, bytes;
};

fs::path resolved(const fs::path &path) {
  std::error_code error;
  fs::path full = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : full;
}

/// Standard output, a pipe or a device can only be written in place.
bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored);
}

std::error_code writeTo(llvm::raw_fd_ostream &stream, StringRef bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

LogicalResult cannotWrite(StringRef path, std::error_code error, MLIRContext *context) {
  return emitError(FileLineColLoc::get(context, path == "-" ? "<stdout>" : path, 0, 0))
         << "cannot write this file: " << error.message()
         << (error == std::errc::no_such_file_or_directory ? "; create its folder first" : "");
}

/// Fills a temporary file beside each output, and renames them only once all are complete.
LogicalResult writeAll(ArrayRef<Output> outputs, MLIRContext *context) {
  auto report = [&](const Output &output, std::error_code error) {
    return cannotWrite(output.path, error, context);
  };
  SmallVector<std::pair<const Output *, TempFile>> pending;
  llvm::scope_exit discard([&] {
    for (auto &[output, file] : pending)
      llvm::consumeError(file.discard());
  });
  for (const Output &output : outputs) {
    if (isStream(output.path))
      continue;
    if (llvm::sys::fs::is_directory(output.path))
      return report(output, make_error_code(std::errc::is_a_directory));
    llvm::Expected<TempFile> file = TempFile::create(resolved(output.path).string() + ".tmp%%%%%%");
    if (!file)
      return report(output, llvm::errorToErrorCode(file.takeError()));
    llvm::raw_fd_ostream stream(pending.emplace_back(&output, std::move(*file)).second.FD,
                                /*shouldClose=*/false);
    if (std::error_code error = writeTo(stream, output.bytes))
      return report(output, error);
  }
  for (const Output &output : outputs) {
    if (!isStream(output.path))
      continue;
    std::error_code error;
    llvm::raw_fd_ostream stream(output.path, error);
    error = error ? error : writeTo(stream, output.bytes);
    if (error)
      return report(output, error);
  }
  for (auto &[output, file] : pending)
    if (llvm::Error error = file.keep(resolved(output->path).string()))
      return report(*output, llvm::errorToErrorCode(std::move(error)));
  return success();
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
  const std::pair<const std::string &, StringRef> outputs[] = {
      {options.path, "the object"},
      {options.metadataPath, "its metadata"},
      {options.headerPath, "the header"},
      {options.depfilePath, "the depfile"}};
  for (auto [number, output] : llvm::enumerate(outputs)) {
    const auto &[path, role] = output;
    if (path.empty())
      continue;
    for (const auto &[earlier, itsRole] : ArrayRef(outputs).take_front(number))
      if (!earlier.empty() && resolved(earlier) == resolved(path))
        throw UsageError(
            (itsRole + " and " + role + " would both be " + path + "; give each its own file")
                .str());
    auto isSame = [&](const std::string &input) {
      return !isStream(path) && resolved(path) == resolved(input);
    };
    if (isSame(source) || llvm::any_of(options.optionFiles, isSame))
      throw UsageError(path + (isSame(source) ? " is the source" : " holds options") +
                       ", and would be overwritten; choose another output");
  }
}

std::string forMake(StringRef path) {
  std::string escaped;
  for (char c : path)
    (escaped += c == '$' ? "$" : StringRef(" #:").contains(c) ? "\\" : "") += c;
  return escaped;
}

std::string depfileOf(const OutputOptions &options, const std::string &source) {
  std::string rule = forMake(options.path) + ":" + (isStream(source) ? "" : " " + forMake(source));
  // Option files are named as the source is. A build that runs tilec from another folder than its
  // own gives that by its full path, and one that is cached between folders does not.
  std::error_code ignored;
  for (const std::string &file : options.optionFiles)
    rule += " " + forMake((fs::path(source).is_absolute() ? fs::absolute(file, ignored)
                                                          : fs::proximate(file, ignored))
                              .string());
  return rule + "\n";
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
                           OutputOptions options) {
  completePaths(options, source, compilation.getTarget());
  FailureOr<std::string> bytes =
      options.printsMlir ? compilation.printModule() : compilation.emit(options.emit);
  if (failed(bytes))
    return failure();
  MLIRContext *context = compilation.getModule().getContext();
  bool isObject = !options.printsMlir && options.emit.kind == OutputKind::Object;
  SmallVector<Output, 4> outputs{{options.path, *bytes}};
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
    outputs.push_back({options.depfilePath, depfileOf(options, source)});
  bool usesStandardOutput =
      llvm::any_of(outputs, [](const Output &one) { return one.path == "-"; });
  if (std::error_code error =
          writeTo(usesStandardOutput ? llvm::errs() : llvm::outs(), compilation.explanation()))
    return cannotWrite("-", error, context);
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
  return writeAll(outputs, context);
}

} // namespace mlir::tile
