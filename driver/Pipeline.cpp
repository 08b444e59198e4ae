#include "driver/Pipeline.h"

#include "pipeline/frontend/Passes.h"
#include "pipeline/lowering/Passes.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/transforms/Passes.h"
#include "targets/Targets.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile {
namespace {
enum class Scope : uint8_t { Module, Kernel };
using enum Scope;

struct Step {
  StringRef phase, pass;
  Scope scope = Kernel;
};

constexpr Step commonSteps[] = {
    {"import", "check-source", Module},
    {"import", "import-schedules", Module},
    {"import", "inline-helpers", Module},
    {"import", "import-state", Module},
    {"import", "import-grid"},
    {"normalize", "expand-collectives"},
    {"normalize", "normalize"},
    {"normalize", "cse"},

    {"stage", "choose-warps"},
    {"stage", "stage-operands"},
    {"stage", "expand-math"},
    {"stage", "copy-async"},
    {"stage", "store-async"},
    {"map the grid", "longest-first"},
    {"map the grid", "specialize-warps"},
    {"map the grid", "multicast"},
    {"map the grid", "persist-blocks"},
    {"map the grid", "map-grid"},
    {"pipeline", "pipeline-loops"},
    {"pipeline", "split-loops"},
    {"pipeline", "overlap-products"},
    {"pipeline", "settle-products"},
    {"infer layouts", "infer-layouts"},
    {"infer layouts", "expose-scratch"},
    {"infer layouts", "infer-swizzles"},
    {"allocate", "allocate-shared"},
    {"allocate", "insert-barriers"},
    {"allocate", "take-turns"},
    {"distribute", "distribute"},
    {"fold offsets", "fold-offsets"},
    {"lower abi", "lower-abi", Module},
    {"lower abi", "tidy"},
};
} // namespace

std::string suggestionFor(StringRef wrong, ArrayRef<StringRef> names) {
  auto distance = [&](StringRef name) { return wrong.edit_distance_insensitive(name); };
  // Of two that are as near, one that only adds to what was typed is the likelier.
  const auto *nearest = llvm::min_element(names, [&](StringRef x, StringRef y) {
    return std::pair(!x.starts_with(wrong), distance(x)) <
           std::pair(!y.starts_with(wrong), distance(y));
  });
  if (nearest == names.end() || distance(*nearest) > std::max<size_t>(3, nearest->size() / 3))
    return "";
  return " (did you mean " + nearest->str() + "?)";
}

static SmallVector<Step> editedSteps(const Target &target, const PipelineEdits &edits) {
  SmallVector<Step> steps(std::begin(commonSteps), std::end(commonSteps));
  steps.push_back({"emit", target.loweringPass(), Module});
  if (edits.explains)
    steps.insert(llvm::find_if(steps, [](const Step &step) { return step.pass == "distribute"; }),
                 {"", "explain-choices"});
  auto names = llvm::map_to_vector(steps, [](const Step &step) { return step.pass; });
  auto placeOf = [&](const std::string &pass) -> size_t {
    if (!llvm::is_contained(names, pass))
      throw UsageError("the pipeline has no pass " + pass + suggestionFor(pass, names) +
                       "; --print-pipeline lists them");
    return llvm::find(names, pass) - names.begin();
  };
  size_t begin = edits.startAfter.empty() ? 0 : placeOf(edits.startAfter) + 1;
  size_t end = edits.stopAfter.empty() ? steps.size() : placeOf(edits.stopAfter) + 1;
  if (end < begin)
    throw UsageError("--stop-after " + edits.stopAfter + " comes before --start-after " +
                     edits.startAfter);
  llvm::for_each(edits.disabled, placeOf);
  return llvm::filter_to_vector(ArrayRef(steps).slice(begin, end - begin), [&](const Step &step) {
    return !llvm::is_contained(edits.disabled, step.pass) &&
           !(edits.staysPerThread && step.pass == target.loweringPass());
  });
}

std::string pipelineText(const Target &target, const PipelineEdits &edits) {
  if (StringRef text = StringRef(edits.replacement).trim(); !text.empty())
    return text.starts_with("builtin.module") ? text.str() : "builtin.module(" + text.str() + ")";
  // Each pass has a nest of its own, so that all kernels finish one before any starts the next.
  auto texts = llvm::map_to_vector(editedSteps(target, edits), [](const Step &step) {
    return step.scope == Module ? step.pass.str() : "func.func(" + step.pass.str() + ")";
  });
  return "builtin.module(" + llvm::join(texts, ",") + ")";
}

StringRef phaseOf(StringRef pass) {
  const auto *found =
      llvm::find_if(commonSteps, [&](const Step &step) { return step.pass == pass; });
  return found != std::end(commonSteps)  ? found->phase
         : pass.starts_with("lower-to-") ? "emit"
                                         : "";
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, index::IndexDialect, LLVM::LLVMDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect, simt::SimtDialect,
                  TileDialect, ub::UBDialect, vector::VectorDialect>();
  // Only host code uses these, and is dropped once it has been parsed.
  registry.insert<async::AsyncDialect, bufferization::BufferizationDialect, linalg::LinalgDialect,
                  tensor::TensorDialect>();
  registerTargets(registry);
}

void registerPasses() {
  registerFrontendPasses();
  registerSchedulePasses();
  tile::registerTransformsPasses();
  registerLoweringPasses();
  registerTargetPasses();
  mlir::registerTransformsPasses();
}

} // namespace mlir::tile
