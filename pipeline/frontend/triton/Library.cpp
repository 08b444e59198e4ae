// The functions of NVIDIA's libdevice, and the same ones in AMD's ocml, as upstream's ops.
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/Regex.h"

#include <numbers>

namespace mlir::tile::tt {
namespace {

struct Call {
  ArithBuilder &b;
  Values x;
  Type result; ///< Of an element.
  arith::FastMathFlags flags;

  template <typename Op>
  Value cast(Value value) const {
    return Op::create(b, ArithBuilder::withElement(value.getType(), result), value);
  }
};

struct Function {
  StringRef operands; ///< A letter for each: f for a float, and i for an integer.
  Value (*build)(const Call &);
};

template <typename Op>
Value same(const Call &c) {
  Value made = Op::create(c.b, TypeRange(c.x[0].getType()), c.x, ArrayRef<NamedAttribute>());
  if (auto flagged = made.getDefiningOp<arith::ArithFastMathInterface>();
      flagged && c.flags != arith::FastMathFlags::none)
    flagged->setAttr(flagged.getFastMathAttrName(), c.b.getAttr<arith::FastMathFlagsAttr>(c.flags));
  return made;
}

template <typename Op>
Value test(const Call &c) {
  return c.b.convertUnsigned(Op::create(c.b, c.x[0]), c.result);
}

template <typename Op>
Value count(const Call &c) {
  return c.b.convert(Op::create(c.b, c.x[0]), c.result);
}

/// These saturate, and make a NaN zero.
template <typename RoundOp, bool isSigned = true>
Value toInteger(const Call &c) {
  ArithBuilder &b = c.b;
  unsigned bits = bitWidthOf(c.result);
  Value whole = RoundOp::create(b, c.x[0]);
  Value inside = isSigned ? c.cast<arith::FPToSIOp>(whole) : c.cast<arith::FPToUIOp>(whole);
  double end = std::ldexp(1, int(bits) - isSigned);
  inside = b.select(b.le(end, whole), isSigned ? llvm::maxIntN(bits) : -1, inside);
  inside = b.select(b.le(whole, isSigned ? -end : 0), isSigned ? llvm::minIntN(bits) : 0, inside);
  return b.select(b.eq(whole, whole), inside, 0);
}

template <typename Op>
Value castTo(const Call &c) {
  return c.cast<Op>(c.x[0]);
}

template <typename Op>
Value highHalf(const Call &c) {
  return Op::create(c.b, c.x[0], c.x[1]).getHigh();
}

/// The larger operand is taken out first, so that no square overflows.
Value hypotenuse(const Call &c) {
  ArithBuilder &b = c.b;
  Value x = math::AbsFOp::create(b, c.x[0]), y = math::AbsFOp::create(b, c.x[1]);
  Value most = arith::MaximumFOp::create(b, x, y),
        ratio = b.div(arith::MinimumFOp::create(b, x, y), most);
  Value length = b.mul(most, math::SqrtOp::create(b, b.add(b.mul(ratio, ratio), 1)));
  return b.select(b.bitOr(b.eq(x, HUGE_VAL), b.eq(y, HUGE_VAL)), HUGE_VAL,
                  b.select(b.eq(most, 0), 0, length));
}

/// In f64, in three steps, of which each is a power of two that f64 has.
Value timesPowerOfTwo(const Call &c) {
  ArithBuilder &b = c.b;
  Value x = b.convert(c.x[0], b.getF64Type()),
        left = b.convert(b.clamp(c.x[1], -3000, 3000), b.getI64Type());
  for (int parts : {3, 2, 1}) {
    Value step = b.div(left, parts);
    x = b.mul(x, b.bitcast(b.shiftLeft(b.add(step, 1023), 52), b.getF64Type()));
    left = b.sub(left, step);
  }
  return b.convert(x, c.result);
}

Value normalDistribution(const Call &c) {
  return c.b.mul(math::ErfcOp::create(c.b, c.b.mul(c.x[0], -1 / std::numbers::sqrt2)), 0.5);
}

Value powerOfTen(const Call &c) {
  return math::PowFOp::create(c.b, c.b.constant(c.x[0].getType(), 10), c.x[0]);
}

Value saturate(const Call &c) {
  return c.b.select(c.b.lt(0, c.x[0]), c.b.select(c.b.lt(c.x[0], 1), c.x[0], 1), 0);
}

Value firstSetBit(const Call &c) {
  return c.b.select(c.b.eq(c.x[0], 0), 0, c.b.add(count<math::CountTrailingZerosOp>(c), 1));
}

const llvm::StringMap<Function> &functions() {
  using namespace math;
  using namespace arith;
  static const llvm::StringMap<Function> all{
      {"acos", {"f", same<AcosOp>}},
      {"acosh", {"f", same<AcoshOp>}},
      {"asin", {"f", same<AsinOp>}},
      {"asinh", {"f", same<AsinhOp>}},
      {"atan", {"f", same<AtanOp>}},
      {"atan2", {"ff", same<Atan2Op>}},
      {"atanh", {"f", same<AtanhOp>}},
      {"cbrt", {"f", same<CbrtOp>}},
      {"ceil", {"f", same<CeilOp>}},
      {"copysign", {"ff", same<CopySignOp>}},
      {"cos", {"f", same<CosOp>}},
      {"cosh", {"f", same<CoshOp>}},
      {"erf", {"f", same<ErfOp>}},
      {"erfc", {"f", same<ErfcOp>}},
      {"exp", {"f", same<ExpOp>}},
      {"exp2", {"f", same<Exp2Op>}},
      {"exp10", {"f", powerOfTen}},
      {"expm1", {"f", same<ExpM1Op>}},
      {"fabs", {"f", same<AbsFOp>}},
      {"floor", {"f", same<FloorOp>}},
      {"fma", {"fff", same<FmaOp>}},
      {"fmod", {"ff", same<RemFOp>}},
      {"hypot", {"ff", hypotenuse}},
      {"ldexp", {"fi", timesPowerOfTwo}},
      {"scalbn", {"fi", timesPowerOfTwo}},
      {"log", {"f", same<LogOp>}},
      {"log10", {"f", same<Log10Op>}},
      {"log1p", {"f", same<Log1pOp>}},
      {"log2", {"f", same<Log2Op>}},
      {"nearbyint", {"f", same<RoundEvenOp>}},
      {"normcdf", {"f", normalDistribution}},
      {"pow", {"ff", same<PowFOp>}},
      {"powi", {"fi", same<FPowIOp>}},
      {"pown", {"fi", same<FPowIOp>}},
      {"rint", {"f", same<RoundEvenOp>}},
      {"round", {"f", same<RoundOp>}},
      {"rsqrt", {"f", same<RsqrtOp>}},
      {"saturate", {"f", saturate}},
      {"sin", {"f", same<SinOp>}},
      {"sinh", {"f", same<SinhOp>}},
      {"sqrt", {"f", same<math::SqrtOp>}},
      {"tan", {"f", same<TanOp>}},
      {"tanh", {"f", same<TanhOp>}},
      {"trunc", {"f", same<TruncOp>}},

      {"add_rn", {"ff", same<AddFOp>}},
      {"sub_rn", {"ff", same<SubFOp>}},
      {"mul_rn", {"ff", same<MulFOp>}},
      {"div_rn", {"ff", same<DivFOp>}},
      {"divide", {"ff", same<DivFOp>}},
      {"fma_rn", {"fff", same<FmaOp>}},
      {"fmaf_rn", {"fff", same<FmaOp>}},
      {"sqrt_rn", {"f", same<math::SqrtOp>}},
      {"rcp_rn", {"f", [](const Call &c) { return c.b.div(1, c.x[0]); }}},

      {"isnan", {"f", test<IsNaNOp>}},
      {"isinf", {"f", test<IsInfOp>}},
      {"isfinite", {"f", test<IsFiniteOp>}},
      {"finite", {"f", test<IsFiniteOp>}},
      {"signbit",
       {"f",
        [](const Call &c) {
          return c.b.convertUnsigned(c.b.lt(c.b.bitsOf(c.x[0]), 0), c.result);
        }}},

      {"llrint", {"f", toInteger<RoundEvenOp>}},
      {"llround", {"f", toInteger<RoundOp>}},
      {"to_signed_rn", {"f", toInteger<RoundEvenOp>}},
      {"to_signed_rz", {"f", toInteger<TruncOp>}},
      {"to_signed_rd", {"f", toInteger<FloorOp>}},
      {"to_signed_ru", {"f", toInteger<CeilOp>}},
      {"to_unsigned_rn", {"f", toInteger<RoundEvenOp, false>}},
      {"to_unsigned_rz", {"f", toInteger<TruncOp, false>}},
      {"to_unsigned_rd", {"f", toInteger<FloorOp, false>}},
      {"to_unsigned_ru", {"f", toInteger<CeilOp, false>}},
      {"from_signed_rn", {"i", castTo<SIToFPOp>}},
      {"from_unsigned_rn", {"i", castTo<UIToFPOp>}},
      {"double2float_rn", {"f", castTo<TruncFOp>}},
      {"float_as", {"f", castTo<arith::BitcastOp>}},
      {"as_float", {"i", castTo<arith::BitcastOp>}},

      {"abs", {"i", same<AbsIOp>}},
      {"llabs", {"i", same<AbsIOp>}},
      {"popc", {"i", count<CtPopOp>}},
      {"clz", {"i", count<CountLeadingZerosOp>}},
      {"ffs", {"i", firstSetBit}},
      {"mulhi", {"ii", highHalf<MulSIExtendedOp>}},
      {"mul64hi", {"ii", highHalf<MulSIExtendedOp>}},
      {"umulhi", {"ii", highHalf<MulUIExtendedOp>}},
      {"umul64hi", {"ii", highHalf<MulUIExtendedOp>}}};
  return all;
}

/// A symbol also spells its operands' widths, which their types say again. Each of these takes one
/// such spelling off.
constexpr std::pair<StringLiteral, StringLiteral> spellings[] = {
    {"^(.*)_f(16|32|64)$", R"(\1)"},
    {"^[fd]((add|sub|mul|div|rcp|sqrt)_rn)$", R"(\1)"},
    {"^fdividef$", "divide"},
    {"^(float|double)2(int|ll)(_r.)$", R"(to_signed\3)"},
    {"^(float|double)2u(int|ll)(_r.)$", R"(to_unsigned\3)"},
    {"^(int|ll)2(float|double)(_r.)$", R"(from_signed\3)"},
    {"^u(int|ll)2(float|double)(_r.)$", R"(from_unsigned\3)"},
    {"^(float|double)_as_.*$", "float_as"},
    {"^.*_as_(float|double)$", "as_float"},
    {"^(.*)(f|d|ll)$", R"(\1)"}};

const Function *functionNamed(StringRef name) {
  auto found = functions().find(name);
  for (const auto *spelling = std::begin(spellings);
       found == functions().end() && spelling != std::end(spellings); ++spelling)
    found = functions().find(llvm::Regex(spelling->first).sub(spelling->second, name));
  return found == functions().end() ? nullptr : &found->second;
}

Values callLibrary(LibraryOp op, Importer &b) {
  StringRef name = op.getSymbol();
  bool isKnown = name.consume_front("__nv_") || name.consume_front("__ocml_") ||
                 name.consume_front("__triton_hip_");
  auto flags = name.consume_front("fast_") ? arith::FastMathFlags::afn : arith::FastMathFlags::none;
  const Function *function = isKnown ? functionNamed(name) : nullptr;
  std::string letters;
  for (Type type : op->getOperandTypes())
    letters += isa<FloatType>(getElementTypeOrSelf(type)) ? 'f' : 'i';
  Value made =
      function && function->operands == letters
          ? function->build({b, b[op.getValues()], getElementTypeOrSelf(op.getType()), flags})
          : Value();
  if (!made || made.getType() != b.converted(op.getType()))
    return b.refuse() << "the library function " << op.getSymbol() << " is not supported"
                      << (function ? " on these types" : "")
                      << "; docs/triton.md lists those that are",
           Values();
  return {made};
}

} // namespace

void addLibraryRules(Rules &rules) { rules.add(callLibrary); }

} // namespace mlir::tile::tt
