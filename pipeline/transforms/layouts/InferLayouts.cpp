// Layout inference has four phases.
//
//  1. Forwards, anchors give preferences to what is computed from them (Preferences.h).
//  2. Backwards, each op takes a layout from its preference and its users (ProposeLayouts.cpp).
//  3. The conversions that this leaves move to where they cost least (MoveConversions.cpp).
//  4. Each is made, unless computing its tile a second time is cheaper (ApplyLayouts.cpp).
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/layouts/Phases.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTS
#include "pipeline/transforms/Passes.h.inc"

/// Refuses a step that must have `source` and `result` in one layout, if two pins disagree.
static LogicalResult checkPins(Operation *user, Value source, Value result,
                               const Preferences &preferences) {
  Operation *first = preferences.pinOf(source), *second = preferences.pinOf(result);
  if (!first || !second || first == second || *preferences.of(source) == *preferences.of(result))
    return success();
  InFlightDiagnostic error = user->emitError(
      "two pinned layouts meet here; put a tile.convert_layout on one side, or remove a pin");
  for (auto [pin, tile] : {std::pair(first, source), std::pair(second, result)})
    error.attachNote(pin->getLoc())
        << "this pin gives " << toAttribute(pin->getContext(), *preferences.of(tile));
  return error;
}

static LogicalResult checkPins(Assignment &assignment, const Preferences &preferences) {
  for (const Step &step : llvm::reverse(assignment.steps()))
    if (!step.op || isa<PinOp>(step.op) || isElementwise(step.op))
      for (OpOperand *operand : step.operands)
        if (failed(checkPins(operand->getOwner(), operand->get(), step.results[0], preferences)))
          return failure();
  return success();
}

/// Control flow other than the core's passes tiles on in ways that inference does not follow.
static LogicalResult checkMakers(Assignment &assignment) {
  for (const Step &step : assignment.steps())
    for (OpOperand *operand : step.operands)
      if (!assignment.makerOf(operand->get()))
        return emitError(operand->get().getLoc(),
                         "this tile can have no layout; run normalize before this pass");
  return success();
}

namespace {
struct InferLayoutsPass : impl::InferLayoutsBase<InferLayoutsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return signalPassFailure();
    const Target &target = *targetOf(kernel);
    FailureOr<Preferences> preferences = Preferences::find(kernel, *block, target);
    if (failed(preferences))
      return signalPassFailure();
    Assignment assignment = proposeLayouts(kernel, *preferences, target);
    Costs costs(assignment, *preferences, target);
    if (failed(checkMakers(assignment)) || failed(checkPins(assignment, *preferences)))
      return signalPassFailure();
    moveConversions(assignment, *preferences, costs);
    applyLayouts(assignment, costs);
    kernel.walk([](PinOp pin) {
      pin.replaceAllUsesWith(pin.getSource());
      pin.erase();
    });
  }
};
} // namespace
} // namespace mlir::tile
