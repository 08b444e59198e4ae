#include "pipeline/analysis/Conversions.h"

namespace mlir::tile {

bool convertsInPairs(Type from, Type to, const Chip &chip) {
  if (from.isF32())
    return chip.pairedMath >= PairedMath::F8 && isa<Float8E4M3FNType, Float8E5M2Type>(to);
  bool isInteger = from.isInteger() && !from.isInteger(1);
  if (to.isBF16())
    return chip.pairedMath >= PairedMath::Bf16 && isInteger && bitWidthOf(from) <= 8;
  if (isInteger)
    return chip.pairedMath >= PairedMath::Integers && to.isF16() && bitWidthOf(from) <= 32;
  // The largest exponent of f8E5M2FNUZ holds numbers, and so its bits are not an f16's.
  return chip.pairedMath >= PairedMath::F16 && to.isF16() &&
         isa<Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType, Float4E2M1FNType>(from);
}

/// LLVM pairs the roundings whose results are packed, but not those that are widened again. ptxas
/// moves a single one above the wait for its product, and then runs the products one at a time.
static bool roundsInPassing(Operation *op) {
  auto narrowing = dyn_cast<arith::TruncFOp>(op);
  return narrowing && !narrowing.getRoundingmode() &&
         getElementTypeOrSelf(narrowing.getIn()).isF32() &&
         bitWidthOf(getElementTypeOrSelf(narrowing.getType())) == 16 &&
         llvm::any_of(op->getUsers(), llvm::IsaPred<arith::ExtFOp>);
}

bool isConvertedInPairs(Operation *op, const Chip &chip) {
  if (roundsInPassing(op))
    return isTile(op->getResult(0)) && chip.pairedMath >= PairedMath::Bf16;
  return isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op) &&
         isTile(op->getResult(0)) &&
         convertsInPairs(getElementTypeOrSelf(op->getOperand(0)),
                         getElementTypeOrSelf(op->getResult(0)), chip);
}

} // namespace mlir::tile
