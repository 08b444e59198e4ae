// What is left for the targets: absf, sqrt, fma, floor, ceil, trunc and roundeven of f32 and f64;
// ctpop and ctlz of i32; and exp2, log2 and rsqrt of f32 where they may be approximate.
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/UnrolledSize.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Rule.h"
#include "pipeline/ir/RuleSet.h"
#include "pipeline/transforms/Passes.h"
#include "pipeline/transforms/math/Functions.h"
#include "pipeline/transforms/math/NarrowFloats.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

#include <numbers>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATH
#include "pipeline/transforms/Passes.h.inc"

using arith::FastMathFlags;

static bool allows(Operation *op, FastMathFlags flag) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && bitEnumContainsAll(flagged.getFastMathFlagsAttr().getValue(), flag);
}

static bool isF32(Value value) { return getElementTypeOrSelf(value).isF32(); }

/// Narrower floats are widened first.
static bool isWide(Value value) { return storageBytes(value.getType()) >= 4; }

static bool isApproximate(Operation *op) {
  return allows(op, FastMathFlags::afn) && isF32(op->getResult(0));
}

template <typename Op, Value (FunctionBuilder::*function)(Value)>
static Value unary(Op op, ArithBuilder &b) {
  if (isApproximate(op)) {
    using namespace std::numbers;
    Value x = op.getOperand();
    if (isa<math::Exp2Op, math::Log2Op>(op))
      return {};
    if (isa<math::ExpOp>(op))
      return math::Exp2Op::create(b, b.mul(x, log2e), op.getFastmath());
    if (isa<math::LogOp>(op)) {
      Value binary = math::Log2Op::create(b, x, op.getFastmath());
      return arith::MulFOp::create(b, binary, b.constant(x.getType(), ln2), op.getFastmath());
    }
  }
  return isWide(op) ? (FunctionBuilder(b).*function)(op.getOperand()) : Value();
}

template <typename Op, Value (FunctionBuilder::*function)(Value, Value)>
static Value binary(Op op, ArithBuilder &b) {
  return isWide(op) ? (FunctionBuilder(b).*function)(op.getLhs(), op.getRhs()) : Value();
}

static SmallVector<Value> sincos(math::SincosOp op, ArithBuilder &b) {
  return {math::SinOp::create(b, op.getOperand(), op.getFastmath()),
          math::CosOp::create(b, op.getOperand(), op.getFastmath())};
}

/// An f64 loses the last bit of a large exponent, so the sign comes from the integer.
static Value floatToInteger(math::FPowIOp op, ArithBuilder &builder) {
  if (!isWide(op))
    return {};
  FunctionBuilder b(builder);
  Value x = op.getLhs(), n = op.getRhs(), size = b.abs(x);
  Type wide = ArithBuilder::withElement(op.getType(), b.getF64Type());
  Value power = b.pow(size, arith::SIToFPOp::create(b, wide, n));
  return b.select(b.convert(n, b.getI1Type()), b.withSign(power, x), power);
}

/// Squares and multiplies. A negative power is a fraction, which rounds to zero unless x is 1 or
/// -1.
static Value integerPower(math::IPowIOp op, ArithBuilder &b) {
  Value x = op.getLhs(), n = op.getRhs(), result = b.constant(x.getType(), 1), square = x;
  for (unsigned bit = 0; bit < 8 * storageBytes(x.getType()); ++bit, square = b.mul(square, square))
    result = b.select(b.eq(b.bitAnd(n, uint64_t{1} << bit), 0), result, b.mul(result, square));
  return b.select(b.both(b.lt(n, 0), b.ltUnsigned(2, b.add(x, 1))), 0, result);
}

static Value rsqrt(math::RsqrtOp op, ArithBuilder &b) {
  return isApproximate(op) ? Value() : b.div(1, FunctionBuilder(b).sqrt(op.getOperand()));
}

static Value copySign(math::CopySignOp op, ArithBuilder &b) {
  return FunctionBuilder(b).withSign(op.getLhs(), op.getRhs());
}

static Value roundAway(math::RoundOp op, ArithBuilder &builder) {
  FunctionBuilder b(builder);
  Value size = b.abs(op.getOperand()), whole = math::FloorOp::create(b, size);
  return b.withSign(b.select(b.le(0.5, b.sub(size, whole)), b.add(whole, 1), whole),
                    op.getOperand());
}

static Value clamp(math::ClampFOp op, ArithBuilder &b) {
  Value capped = arith::MinimumFOp::create(b, op.getValue(), op.getMax(), op.getFastmath());
  return arith::MaximumFOp::create(b, capped, op.getMin(), op.getFastmath());
}

template <typename Op>
static Value classify(Op op, ArithBuilder &builder) {
  FunctionBuilder b(builder);
  auto type = cast<FloatType>(getElementTypeOrSelf(op.getOperand()));
  // f8E4M3FN has no infinity to compare with.
  Value size =
      b.abs(isWide(op.getOperand()) ? op.getOperand() : b.convert(op.getOperand(), b.getF32Type()));
  if (isa<math::IsNaNOp>(op))
    return b.ne(size, size);
  if (isa<math::IsInfOp>(op))
    return b.eq(size, b.infinity);
  double least = APFloat::getSmallestNormalized(type.getFloatSemantics()).convertToDouble();
  Value finite = b.lt(size, b.infinity);
  return isa<math::IsFiniteOp>(op) ? finite : b.both(finite, b.le(least, size));
}

static Value absolute(math::AbsIOp op, ArithBuilder &b) {
  return b.max(op.getOperand(), b.sub(0, op.getOperand()));
}

/// The quotient, which a division rounds toward zero, moves one further if something is left over.
template <typename Op>
static Value roundedQuotient(Op op, ArithBuilder &b) {
  Value x = op.getLhs(), y = op.getRhs(), quotient = b.div(x, y);
  Value isInexact = b.ne(x, b.mul(quotient, y)), signs = b.bitXor(x, y);
  bool roundsUp = std::is_same_v<Op, arith::CeilDivSIOp>;
  Value moves = b.both(isInexact, roundsUp ? b.le(0, signs) : b.lt(signs, 0));
  return b.select(moves, b.add(quotient, roundsUp ? 1 : -1), quotient);
}

static Value unsignedCeiling(arith::CeilDivUIOp op, ArithBuilder &b) {
  Value isZero = b.eq(op.getLhs(), 0);
  return b.select(isZero, 0, b.add(b.divUnsigned(b.sub(op.getLhs(), 1), op.getRhs()), 1));
}

/// Upstream's conversion to LLVM crashes on this op if it adds indices.
static SmallVector<Value> addWithCarry(arith::AddUIExtendedOp op, ArithBuilder &b) {
  Value sum = b.add(op.getLhs(), op.getRhs());
  return {sum, b.ltUnsigned(sum, op.getLhs())};
}

static Value trailingZeros(math::CountTrailingZerosOp op, ArithBuilder &b) {
  Value x = op.getOperand();
  Type element = getElementTypeOrSelf(x);
  // NVIDIA's Vulkan driver finds 64 in a byte of zeros, so a narrow integer gets a bit above it.
  if (unsigned width = bitWidthOf(element); width < 32)
    x = b.bitOr(b.convertUnsigned(x, b.getI32Type()), int64_t{1} << width);
  Value below = b.sub(x, 1);
  return b.convert(math::CtPopOp::create(b, b.bitAnd(below, b.bitXor(x, -1))), element);
}

/// Counts the bits of any integer in i32s.
template <typename Op>
static Value countInWord(Op op, ArithBuilder &b) {
  Type element = getElementTypeOrSelf(op.getType());
  if (element.isInteger(32))
    return {};
  bool leading = isa<math::CountLeadingZerosOp>(op);
  Value count = Op::create(b, b.convertUnsigned(op.getOperand(), b.getI32Type()));
  if (storageBytes(element) == 8) {
    Value high =
        Op::create(b, b.convert(b.shiftRightUnsigned(op.getOperand(), 32), b.getI32Type()));
    count = b.add(high, leading ? b.select(b.eq(high, 32), count, 0) : count);
  } else if (leading) {
    count = b.sub(count, 32 - element.getIntOrFloatBitWidth());
  }
  return b.convert(count, element);
}

/// After a broadcast, one reciprocal then serves many elements.
static Value byReciprocal(arith::DivFOp op, ArithBuilder &b) {
  if (!allows(op, FastMathFlags::arcp) || matchPattern(op.getLhs(), m_OneFloat()))
    return {};
  Value reciprocal =
      arith::DivFOp::create(b, b.constant(op.getType(), 1), op.getRhs(), op.getFastmath());
  return arith::MulFOp::create(b, op.getLhs(), reciprocal, op.getFastmath());
}

/// Within two units in the last place. A chip's reciprocal knows no subnormals, so both operands
/// are scaled to keep it clear of them.
static Value approximateQuotient(arith::DivFOp op, ArithBuilder &b) {
  if (!isApproximate(op) || allows(op, FastMathFlags::arcp))
    return {};
  Value size = math::AbsFOp::create(b, op.getRhs()), one = b.constant(op.getType(), 1);
  Value scale = b.select(b.lt(0x1p126, size), 0.25, b.select(b.lt(size, 0x1p-126), 0x1p24, one));
  Value reciprocal = arith::DivFOp::create(b, one, b.mul(op.getRhs(), scale),
                                           op.getFastmath() | FastMathFlags::arcp);
  return b.mul(b.mul(op.getLhs(), scale), reciprocal);
}

/// A square is one multiplication, and so correctly rounded.
static void multiplySquares(func::FuncOp kernel) {
  kernel.walk([](Operation *op) {
    APFloat real(0.0);
    APInt whole;
    if (!isa<math::PowFOp, math::FPowIOp>(op) || bitWidthOf(op->getResult(0).getType()) < 32)
      return;
    Value x = op->getOperand(0), exponent = op->getOperand(1);
    if ((matchPattern(exponent, m_ConstantFloat(&real)) && real.isExactlyValue(2)) ||
        (matchPattern(exponent, m_ConstantInt(&whole)) && whole.trySExtValue() == 2)) {
      op->replaceAllUsesWith(ValueRange(ArithBuilder(op).mul(x, x)));
      op->erase();
    }
  });
}

/// No chip divides 64 bits, and a back end knows neither the sizes' ranges nor the loops'.
static void narrowDivisions(func::FuncOp kernel) {
  using namespace arith;
  IntegerAnalysis integers;
  auto isSmall = [&](Value x) { return integers.interval(x).isWithin(0, INT32_MAX); };
  SmallVector<Operation *> divisions;
  kernel.walk([&](Operation *op) {
    // A power of two is a shift, which the analysis of addresses is still to see.
    APInt divisor;
    if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(op) && storageBytes(op->getResultTypes()[0]) == 8 &&
        op->getParentOfType<scf::ForOp>() && llvm::all_of(op->getOperands(), isSmall) &&
        !(matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) && divisor.isPowerOf2()))
      divisions.push_back(op);
  });
  for (Operation *op : divisions) {
    ArithBuilder b(op);
    Value x = b.convert(op->getOperand(0), b.getI32Type()),
          y = b.convert(op->getOperand(1), b.getI32Type());
    Value narrow = isa<DivSIOp, DivUIOp>(op) ? b.divUnsigned(x, y) : b.remUnsigned(x, y);
    op->getResult(0).replaceAllUsesWith(
        b.convertUnsigned(narrow, getElementTypeOrSelf(op->getResult(0))));
    op->erase();
  }
}

static void populateFunctions(RewritePatternSet &patterns) {
  using namespace math;
  using F = FunctionBuilder;
  addRules(patterns, unary<ExpOp, &F::exp>, unary<Exp2Op, &F::exp2>, unary<ExpM1Op, &F::expm1>,
           unary<SinhOp, &F::sinh>, unary<CoshOp, &F::cosh>, unary<TanhOp, &F::tanh>,
           unary<ErfOp, &F::erf>, unary<ErfcOp, &F::erfc>, unary<LogOp, &F::log>,
           unary<Log2Op, &F::log2>, unary<Log10Op, &F::log10>, unary<Log1pOp, &F::log1p>,
           unary<AsinhOp, &F::asinh>, unary<AcoshOp, &F::acosh>, unary<AtanhOp, &F::atanh>,
           unary<CbrtOp, &F::cbrt>, unary<SinOp, &F::sin>, unary<CosOp, &F::cos>,
           unary<TanOp, &F::tan>, unary<AsinOp, &F::asin>, unary<AcosOp, &F::acos>,
           unary<AtanOp, &F::atan>, binary<Atan2Op, &F::atan2>, binary<PowFOp, &F::pow>);
  addRules(patterns, sincos, floatToInteger, integerPower, binary<arith::RemFOp, &F::remainder>,
           rsqrt, copySign, roundAway, clamp, absolute, trailingZeros, countInWord<CtPopOp>,
           countInWord<CountLeadingZerosOp>, byReciprocal, approximateQuotient);
}

static LogicalResult checkLeftOver(Operation *op) {
  using namespace math;
  if (!isa_and_present<MathDialect>(op->getDialect()) || isApproximate(op) ||
      isa<AbsFOp, SqrtOp, FmaOp, FloorOp, CeilOp, TruncOp, RoundEvenOp, CtPopOp,
          CountLeadingZerosOp>(op))
    return success();
  return op->emitError() << op->getName() << " is not supported for "
                         << getElementTypeOrSelf(op->getResult(0)) << "; compute it in f32";
}

/// The ops that `rules` make of a copy of `op`, constants apart.
static int64_t expandedSize(Operation *op, const RuleSet &rules) {
  OpBuilder b(op->getContext());
  OwningOpRef<func::FuncOp> scratch = func::FuncOp::create(
      op->getLoc(), "scratch", b.getFunctionType(op->getOperandTypes(), op->getResultTypes()));
  b.setInsertionPointToEnd(scratch->addEntryBlock());
  Operation *copy = b.clone(*op);
  copy->setOperands(scratch->getArguments());
  func::ReturnOp::create(b, op->getLoc(), copy->getResults());
  (void)rules.apply(*scratch);
  return std::max<int64_t>(
      1, llvm::count_if(scratch->front().without_terminator(),
                        [](Operation &one) { return !one.hasTrait<OpTrait::ConstantLike>(); }));
}

namespace {
struct ExpandMathPass : impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    multiplySquares(kernel);
    const Target *target = targetOf(kernel);
    if (!target)
      return signalPassFailure();
    // A class depends on the type, so it is found before any float is widened.
    RewritePatternSet classes(&getContext()), rest(&getContext());
    addRules(classes, classify<math::IsNaNOp>, classify<math::IsInfOp>, classify<math::IsFiniteOp>,
             classify<math::IsNormalOp>);
    addRules(classes, roundedQuotient<arith::CeilDivSIOp>, roundedQuotient<arith::FloorDivSIOp>,
             unsignedCeiling, addWithCarry);
    populateFunctions(rest);
    populateNarrowFloatExpansions(rest, target->chip);
    const RuleSet steps[] = {RuleSet(std::move(classes)), RuleSet(std::move(rest))};
    // A kernel that will be too large is refused before the time is spent.
    DenseMap<std::pair<OperationName, Type>, int64_t> sizes;
    auto growth = [&](Operation *op) {
      if (!isa_and_present<math::MathDialect>(op->getDialect()))
        return int64_t{1};
      int64_t &size = sizes[{op->getName(), getElementTypeOrSelf(op->getOperand(0))}];
      return size ? size : size = expandedSize(op, steps[1]);
    };
    if (kernel->hasAttr(attr::schedule) || kernel->hasAttr(attr::warps) || isThreadKernel(kernel))
      if (FailureOr<BlockShape> block = blockOf(kernel);
          failed(block) || failed(checkUnrolledSize(kernel, *block, growth)))
        return signalPassFailure();
    for (const RuleSet &rules : steps)
      if (failed(rules.apply(kernel)))
        return kernel.emitError("expanding this kernel's math does not end"), signalPassFailure();
    narrowDivisions(kernel);
    if (kernel.walk([](Operation *op) { return WalkResult(checkLeftOver(op)); }).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tile
