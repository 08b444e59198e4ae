// Ids, barriers, and the arithmetic that upstream's conversion lacks.
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::spv {

using Builder = ImplicitLocOpBuilder;
using Results = SmallVector<Value>;

template <typename Op, spirv::BuiltIn builtIn>
static Results id(Op op, typename Op::Adaptor, Builder &b) {
  Value all =
      spirv::getBuiltinVariableValue(op, builtIn, b.getIntegerType(isOpenCl(b) ? 64 : 32), b);
  return {recast(b, spirv::CompositeExtractOp::create(b, all, int32_t(op.getDimension())),
                 b.getI64Type())};
}

static Results blockExtent(gpu::BlockDimOp op, gpu::BlockDimOp::Adaptor operands, Builder &b) {
  if (isOpenCl(b))
    return id<gpu::BlockDimOp, spirv::BuiltIn::WorkgroupSize>(op, operands, b);
  return {recast(
      b,
      spirv::ReferenceOfOp::create(b, b.getI32Type(), blockSymbolOf(unsigned(op.getDimension()))),
      b.getI64Type())};
}

static Results fence(simt::FenceOp, simt::FenceOp::Adaptor, Builder &b) {
  using enum spirv::MemorySemantics;
  spirv::MemoryBarrierOp::create(b, spirv::Scope::Device,
                                 orderingOf(b, isOpenCl(b) ? CrossWorkgroupMemory : UniformMemory));
  return {};
}

/// It orders global memory too, for a tile that one thread writes and another reads back.
static Results barrier(gpu::BarrierOp op, gpu::BarrierOp::Adaptor, Builder &b) {
  using enum spirv::MemorySemantics;
  spirv::MemorySemantics global = op->hasAttr(onlySharedAttribute) ? None
                                  : isOpenCl(b)                    ? CrossWorkgroupMemory
                                                                   : UniformMemory;
  spirv::ControlBarrierOp::create(b, spirv::Scope::Workgroup, spirv::Scope::Workgroup,
                                  orderingOf(b, WorkgroupMemory | global));
  return {};
}

/// The instruction from whichever extended set the module has.
template <typename ForVulkan, typename ForOpenCl>
static Value extended(Builder &b, ValueRange operands) {
  Type type = operands[0].getType();
  return isOpenCl(b) ? Value(ForOpenCl::create(b, type, operands))
                     : ForVulkan::create(b, type, operands);
}

template <typename From, typename ForVulkan, typename ForOpenCl = ForVulkan>
static Results direct(From, typename From::Adaptor operands, Builder &b) {
  return {extended<ForVulkan, ForOpenCl>(b, operands.getOperands())};
}

static Value real(Builder &b, Type type, double value) {
  return spirv::ConstantOp::create(b, type, b.getFloatAttr(type, value));
}

// Upstream has no ops for OpenCL's exp2, log2 and clz.
static Results exponential(math::Exp2Op op, math::Exp2Op::Adaptor operands, Builder &b) {
  Value x = operands.getOperand();
  return {isOpenCl(b) ? Value(spirv::CLPowOp::create(b, real(b, x.getType(), 2), x))
                      : spirv::GLExp2Op::create(b, x)};
}

static Results logarithm(math::Log2Op op, math::Log2Op::Adaptor operands, Builder &b) {
  Value x = extended<spirv::GLLog2Op, spirv::CLLogOp>(b, operands.getOperand());
  return {isOpenCl(b) ? spirv::FMulOp::create(b, x, real(b, x.getType(), llvm::numbers::log2e))
                      : x};
}

static Results truncate(math::TruncOp op, math::TruncOp::Adaptor operands, Builder &b) {
  using namespace spirv;
  Value x = operands.getOperand(),
        isNegative = FOrdLessThanOp::create(b, x, real(b, x.getType(), 0));
  Value up = extended<GLCeilOp, CLCeilOp>(b, x);
  return {SelectOp::create(b, isNegative, up, extended<GLFloorOp, CLFloorOp>(b, x))};
}

/// Lavapipe rounds an f64 just above a half down, and loses the sign of a zero. Its floor is right.
static Results roundEven(math::RoundEvenOp op, math::RoundEvenOp::Adaptor operands, Builder &b) {
  using namespace spirv;
  Value x = operands.getOperand();
  if (!x.getType().isF64() || isOpenCl(b))
    return {extended<GLRoundEvenOp, CLRintOp>(b, x)};
  Value half = real(b, x.getType(), 0.5);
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
  if (isOpenCl(b)) {
    Value filled = operands.getOperand();
    for (int64_t distance = 1; distance < 32; distance *= 2)
      filled = spirv::BitwiseOrOp::create(
          b, filled,
          spirv::ShiftRightLogicalOp::create(b, filled, constant(b, op.getType(), distance)));
    return {spirv::BitCountOp::create(b, spirv::NotOp::create(b, filled))};
  }
  Value highest = spirv::GLFindUMsbOp::create(b, operands.getOperand());
  return {spirv::ISubOp::create(b, constant(b, op.getType(), 31), highest)};
}

void populateThreadPatterns(const SPIRVTypeConverter &types, RewritePatternSet &patterns) {
  using namespace spirv;
  [&](auto... lowerings) {
    (addLowering(types, patterns, lowerings), ...);
  }(id<gpu::ThreadIdOp, BuiltIn::LocalInvocationId>, id<gpu::BlockIdOp, BuiltIn::WorkgroupId>,
    id<gpu::GridDimOp, BuiltIn::NumWorkgroups>, blockExtent, fence, barrier, truncate, leadingZeros,
    roundEven, exponential, logarithm, direct<math::AbsFOp, GLFAbsOp, CLFAbsOp>,
    direct<math::SqrtOp, GLSqrtOp, CLSqrtOp>, direct<math::FmaOp, GLFmaOp, CLFmaOp>,
    direct<math::FloorOp, GLFloorOp, CLFloorOp>, direct<math::CeilOp, GLCeilOp, CLCeilOp>,
    direct<math::CtPopOp, BitCountOp>, direct<math::RsqrtOp, GLInverseSqrtOp, CLRsqrtOp>);
}

} // namespace mlir::tile::spv
