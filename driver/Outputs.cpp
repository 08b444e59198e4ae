#include "driver/Outputs.h"

#include "driver/Progress.h"
#include "runtime/Sha256.h"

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

/// Fills a temporary file beside each output, and renames them only once all are complete.
LogicalResult writeAll(ArrayRef<Output> outputs, MLIRContext *context) {
  auto report = [&](const Output &output, std::error_code error) -> LogicalResult {
    return emitError(FileLineColLoc::get(context, output.path, 0, 0))
           << "cannot write this file: " << error.message()
           << (error == std::errc::no_such_file_or_directory ? "; create its folder first" : "");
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
  if (options.path.empty())
    options.path =
        isObject && source != "-"
            ? fs::path(source).filename().replace_extension(target.objectExtension().str()).string()
            : "-";
  if (!isObject && !options.metadataPath.empty())
    throw UsageError("--metadata describes an object, so it needs --emit object");
  if (isObject && options.metadataPath.empty() && !isStream(options.path))
    options.metadataPath = fs::path(options.path).replace_extension("json").string();

  if (!options.metadataPath.empty() && resolved(options.path) == resolved(options.metadataPath))
    throw UsageError("the object and its metadata would both be " + options.path +
                     "; change -o or --metadata");
  for (const std::string &path : {options.path, options.metadataPath})
    if (!path.empty() && !isStream(path) && resolved(path) == resolved(source))
      throw UsageError(path + " is the source, and would be overwritten; choose another output");
}
} // namespace

LogicalResult writeOutputs(Compilation &compilation, const std::string &source,
                           OutputOptions options) {
  completePaths(options, source, compilation.getTarget());
  FailureOr<std::string> bytes =
      options.printsMlir ? compilation.printModule() : compilation.emit(options.emit);
  if (failed(bytes))
    return failure();
  SmallVector<Output, 2> outputs{{options.path, std::move(*bytes)}};

  if (!options.metadataPath.empty()) {
    FailureOr<runtime::Metadata> metadata = compilation.metadata();
    if (failed(metadata))
      return failure();
    auto folderOf = [](const fs::path &path) {
      return resolved(path.has_parent_path() ? path.parent_path() : ".");
    };
    fs::path object = folderOf(options.path) / fs::path(options.path).filename();
    metadata->object = options.path == "-"
                           ? "-"
                           : object.lexically_relative(folderOf(options.metadataPath)).string();
    metadata->objectSha256 = runtime::sha256Hex(outputs[0].bytes);
    outputs.push_back(
        {options.metadataPath,
         toJson(*metadata).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"});
  }
  bool usesStandardOutput = options.path == "-" || options.metadataPath == "-";
  (usesStandardOutput ? llvm::errs() : llvm::outs()) << compilation.explanation();
  Progress progress("write", options.path);
  return writeAll(outputs, compilation.getModule().getContext());
}

} // namespace mlir::tile
