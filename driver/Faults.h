// What happens when tilec itself goes wrong: it says so, and leaves a file that shows how.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// Runs `command` on a stack that is deep enough for any source within the limits. If it crashes,
/// or LLVM gives up, the process writes the reproducer and ends with status 70.
int runGuarded(llvm::function_ref<int()> command);

/// The reproducer is the source, with the command in a comment after it.
void noteCommand(llvm::ArrayRef<std::string> words);
void noteSource(llvm::StringRef text);

} // namespace mlir::tile
