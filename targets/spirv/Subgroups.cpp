// Under a profile, a tile kernel's warps are the device's subgroups.
#include "pipeline/ir/Builder.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile::spv {

Value builtIn(ImplicitLocOpBuilder &b, spirv::BuiltIn name) {
  return spirv::getBuiltinVariableValue(b.getInsertionBlock()->getParentOp(), name, b.getI32Type(),
                                        b);
}

void useSubgroups(func::FuncOp kernel, unsigned size) {
  // Vulkan does not promise that a subgroup's invocations have consecutive ids.
  kernel.walk([&](gpu::ThreadIdOp op) {
    ArithBuilder b(op);
    Value first = b.mul(builtIn(b, spirv::BuiltIn::SubgroupId), size);
    Value number = b.add(first, builtIn(b, spirv::BuiltIn::SubgroupLocalInvocationId));
    op.replaceAllUsesWith(b.convertUnsigned(number, b.getIndexType()));
    op.erase();
  });
  kernel.walk([](gpu::ShuffleOp op) {
    ArithBuilder b(op);
    auto shuffle = [&]<typename Op>() -> Value {
      return Op::create(b, spirv::Scope::Subgroup, op.getValue(), op.getOffset());
    };
    op.getShuffleResult().replaceAllUsesWith(
        op.getMode() == gpu::ShuffleMode::XOR
            ? shuffle.operator()<spirv::GroupNonUniformShuffleXorOp>()
            : shuffle.operator()<spirv::GroupNonUniformShuffleOp>());
    op.erase();
  });
}

} // namespace mlir::tile::spv
