// Later passes take it that a loop's variable is signed, rises, and passes its bound without
// wrapping.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Loops.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// Whether the step after the last could take the variable past the largest value of its type. An
/// index is taken to have room, unless a constant shows that it has not.
static bool mayWrap(scf::ForOp loop) {
  APInt high, step;
  bool knowsHigh = matchPattern(loop.getUpperBound(), m_ConstantInt(&high));
  bool knowsStep = matchPattern(loop.getStep(), m_ConstantInt(&step));
  if (knowsStep && step.isOne())
    return false;
  if (knowsHigh && knowsStep)
    return high.sadd_sat(step - 1) != high + step - 1;
  auto isHuge = [](const APInt &x) { return x.sge(int64_t{1} << 62); };
  return !loop.getStep().getType().isIndex() || (knowsHigh && isHuge(high)) ||
         (knowsStep && isHuge(step));
}

/// Gives a narrow variable room to pass its bound. Its range still follows from the bounds.
static void countInIndex(scf::ForOp loop) {
  ArithBuilder b(loop);
  Value variable = loop.getInductionVar();
  Type narrow = variable.getType();
  for (OpOperand &bound : loop->getOpOperands().take_front(loop.getNumControlOperands()))
    bound.set(b.convert(bound.get(), b.getIndexType()));
  variable.setType(b.getIndexType());
  b.setInsertionPointToStart(loop.getBody());
  Value own = b.convert(variable, narrow);
  variable.replaceAllUsesExcept(own, own.getDefiningOp());
}

LogicalResult settleLoopBounds(Operation *kernel) {
  WalkResult walk = kernel->walk([](scf::ForOp loop) -> WalkResult {
    APInt step;
    if (matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
        (step.isZero() || (step.isNegative() && !loop.getUnsignedCmp())))
      return loop.emitError() << "this loop's step is " << step.getSExtValue()
                              << ", and must be positive; to count down, subtract the variable "
                                 "from its last value";
    if (!loop.getUnsignedCmp() && bitWidthOf(loop.getStep().getType()) < 64 && mayWrap(loop))
      countInIndex(loop);
    if (loop.getUnsignedCmp() || mayWrap(loop))
      countTrips(loop);
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

} // namespace mlir::tile
