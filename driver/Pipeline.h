// A target's default passes, and the edits that the command line makes to them.
#pragma once

#include "pipeline/ir/Target.h"

#include <stdexcept>

namespace mlir::tile {

/// The command line asks for something that makes no sense.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct PipelineEdits {
  std::string replacement; ///< In MLIR's syntax. It excludes the others.
  std::vector<std::string> disabled;
  std::string startAfter, stopAfter;
  bool explains = false;
  bool staysPerThread = false; ///< Leaves out the pass that lowers to the target's dialect.
};

/// The passes to run, in MLIR's syntax. Throws a UsageError for a pass that the pipeline lacks.
std::string pipelineText(const Target &target, const PipelineEdits &edits);

/// The phase of the default pipeline that a pass belongs to, or nothing.
StringRef phaseOf(StringRef pass);

/// Makes every dialect that a source may use, and every pass, known by name.
void registerDialects(DialectRegistry &registry);
void registerPasses();

/// " (did you mean X?)" for the nearest of `names`, or nothing if none is near.
std::string suggestionFor(StringRef wrong, ArrayRef<StringRef> names);

} // namespace mlir::tile
