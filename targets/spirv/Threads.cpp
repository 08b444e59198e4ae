// Ids, barriers, and the arithmetic that upstream's conversion lacks.
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::vulkan {

using Builder = ImplicitLocOpBuilder;
using Results = SmallVector<Value>;

template <typename Op, spirv::BuiltIn builtIn>
static Results id(Op op, typename Op::Adaptor, Builder &b) {
  Value all = spirv::getBuiltinVariableValue(op, builtIn, b.getI32Type(), b);
  return {recast(b, spirv::CompositeExtractOp::create(b, all, int32_t(op.getDimension())),
                 b.getI64Type())};
}

/// It orders global memory too, for a tile that one thread writes and another reads back.
static Results barrier(gpu::BarrierOp, gpu::BarrierOp::Adaptor, Builder &b) {
  using enum spirv::MemorySemantics;
  spirv::ControlBarrierOp::create(b, spirv::Scope::Workgroup, spirv::Scope::Workgroup,
                                  AcquireRelease | WorkgroupMemory | UniformMemory);
  return {};
}

template <typename From, typename To>
static Results direct(From op, typename From::Adaptor operands, Builder &b) {
  return {To::create(b, op.getType(), operands.getOperands())};
}

static Results truncate(math::TruncOp op, math::TruncOp::Adaptor operands, Builder &b) {
  Value x = operands.getOperand(), zero = spirv::ConstantOp::getZero(op.getType(), b.getLoc(), b);
  Value isNegative = spirv::FOrdLessThanOp::create(b, x, zero), up = spirv::GLCeilOp::create(b, x);
  return {spirv::SelectOp::create(b, isNegative, up, spirv::GLFloorOp::create(b, x))};
}

/// Lavapipe loses the sign of a zero.
static Results roundEven(math::RoundEvenOp op, math::RoundEvenOp::Adaptor operands, Builder &b) {
  Value x = operands.getOperand(), zero = spirv::ConstantOp::getZero(op.getType(), b.getLoc(), b);
  Value isZero = spirv::FOrdEqualOp::create(b, x, zero);
  return {spirv::SelectOp::create(b, isZero, x, spirv::GLRoundEvenOp::create(b, x))};
}

static Results leadingZeros(math::CountLeadingZerosOp op,
                            math::CountLeadingZerosOp::Adaptor operands, Builder &b) {
  Value highest = spirv::GLFindUMsbOp::create(b, operands.getOperand());
  return {spirv::ISubOp::create(b, constant(b, op.getType(), 31), highest)};
}

void populateThreadPatterns(const SPIRVTypeConverter &types, RewritePatternSet &patterns) {
  using namespace spirv;
  [&](auto... lowerings) {
    (addLowering(types, patterns, lowerings), ...);
  }(id<gpu::ThreadIdOp, BuiltIn::LocalInvocationId>, id<gpu::BlockIdOp, BuiltIn::WorkgroupId>,
    id<gpu::GridDimOp, BuiltIn::NumWorkgroups>, barrier, truncate, leadingZeros,
    direct<math::AbsFOp, GLFAbsOp>, direct<math::SqrtOp, GLSqrtOp>, direct<math::FmaOp, GLFmaOp>,
    direct<math::FloorOp, GLFloorOp>, direct<math::CeilOp, GLCeilOp>, roundEven,
    direct<math::CtPopOp, BitCountOp>, direct<math::Exp2Op, GLExp2Op>,
    direct<math::Log2Op, GLLog2Op>, direct<math::RsqrtOp, GLInverseSqrtOp>);
}

} // namespace mlir::tile::vulkan
