// Elementwise arithmetic. Triton writes most of it in upstream's ops, but gives some a looser
// meaning: products fuse with sums, and in f32 a division, `exp`, `exp2`, `sqrt` and `rsqrt` are
// approximate.
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::tt {

using arith::FastMathFlags;

/// The same op on tiles.
static Values onTiles(Operation *op, Importer &b) {
  if (op->getNumRegions() ? !isa<ReduceOp, ScanOp>(op) : !op->hasTrait<OpTrait::Elementwise>())
    return {};
  if (llvm::any_of(op->getOperandTypes(), pointsToMemory))
    return b.refuse() << op->getName() << " cannot take pointers; convert them to integers",
           Values();
  OperationState state(
      op->getLoc(), op->getName(), b[op->getOperands()],
      llvm::map_to_vector(op->getResultTypes(), [&](Type x) { return b.converted(x); }),
      op->getAttrs());
  for (Region &region : op->getRegions()) {
    IRMapping same;
    region.cloneInto(state.addRegion(), same);
  }
  return b.create(state)->getResults();
}

static Values constant(arith::ConstantOp op, Importer &b) {
  auto values = dyn_cast<DenseElementsAttr>(op.getValue());
  auto type = dyn_cast_if_present<VectorType>(b.converted(op.getType()));
  return values && type ? Values{arith::ConstantOp::create(b, values.reshape(type))} : Values();
}

static Values convert(ConvertOp op, Importer &b) {
  Value x = b[op.getSource()];
  auto to = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  unsigned from = bitWidthOf(getElementTypeOrSelf(x));
  if (to.getWidth() > from)
    return {b.convert(x, to)};
  if (from < 32)
    x = b.convert(x, b.getF32Type());
  if (to.getWidth() == 8) {
    Value most =
        b.constant(x.getType(), APFloat::getLargest(to.getFloatSemantics()).convertToDouble());
    x = arith::MaximumFOp::create(b, arith::MinimumFOp::create(b, x, most), b.sub(0, most));
  }
  Value narrow = b.convert(x, to);
  if (narrow != x && op.getRounding() == Rounding::TowardZero)
    return {arith::TruncFOp::create(
        b, narrow.getType(), x,
        b.getAttr<arith::RoundingModeAttr>(arith::RoundingMode::toward_zero), nullptr)};
  return {narrow};
}

static Values clamp(ClampOp op, Importer &b) {
  Value x = b[op.getX()], low = b[op.getLow()], high = b[op.getHigh()];
  if (op.getNans() == NaNs::Kept)
    return {arith::MinimumFOp::create(b, arith::MaximumFOp::create(b, x, low), high)};
  return {arith::MinNumFOp::create(b, arith::MaxNumFOp::create(b, x, low), high)};
}

static Values squareRoot(SqrtOp op, Importer &b) { return {math::SqrtOp::create(b, b[op.getX()])}; }

static Values divide(DivideOp op, Importer &b) { return {b.div(b[op.getX()], b[op.getY()])}; }

static Values highProduct(HighProductOp op, Importer &b) {
  return {arith::MulUIExtendedOp::create(b, b[op.getX()], b[op.getY()]).getHigh()};
}

static Values assembly(AssemblyOp op, Importer &b) {
  if (!op.getPure() || op.getOutputs().empty() ||
      llvm::any_of(op.getValues().getTypes(), pointsToMemory))
    return b.refuse() << "inline assembly that has effects, or takes pointers, is not supported; "
                         "write it with other ops",
           Values();
  ArrayRef<int64_t> shape = sizesOf(op.getResult(0).getType());
  if (!llvm::all_of(op->getOperandTypes(), [&](Type x) { return sizesOf(x) == shape; }))
    return b.refuse() << "the operands of inline assembly must have its results' shape", Values();
  auto tiles =
      llvm::map_to_vector(b[op.getValues()], [&](Value x) { return b.broadcast(x, shape); });
  auto types = llvm::map_to_vector(op.getResultTypes(), [&](Type x) -> Type {
    return VectorType::get(shape, getElementTypeOrSelf(x));
  });
  auto made = tile::AssemblyOp::create(b, types, op.getText(), op.getConstraints(),
                                       op.getPackedElement(), tiles);
  return llvm::map_to_vector(made->getResults(),
                             [&](Value x) { return shape.empty() ? b.scalarOf(x) : x; });
}

void loosenArithmetic(func::FuncOp kernel) {
  kernel.walk([](arith::ArithFastMathInterface op) {
    bool isF32 = getElementTypeOrSelf(op->getResult(0)).isF32();
    FastMathFlags flags =
        op.getFastMathFlagsAttr() ? op.getFastMathFlagsAttr().getValue() : FastMathFlags::none;
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
      flags = flags | FastMathFlags::contract;
    else if (isF32 &&
             isa<arith::DivFOp, math::ExpOp, math::Exp2Op, math::SqrtOp, math::RsqrtOp>(op))
      flags = flags | FastMathFlags::afn;
    else
      return;
    op->setAttr(op.getFastMathAttrName(), arith::FastMathFlagsAttr::get(op->getContext(), flags));
  });
}

void addArithmeticRules(Rules &rules) {
  rules.add("", onTiles);
  rules.add(constant, convert, clamp, squareRoot, divide, highProduct, assembly);
}

} // namespace mlir::tile::tt
