#include "targets/Pipelines.h"

namespace mlir::tile {

PassList &PassList::add(PassStep::Scope scope, ArrayRef<StringRef> passes) {
  for (StringRef pass : passes)
    steps.push_back({current, pass, scope});
  return *this;
}

PassList &PassList::frontEnd(const Chip &chip) {
  phase("programs").module({"tile-programs", "plan-programs"});
  phase("import").module(
      {"import-triton", "check-source", "import-schedules", "inline-helpers", "import-state"});
  tileKernels({"import-grid"});
  phase("normalize").threadKernels({"expand-collectives"}).allKernels({"normalize", "cse"});
  phase("schedule")
      .module({"add-strided-variants"})
      .tileKernels({"sink-reductions", "split-rows", "share-histograms", "tile-stencils"});
  if (!chip.copyEngines.empty())
    module({"add-variants"});
  return tileKernels({"choose-warps"});
}

PassList &PassList::layoutsAndAllocation() {
  phase("infer layouts").tileKernels({"infer-layouts", "expose-scratch", "infer-swizzles"});
  return phase("allocate").allKernels({"allocate-shared"}).tileKernels({"insert-barriers"});
}

PassList &PassList::backEnd(StringRef lowering, ArrayRef<StringRef> perThread) {
  phase("distribute").allKernels({"distribute"}).tileKernels(perThread);
  phase("fold offsets").allKernels({"fold-offsets"});
  phase("lower abi").module({"lower-abi"}).allKernels({"tidy"});
  return phase("emit").module({lowering});
}

SmallVector<PassStep> plainPipeline(const Chip &chip, StringRef lowering,
                                    ArrayRef<StringRef> perThread) {
  PassList list;
  list.frontEnd(chip);
  list.phase("stage").tileKernels({"stage-operands"});
  if (!chip.copyEngines.empty())
    list.tileKernels({"copy-async"});
  list.allKernels({"expand-math"});
  list.phase("map the grid").tileKernels({"longest-first", "map-grid"});
  list.phase("pipeline").tileKernels({"pipeline-loops", "split-loops"});
  return list.layoutsAndAllocation().backEnd(lowering, perThread).steps;
}

} // namespace mlir::tile
