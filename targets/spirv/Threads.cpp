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

/// Lavapipe rounds an f64 just above a half down, and loses the sign of a zero. Its floor is right.
static Results roundEven(math::RoundEvenOp op, math::RoundEvenOp::Adaptor operands, Builder &b) {
  using namespace spirv;
  Value x = operands.getOperand();
  if (!x.getType().isF64())
    return {GLRoundEvenOp::create(b, x)};
  Value half = ConstantOp::create(b, x.getType(), b.getF64FloatAttr(0.5));
  Value size = GLFAbsOp::create(b, x), below = GLFloorOp::create(b, size);
  Value fraction = FSubOp::create(b, size, below), halved = FMulOp::create(b, below, half);
  Value isOdd = FOrdLessThanOp::create(b, GLFloorOp::create(b, halved), halved);
  Value isTie = FOrdEqualOp::create(b, fraction, half);
  Value tieGoesUp = LogicalAndOp::create(b, isTie, isOdd);
  Value goesUp = LogicalOrOp::create(b, FOrdLessThanOp::create(b, half, fraction), tieGoesUp);
  Value rounded = SelectOp::create(b, goesUp, GLCeilOp::create(b, size), below);

  Type i64 = b.getI64Type();
  Value signBit = constant(b, i64, std::numeric_limits<int64_t>::min());
  Value sign = BitwiseAndOp::create(b, recast(b, x, i64), signBit);
  return {recast(b, BitwiseOrOp::create(b, recast(b, rounded, i64), sign), x.getType())};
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
