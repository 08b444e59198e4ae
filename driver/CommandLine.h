// The command-line handling that the programs which compile a source have in common.
#pragma once

#include "driver/Compilation.h"

namespace CLI {
class App;
} // namespace CLI

namespace mlir::tile {

/// Adds -t, -D, -v and the options that edit the pipeline.
void addCompileOptions(CLI::App &app, CompileOptions &options);

/// It gets the files that options were read from.
using Command = function_ref<LogicalResult(ArrayRef<std::string> optionFiles)>;

/// Parses the arguments, with @FILE and --config, then gives the exit status of `run`: 2 for bad
/// usage.
int runCommand(CLI::App &app, int argc, char **argv, Command run);

} // namespace mlir::tile
