// The types that SPIR-V has no arithmetic for.

#include "targets/spirv/Lowering.h"

#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Builder.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile::spv {

void holdNarrowFloatsAsIntegers(Operation *root) {
  auto retype = [](Value value) {
    auto type = dyn_cast<FloatType>(value.getType());
    if (type && type.getWidth() < 32 && !type.isF16())
      value.setType(IntegerType::get(type.getContext(), type.getWidth()));
  };
  root->walk([&](Operation *op) {
    llvm::for_each(op->getResults(), retype);
    for (Region &region : op->getRegions())
      if (!region.empty())
        llvm::for_each(region.getArguments(), retype);
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && constant.getType() != constant.getValue().getType())
      constant.setValueAttr(IntegerAttr::get(
          constant.getType(), cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt()));
  });
}

static bool isSubByte(Type type) { return type.isInteger() && type.getIntOrFloatBitWidth() < 8; }

static bool readsSigned(Operation *op) {
  using namespace arith;
  if (auto compare = dyn_cast<CmpIOp>(op))
    return stringifyEnum(compare.getPredicate()).starts_with("s");
  return isa<DivSIOp, RemSIOp, MinSIOp, MaxSIOp, ShRSIOp, SIToFPOp, IndexCastOp>(op);
}

/// The type converter holds an i4 in an i32. This keeps zeros above it.
static void holdNibblesInWords(Operation *root) {
  auto word = IntegerType::get(root->getContext(), 32);
  root->walk([&](Operation *op) {
    bool reads = isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op) &&
                 op->getOperand(0).getType().isInteger(4);
    bool makes = isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::ConstantOp>(op) &&
                 op->getResult(0).getType().isInteger(4);
    if (!reads && !makes)
      return;
    ArithBuilder b(op);
    auto retyped = [&](Value x, Type type) {
      return UnrealizedConversionCastOp::create(b, type, x).getResult(0);
    };
    Value result = op->getResult(0), x;
    if (isa<arith::ConstantOp>(op))
      x = b.i32(*getConstantIntValue(result));
    else if (x = op->getOperand(0); reads)
      x = isa<arith::ExtSIOp>(op) ? b.sub(b.bitXor(retyped(x, word), 8), 8) : retyped(x, word);
    else
      x = isa<arith::ExtUIOp>(op) ? b.convertUnsigned(x, word) : b.convert(x, word);
    result.replaceAllUsesWith(makes ? retyped(b.bitAnd(x, 15), result.getType())
                                    : b.convert(x, result.getType()));
    op->erase();
  });
}

void widenSubByteArithmetic(Operation *root) {
  root->walk([](Operation *op) {
    using namespace arith;
    if (!isElementwise(op) || isa<AndIOp, OrIOp, XOrIOp, SelectOp, ExtSIOp, ExtUIOp, TruncIOp>(op))
      return;
    ArithBuilder b(op);
    // NVIDIA's driver 580 gets the lowest bit of a sum of such words wrong.
    if (isa<AddIOp, SubIOp>(op) && op->getResult(0).getType().isInteger(1)) {
      op->replaceAllUsesWith(XOrIOp::create(b, op->getOperand(0), op->getOperand(1)));
      return op->erase();
    }
    for (OpOperand &operand : op->getOpOperands())
      if (Value x = operand.get(); isSubByte(x.getType()))
        operand.set(readsSigned(op) ? b.convert(x, b.getI32Type())
                                    : b.convertUnsigned(x, b.getI32Type()));
    Value result = op->getResult(0);
    Type type = result.getType();
    if (isa<CmpIOp, CmpFOp>(op) || !isSubByte(type))
      return;
    result.setType(b.getI32Type());
    b.setInsertionPointAfter(op);
    auto narrowed = TruncIOp::create(b, type, result);
    result.replaceAllUsesExcept(narrowed, narrowed);
  });
  holdNibblesInWords(root);
}

} // namespace mlir::tile::spv
