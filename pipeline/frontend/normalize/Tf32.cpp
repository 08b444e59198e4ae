// A chip keeps a tf32 in the register of an f32, and so does the IR from here on.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"

namespace mlir::tile {

static bool isTf32(Value value) {
  auto buffer = dyn_cast<BufferType>(value.getType());
  return getElementTypeOrSelf(buffer ? buffer.getTile() : value.getType()).isTF32();
}

/// Whether `op` would give another result if it worked in f32.
static bool computesInTf32(Operation *op) {
  bool makes = llvm::any_of(op->getResults(), isTf32);
  if (isa<arith::BitcastOp, vector::BitCastOp>(op))
    return makes || isTf32(op->getOperand(0));
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return bitWidthOf(op->getOperand(0).getType()) > 32;
  if (isElementwise(op))
    return makes && !isa<arith::SelectOp, arith::ExtFOp, arith::TruncFOp>(op);
  bool onlyMoves =
      isa<vector::VectorDialect>(op->getDialect())
          ? !isa<vector::ReductionOp, vector::MultiDimReductionOp, vector::ScanOp,
                 vector::ContractionOp, vector::OuterProductOp, vector::FMAOp>(op)
          : llvm::is_contained({"arith", "scf", "ub"}, op->getName().getDialectNamespace());
  return makes && !onlyMoves;
}

static Value rounded(ArithBuilder &b, Value x, arith::RoundingMode mode) {
  return ToTf32Op::create(b, ArithBuilder::withElement(x.getType(), b.getF32Type()), x, mode);
}

static Attribute inF32(Attribute constant, FloatType f32) {
  if (auto scalar = dyn_cast<FloatAttr>(constant))
    return FloatAttr::get(f32, scalar.getValueAsDouble());
  return cast<DenseFPElementsAttr>(constant).mapValues(
      f32, [](const APFloat &x) { return APFloat(x.convertToFloat()).bitcastToAPInt(); });
}

/// Makes sense again of an op whose values have become f32.
static void repair(Operation *op, bool makesTf32) {
  ArithBuilder b(op);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return constant.setValueAttr(cast<TypedAttr>(inF32(constant.getValue(), b.getF32Type())));
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    Value exact = op->getResult(0);
    if (bitWidthOf(op->getOperand(0).getType()) > 16)
      exact.setType(ArithBuilder::withElement(exact.getType(), b.getF64Type()));
    b.setInsertionPointAfter(op);
    Value nearest = rounded(b, exact, arith::RoundingMode::to_nearest_even);
    return exact.replaceAllUsesExcept(nearest, nearest.getDefiningOp());
  }
  Value replacement;
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && makesTf32)
    replacement =
        rounded(b, narrowing.getIn(),
                narrowing.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even));
  else if (isa<arith::ExtFOp>(op))
    replacement = b.convert(op->getOperand(0), getElementTypeOrSelf(op->getResult(0)));
  if (replacement) {
    op->getResult(0).replaceAllUsesWith(replacement);
    op->erase();
  }
}

/// Rounding again changes nothing, and shows the schedule what a loop or a select has hidden.
static void markOperands(Operation *product) {
  for (OpOperand &operand : product->getOpOperands().take_front(2))
    if (!isRoundedToTf32(operand.get())) {
      ArithBuilder b(product);
      b.setInsertionPointAfterValue(operand.get());
      operand.set(rounded(b, operand.get(), arith::RoundingMode::toward_zero));
    }
}

LogicalResult holdTf32AsF32(Operation *kernel) {
  SmallVector<std::pair<Operation *, bool>> touched;
  SmallVector<Operation *> products;
  SmallVector<Value> values;
  auto survey = [&](Operation *op) -> WalkResult {
    size_t known = values.size();
    llvm::copy_if(op->getResults(), std::back_inserter(values), isTf32);
    bool makes = values.size() > known, takes = llvm::any_of(op->getOperands(), isTf32);
    if ((makes || takes) && computesInTf32(op))
      return op->emitError() << op->getName() << " is not supported for tf32, which is only for "
                             << "the operands of products; work in f32, and round the result";
    if (takes && isa<vector::ContractionOp, MmaOp>(op))
      products.push_back(op);
    else if (makes || takes)
      touched.emplace_back(op, makes);
    for (Region &region : op->getRegions())
      llvm::copy_if(region.getArguments(), std::back_inserter(values), isTf32);
    return WalkResult::advance();
  };
  if (kernel->walk(survey).wasInterrupted())
    return failure();
  for (Value value : values)
    value.setType(
        ArithBuilder::withElement(value.getType(), Float32Type::get(kernel->getContext())));
  for (auto [op, makesTf32] : touched)
    repair(op, makesTf32);
  llvm::for_each(products, markOperands);
  return success();
}

} // namespace mlir::tile
