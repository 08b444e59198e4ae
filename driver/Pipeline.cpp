#include "driver/Pipeline.h"

#include "pipeline/frontend/Passes.h"
#include "pipeline/frontend/triton/Triton.h"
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
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile {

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

static SmallVector<StringRef> namesOf(ArrayRef<PassStep> steps) {
  return llvm::map_to_vector(steps, [](const PassStep &step) { return step.pass; });
}

/// How many of `names` run up to and including `pass`. One that only other targets have counts as
/// standing where it does there, so that a build can give all its targets the same options.
static size_t placeAfter(StringRef pass, ArrayRef<StringRef> names) {
  if (llvm::is_contained(names, pass))
    return llvm::find(names, pass) - names.begin() + 1;
  for (const Target *other : allTargets())
    if (auto theirs = namesOf(other->pipeline());
        llvm::is_contained(ArrayRef(theirs).drop_back(), pass))
      return placeAfter(*std::prev(llvm::find(theirs, pass)), names);
  throw UsageError("the pipeline has no pass " + pass.str() + suggestionFor(pass, names) +
                   "; --print-pipeline lists them");
}

static SmallVector<PassStep> editedSteps(const Target &target, const PipelineEdits &edits) {
  SmallVector<PassStep> steps = target.pipeline();
  if (edits.explains)
    steps.insert(
        llvm::find_if(steps, [](const PassStep &step) { return step.pass == "distribute"; }),
        {"", "explain-choices", PassStep::Kernels});
  SmallVector<StringRef> names = namesOf(steps);
  size_t begin = edits.startAfter.empty() ? 0 : placeAfter(edits.startAfter, names);
  size_t end = edits.stopAfter.empty() ? steps.size() : placeAfter(edits.stopAfter, names);
  if (end < begin)
    throw UsageError("--stop-after " + edits.stopAfter + " comes before --start-after " +
                     edits.startAfter);
  // Here the user may have edited the schedule. Given a whole one, the pass only checks it.
  if (edits.startAfter == "choose-warps")
    --begin;
  for (const std::string &pass : edits.disabled)
    placeAfter(pass, names);
  return llvm::filter_to_vector(
      ArrayRef(steps).slice(begin, end - begin), [&](const PassStep &step) {
        return !llvm::is_contained(edits.disabled, step.pass) &&
               !(edits.staysPerThread && step.pass == target.loweringPass());
      });
}

/// Of passes that have one scope.
static std::string textOf(ArrayRef<PassStep> steps) {
  std::string list = llvm::join(namesOf(steps), ",");
  switch (steps.front().scope) {
  case PassStep::Module:
    return list;
  case PassStep::Kernels:
    return "func.func(" + list + ")";
  case PassStep::TileKernels:
    return "func.func(tile-kernels{run=" + list + "})";
  case PassStep::ThreadKernels:
    return "func.func(thread-kernels{run=" + list + "})";
  }
  llvm_unreachable("every scope has a text");
}

std::string pipelineText(const Target &target, const PipelineEdits &edits) {
  if (StringRef text = StringRef(edits.replacement).trim(); !text.empty())
    return text.starts_with("builtin.module") ? text.str() : "builtin.module(" + text.str() + ")";
  SmallVector<PassStep> steps = editedSteps(target, edits);
  SmallVector<std::string> texts;
  for (ArrayRef<PassStep> rest = steps; !rest.empty();) {
    // A pass on all kernels has a nest of its own, so that a script can cut it out of the text.
    PassStep::Scope scope = rest.front().scope;
    ArrayRef<PassStep> run =
        scope == PassStep::Kernels
            ? rest.take_front()
            : rest.take_while([&](const PassStep &step) { return step.scope == scope; });
    texts.push_back(textOf(run));
    rest = rest.drop_front(run.size());
  }
  return "builtin.module(" + llvm::join(texts, ",") + ")";
}

std::vector<std::string> missingPasses(const Target &target, const PipelineEdits &edits) {
  SmallVector<StringRef> words;
  llvm::SplitString(edits.replacement, words, "(){},= \t\r\n");
  std::vector<std::string> missing = edits.disabled;
  // One that stops short of per-thread code leaves the rest to another run.
  if (llvm::is_contained(words, "distribute"))
    for (const PassStep &step : target.pipeline())
      if (!llvm::is_contained(words, step.pass))
        missing.push_back(step.pass.str());
  return missing;
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, index::IndexDialect, LLVM::LLVMDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect, simt::SimtDialect,
                  TileDialect, ub::UBDialect, vector::VectorDialect>();
  // For programs, and for host code, which is dropped once it has been parsed.
  registry.insert<async::AsyncDialect, bufferization::BufferizationDialect, linalg::LinalgDialect,
                  tensor::TensorDialect>();
  registry.insert<tt::TritonDialect, tt::TritonGpuDialect>();
  linalg::registerTilingInterfaceExternalModels(registry);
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
