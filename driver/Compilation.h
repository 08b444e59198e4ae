// One compilation: a source in, a lowered module or an object out.
#pragma once

#include "driver/Diagnostics.h"
#include "driver/Pipeline.h"
#include "driver/Template.h"
#include "driver/Variants.h"

namespace mlir::tile {

struct CompileOptions {
  std::string source;
  std::string target; ///< May be empty if the source is printed IR, which names its own.
  Defines defines;
  std::string kernel; ///< If not empty, the only one to compile.
  PipelineEdits pipeline;
};

/// The target of this name, in any case. Throws a UsageError if there is none.
const Target &targetNamed(StringRef name);

class Compilation {
public:
  explicit Compilation(CompileOptions options);

  /// Reads the source and runs the pipeline. Throws a UsageError; reports all else.
  LogicalResult run();

  // These need a run that succeeded.
  ModuleOp getModule() { return *module; }
  const Target &getTarget() const { return *target; }
  std::string printModule();
  std::string explanation() const { return diagnostics.explanation(); }
  FailureOr<std::string> emit(const EmitOptions &options);
  /// All but the object's path and hash.
  FailureOr<runtime::Metadata> metadata();

private:
  LogicalResult chooseTarget();
  LogicalResult chooseKernel();
  /// Starts again, without the variant, each time that one fails.
  LogicalResult runPipeline();
  LogicalResult runPasses(UnbuiltVariants &unbuilt);

  CompileOptions options;
  MLIRContext context;
  Diagnostics diagnostics;
  const Target *target = nullptr;
  OwningOpRef<ModuleOp> module;
};

} // namespace mlir::tile
