#include "pipeline/ir/Loops.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

scf::ForOp loopCountedBy(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}

void countTrips(scf::ForOp loop) {
  Value low = loop.getLowerBound(), high = loop.getUpperBound(), step = loop.getStep(),
        variable = loop.getInductionVar();
  if (variable.getType().isIndex() && matchPattern(low, m_Zero()) && matchPattern(step, m_One()) &&
      !loop.getUnsignedCmp())
    return;
  ArithBuilder b(loop);
  Value runs = loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high);
  Value later =
      b.convertUnsigned(b.divUnsigned(b.sub(b.sub(high, low), 1), step), b.getIndexType());
  loop->setOperands(0, loop.getNumControlOperands(),
                    {b.index(0), b.select(runs, b.add(later, 1), 0), b.index(1)});
  loop.setUnsignedCmp(false);
  auto uses = llvm::to_vector(llvm::make_pointer_range(variable.getUses()));
  variable.setType(b.getIndexType());
  b.setInsertionPointToStart(loop.getBody());
  Value own = b.add(b.mul(b.convert(variable, low.getType()), step), low);
  for (OpOperand *use : uses)
    use->set(own);
}

scf::IfOp guardRest(ImplicitLocOpBuilder b, Value condition) {
  auto guard = scf::IfOp::create(b, condition);
  Block *rest = guard->getBlock(), *guarded = guard.thenBlock();
  guarded->getOperations().splice(guarded->begin(), rest->getOperations(), b.getInsertionPoint(),
                                  rest->end());
  return guard;
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlir::tile
