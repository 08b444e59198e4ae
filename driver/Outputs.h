// Writes what a compilation made: whole, or not at all.
#pragma once

#include "driver/Compilation.h"

namespace mlir::tile {

struct OutputOptions {
  std::string path;         ///< `-` is standard output. Empty: the source's name, in this folder.
  std::string metadataPath; ///< Empty: beside an object, unless that goes to standard output.
  std::string headerPath, prefix, depfilePath;
  std::vector<std::string> optionFiles; ///< For the depfile.
  std::string goldenPath; ///< If not empty, what `path` would get is compared with this.
  bool updates = false;
  bool printsMlir = false; ///< In place of `emit`.
  EmitOptions emit;
};

/// Throws a UsageError if two of the paths are one file; reports all else.
LogicalResult writeOutputs(Compilation &compilation, const std::string &source,
                           OutputOptions options);

} // namespace mlir::tile
