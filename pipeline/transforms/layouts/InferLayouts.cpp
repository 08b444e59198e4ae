// Layout inference has four phases.
//
//  1. Forwards, anchors give preferences to what is computed from them (Preferences.h).
//  2. Backwards, each op takes a layout from its preference and its users (ProposeLayouts.cpp).
//  3. The conversions that this leaves move to where they cost least (MoveConversions.cpp).
//  4. Each is made, unless computing its tile a second time is cheaper (ApplyLayouts.cpp).
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/layouts/Phases.h"

#include "mlir/Transforms/RegionUtils.h"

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

/// A role's tiles lie in its own threads, so it computes for itself those that it takes from
/// outside. It does so for scalars too, which would otherwise be spilled as the roles trade
/// registers.
static LogicalResult pullInValues(Region &role) {
  IRMapping copies;
  auto b = OpBuilder::atBlockBegin(&role.front());
  auto copyOf = [&](auto &self, Value value) -> Value {
    Operation *op = value.getDefiningOp();
    if (copies.contains(value) || !op || op->getNumRegions() || !isPure(op))
      return isTile(value) ? copies.lookupOrNull(value) : copies.lookupOrDefault(value);
    if (!llvm::all_of(op->getOperands(), [&](Value operand) { return bool(self(self, operand)); }))
      return nullptr;
    b.clone(*op, copies);
    return copies.lookup(value);
  };
  SmallVector<OpOperand *> crossing;
  visitUsedValuesDefinedAbove(role, role, [&](OpOperand *use) { crossing.push_back(use); });
  for (OpOperand *use : crossing) {
    Value copy = copyOf(copyOf, use->get());
    if (!copy)
      return use->getOwner()
                 ->emitError("this role uses a tile that other threads hold; read it within the "
                             "role, or pass it through a channel")
                 .attachNote(use->get().getLoc())
             << "this is the tile";
    use->set(copy);
  }
  return success();
}

static LogicalResult inferForTeam(Region &body, BlockShape block, const Target &target) {
  FailureOr<Preferences> preferences = Preferences::find(body, block, target);
  if (failed(preferences))
    return failure();
  Assignment assignment = proposeLayouts(body, *preferences, target);
  Costs costs(assignment, *preferences, target);
  if (failed(checkMakers(assignment)) || failed(checkPins(assignment, *preferences)))
    return failure();
  moveConversions(assignment, *preferences, costs);
  applyLayouts(assignment, costs);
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
    SmallVector<Region *> roles;
    kernel.walk(
        [&](RolesOp op) { llvm::append_range(roles, llvm::make_pointer_range(op.getBodies())); });
    for (Region *role : roles)
      if (failed(pullInValues(*role)) || failed(inferForTeam(*role, blockOfRole(*role), target)))
        return signalPassFailure();
    if (!roles.empty())
      eraseDeadOps(kernel);
    if (failed(inferForTeam(kernel.getBody(), *block, target)))
      return signalPassFailure();
    kernel.walk([](PinOp pin) {
      pin.replaceAllUsesWith(pin.getSource());
      pin.erase();
    });
  }
};
} // namespace
} // namespace mlir::tile
