// The types that SPIR-V has no arithmetic for.

#include "targets/spirv/Lowering.h"

#include "pipeline/Builder.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile::vulkan {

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

void widenSubByteArithmetic(Operation *root) {
  root->walk([](Operation *op) {
    using namespace arith;
    if (!isElementwise(op) || isa<AndIOp, OrIOp, XOrIOp, SelectOp, ExtSIOp, ExtUIOp, TruncIOp>(op))
      return;
    ArithBuilder b(op);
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
}

} // namespace mlir::tile::vulkan
