#include "targets/amd/Link.h"

#include "lld/Common/Driver.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

LLD_HAS_DRIVER(elf)

namespace mlir::tile {

FailureOr<std::string> linkCodeObject(StringRef object, Location loc) {
  auto refuse = [&](std::error_code error) -> LogicalResult {
    return emitError(loc) << "cannot use a temporary file for the linker: " << error.message()
                          << "; set TMPDIR to a writable folder";
  };
  // lld works on files. It replaces its output by renaming, so one name serves for both.
  SmallString<128> path;
  int descriptor = -1;
  if (std::error_code error = llvm::sys::fs::createTemporaryFile("tilec", "o", descriptor, path))
    return refuse(error);
  llvm::FileRemover remover(path);
  llvm::raw_fd_ostream input(descriptor, /*shouldClose=*/true);
  input << object;
  input.close();
  if (std::error_code error = input.error())
    return input.clear_error(), refuse(error);

  std::string problems;
  llvm::raw_string_ostream errors(problems);
  const char *arguments[] = {"ld.lld",     "-shared", "--no-undefined", "--threads=1",
                             path.c_str(), "-o",      path.c_str()};
  if (lld::lldMain(arguments, errors, errors, {{lld::Gnu, &lld::elf::link}}).retCode)
    return emitError(loc) << "linking the code object failed: " << problems;
  auto linked = llvm::MemoryBuffer::getFile(path);
  if (!linked)
    return refuse(linked.getError());
  return (*linked)->getBuffer().str();
}

} // namespace mlir::tile
