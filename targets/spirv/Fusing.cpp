// Which float ops a Vulkan driver may fuse. All others are decorated with NoContraction.
#include "pipeline/ir/Builder.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::spv {

constexpr StringLiteral fusableAttribute = "tile.fusable";

static bool mayContract(Operation *op) {
  return bitEnumContainsAll(
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
      arith::FastMathFlags::contract);
}

/// NVIDIA's driver 580 flushes f32 subnormals in Fma, and keeps them in a product and a sum.
static void split(math::FmaOp op) {
  if (!mayContract(op))
    return;
  ArithBuilder b(op);
  Value product = arith::MulFOp::create(b, op.getA(), op.getB(), op.getFastmath());
  op.replaceAllUsesWith(arith::AddFOp::create(b, product, op.getC(), op.getFastmath()).getResult());
  op.erase();
}

/// Upstream's conversion would drop the mark.
template <typename To>
static void convertAndMark(Operation *op) {
  ArithBuilder b(op);
  Operation *converted = To::create(b, op->getOperand(0), op->getOperand(1));
  converted->setAttr(fusableAttribute, b.getUnitAttr());
  op->replaceAllUsesWith(converted);
  op->erase();
}

void allowFusing(Operation *root) {
  root->walk(split);
  llvm::SetVector<Operation *> fusable;
  root->walk([&](arith::MulFOp product) {
    for (Operation *sum : product->getUsers())
      if (isa<arith::AddFOp, arith::SubFOp>(sum) && mayContract(product) && mayContract(sum))
        fusable.insert_range(ArrayRef{product.getOperation(), sum});
  });
  for (Operation *op : fusable)
    if (isa<arith::MulFOp>(op))
      convertAndMark<spirv::FMulOp>(op);
    else if (isa<arith::AddFOp>(op))
      convertAndMark<spirv::FAddOp>(op);
    else
      convertAndMark<spirv::FSubOp>(op);
}

void forbidOtherFusing(spirv::ModuleOp module) {
  module.walk([](Operation *op) {
    using namespace spirv;
    if (isa<FAddOp, FSubOp, FMulOp, FDivOp, GLFmaOp, ConvertSToFOp, ConvertUToFOp, ConvertFToSOp,
            ConvertFToUOp, FConvertOp>(op) &&
        !op->removeAttr(fusableAttribute))
      op->setAttr("no_contraction", UnitAttr::get(op->getContext()));
  });
}

} // namespace mlir::tile::spv
