// The index and ub dialects become arith, and so does the little of arith that some targets lack.
#include "pipeline/frontend/normalize/Rules.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::tile {

template <typename From, typename To>
static Value rename(From op, ArithBuilder &b) {
  return To::create(b, op.getLhs(), op.getRhs());
}

template <typename Constant>
static Value constant(Constant op, ArithBuilder &b) {
  return arith::ConstantOp::create(b, op.getValueAttr());
}

static Value compare(index::CmpOp op, ArithBuilder &b) {
  auto predicate = arith::symbolizeCmpIPredicate(index::stringifyEnum(op.getPred()));
  return arith::CmpIOp::create(b, *predicate, op.getLhs(), op.getRhs());
}

static Value castSigned(index::CastSOp op, ArithBuilder &b) {
  return b.convert(op.getInput(), op.getType());
}

static Value castUnsigned(index::CastUOp op, ArithBuilder &b) {
  return b.convertUnsigned(op.getInput(), op.getType());
}

static Value sizeOf(index::SizeOfOp, ArithBuilder &b) { return b.index(64); }

static Value poison(ub::PoisonOp op, ArithBuilder &b) { return b.constant(op.getType(), 0); }

static Value foregoneComparison(arith::CmpFOp op, ArithBuilder &b) {
  using enum arith::CmpFPredicate;
  return llvm::is_contained({AlwaysFalse, AlwaysTrue}, op.getPredicate())
             ? b.constant(op.getType(), op.getPredicate() == AlwaysTrue)
             : Value();
}

static Value bitcastBack(arith::BitcastOp op, ArithBuilder &) {
  auto inner = op.getIn().getDefiningOp<arith::BitcastOp>();
  return inner && inner.getIn().getType() == op.getType() ? inner.getIn() : Value();
}

void populateScalarRules(RewritePatternSet &patterns) {
  using namespace arith;
  addRules(
      patterns, rename<index::AddOp, AddIOp>, rename<index::SubOp, SubIOp>,
      rename<index::MulOp, MulIOp>, rename<index::DivSOp, DivSIOp>, rename<index::DivUOp, DivUIOp>,
      rename<index::CeilDivSOp, CeilDivSIOp>, rename<index::CeilDivUOp, CeilDivUIOp>,
      rename<index::FloorDivSOp, FloorDivSIOp>, rename<index::RemSOp, RemSIOp>,
      rename<index::RemUOp, RemUIOp>, rename<index::MaxSOp, MaxSIOp>,
      rename<index::MaxUOp, MaxUIOp>, rename<index::MinSOp, MinSIOp>,
      rename<index::MinUOp, MinUIOp>, rename<index::ShlOp, ShLIOp>, rename<index::ShrSOp, ShRSIOp>,
      rename<index::ShrUOp, ShRUIOp>, rename<index::AndOp, AndIOp>, rename<index::OrOp, OrIOp>,
      rename<index::XOrOp, XOrIOp>, constant<index::ConstantOp>, constant<index::BoolConstantOp>,
      compare, castSigned, castUnsigned, sizeOf, poison, foregoneComparison, bitcastBack);
}

} // namespace mlir::tile
