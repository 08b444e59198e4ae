// A tree holds every integer in 64 bits: sign-extended, except that an i1 is 0 or 1.
#include "pipeline/analysis/LaunchExpression.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

#include <limits>

namespace mlir::tile {

using runtime::Expression;
using runtime::Operator;

std::string argumentName(Value argument) {
  if (Operation *op = argument.getDefiningOp())
    return (isa<MemoryOp>(op) ? cast<MemoryOp>(op).getName() : op->getName().stripDialect()).str();
  auto kernel = cast<func::FuncOp>(argument.getParentBlock()->getParentOp());
  unsigned number = cast<BlockArgument>(argument).getArgNumber();
  auto name = kernel.getArgAttrOfType<StringAttr>(number, attr::name);
  return name ? name.str() : "arg" + std::to_string(number);
}

namespace {
/// Shared subexpressions are written out each time, so a tree can be far larger than its code.
constexpr unsigned maxNodes = 10'000;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

Expression integer(int64_t value) { return Expression::of(value); }

template <typename... Operands>
Expression node(Operator op, Operands... operands) {
  return Expression::of(op, std::vector<Expression>{std::move(operands)...});
}

Expression negation(Expression truth) { return node(Operator::Xor, std::move(truth), integer(1)); }

class Translator {
public:
  Expression translate(Value value) {
    if (culprit || isTile(value) || ++nodes > maxNodes)
      return giveUp(value);
    if (std::optional<unsigned> axis = gridAxisOf(value))
      return Expression::of(Operator::Grid, "", *axis);
    if (auto argument = dyn_cast<BlockArgument>(value))
      return isa<func::FuncOp>(argument.getOwner()->getParentOp())
                 ? Expression::of(Operator::Value, argumentName(argument))
                 : giveUp(value);
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      return integer(constant.getBitWidth() == 1 ? constant.isOne() : constant.getSExtValue());
    if (FloatAttr constant; matchPattern(value, m_Constant(&constant)))
      return Expression::of(constant.getValueAsDouble());
    return translate(cast<OpResult>(value));
  }

  bool isTooLarge() const { return nodes > maxNodes; }

  Value culprit;

private:
  Expression giveUp(Value value) {
    culprit = culprit ? culprit : value;
    return {};
  }

  Expression asSigned(Value value) {
    return value.getType().isInteger(1) ? node(Operator::Sub, integer(0), translate(value))
                                        : translate(value);
  }

  Expression asUnsigned(Value value) {
    unsigned width = bitWidthOf(value.getType());
    return width == 64 ? translate(value)
                       : node(Operator::And, translate(value), integer((int64_t{1} << width) - 1));
  }

  /// An exact result, wrapped or rounded to the type of `result`.
  Expression fitted(Expression exact, Value result) {
    Type type = result.getType();
    if (isa<FloatType>(type))
      return type.isF64()   ? exact
             : type.isF32() ? node(Operator::RoundToF32, exact)
                            : giveUp(result);
    unsigned width = bitWidthOf(type);
    return width == 64  ? exact
           : width == 1 ? node(Operator::And, exact, integer(1))
                        : node(Operator::SignExtend, exact, integer(width));
  }

  // minnumf and maxnumf pass over a NaN, and a tree's min and max keep it. A test for NaN repeats
  // its operand, so a chain of these ops is tested at its leaves. Testing each link would make the
  // tree grow exponentially.

  static Operation *extremeIn(Value value) {
    Operation *op = value.getDefiningOp();
    return isa_and_present<arith::MinNumFOp, arith::MaxNumFOp>(op) ? op : nullptr;
  }

  static bool isConstantNumber(Value value) {
    FloatAttr constant;
    return matchPattern(value, m_Constant(&constant)) && !constant.getValue().isNaN();
  }

  /// Whether `value` is not a NaN.
  Expression isNumber(Value value) {
    Operation *op = extremeIn(value);
    if (!op)
      return node(Operator::Le, Expression::of(-infinity), translate(value));
    if (culprit || ++nodes > maxNodes)
      return giveUp(value);
    if (llvm::any_of(op->getOperands(), isConstantNumber))
      return integer(1);
    return node(Operator::Or, isNumber(op->getOperand(0)), isNumber(op->getOperand(1)));
  }

  /// `value`, or `otherwise` if it is a NaN.
  Expression numberOr(Value value, double otherwise) {
    Operation *op = extremeIn(value);
    if (isConstantNumber(value))
      return translate(value);
    if (!op)
      return node(Operator::Select, isNumber(value), translate(value), Expression::of(otherwise));
    if (culprit || ++nodes > maxNodes)
      return giveUp(value);
    bool isLeast = isa<arith::MinNumFOp>(op);
    double neutral = isLeast ? infinity : -infinity;
    Expression extreme =
        node(isLeast ? Operator::Min : Operator::Max, numberOr(op->getOperand(0), neutral),
             numberOr(op->getOperand(1), neutral));
    if (otherwise == neutral)
      return extreme;
    return node(Operator::Select, isNumber(value), std::move(extreme), Expression::of(otherwise));
  }

  /// An integer reaches f32 by way of f64. So that it is rounded only once, one that is too long
  /// for an f64 first gives up its last 11 bits, and the next bit records whether any was set.
  Expression toFloat(arith::SIToFPOp op) {
    using enum Operator;
    constexpr int64_t lastBits = 0x7FF, longest = int64_t{1} << 53;
    auto x = [&] { return asSigned(op.getIn()); };
    if (!op.getIn().getType().isInteger(64) || op.getType().isF64())
      return fitted(node(ToFloat, x()), op);
    Expression fits = node(LtUnsigned, node(Add, x(), integer(longest)), integer(2 * longest));
    Expression carry = node(Add, node(And, x(), integer(lastBits)), integer(lastBits));
    Expression shortened = node(And, node(Or, x(), carry), integer(~lastBits));
    return fitted(node(ToFloat, node(Select, fits, x(), shortened)), op);
  }

  Expression compare(arith::CmpIOp op) {
    StringRef name = stringifyEnum(op.getPredicate());
    Expression x = asSigned(op.getLhs()), y = asSigned(op.getRhs());
    if (name == "eq" || name == "ne")
      return name == "eq" ? node(Operator::Eq, x, y) : negation(node(Operator::Eq, x, y));
    if (name[1] == 'g')
      std::swap(x, y);
    if (name[0] == 's')
      return node(name[2] == 't' ? Operator::Lt : Operator::Le, x, y);
    return name[2] == 't' ? node(Operator::LtUnsigned, x, y)
                          : negation(node(Operator::LtUnsigned, y, x));
  }

  Expression compare(arith::CmpFOp op) {
    using enum arith::CmpFPredicate;
    Expression x = translate(op.getLhs()), y = translate(op.getRhs());
    Expression less = node(Operator::Lt, x, y), greater = node(Operator::Lt, y, x);
    Expression atMost = node(Operator::Le, x, y), atLeast = node(Operator::Le, y, x);
    Expression equal = node(Operator::Eq, x, y), differ = node(Operator::Or, less, greater);
    Expression ordered = node(Operator::Or, less, atLeast);
    const std::tuple<arith::CmpFPredicate, arith::CmpFPredicate, Expression> opposites[] = {
        {OLT, UGE, less},  {OGT, ULE, greater}, {OLE, UGT, atMost}, {OGE, ULT, atLeast},
        {OEQ, UNE, equal}, {ONE, UEQ, differ},  {ORD, UNO, ordered}};
    for (const auto &[plain, negated, tree] : opposites)
      if (op.getPredicate() == plain || op.getPredicate() == negated)
        return op.getPredicate() == plain ? tree : negation(tree);
    return integer(op.getPredicate() == AlwaysTrue);
  }

  Expression translate(OpResult result) {
    using namespace arith;
    using enum Operator;
    Operation *op = result.getOwner();
    auto first = [&] { return op->getOperand(0); };
    auto binary = [&](Operator kind, bool isUnsigned = false) {
      auto operand = [&](unsigned number) {
        return isUnsigned ? asUnsigned(op->getOperand(number)) : asSigned(op->getOperand(number));
      };
      return fitted(node(kind, operand(0), operand(1)), result);
    };
    auto bitwise = [&](Operator kind) {
      return node(kind, translate(first()), translate(op->getOperand(1)));
    };
    auto unsignedChoice = [&](bool least) {
      Expression x = translate(first()), y = translate(op->getOperand(1));
      return node(Select, node(LtUnsigned, x, y), least ? x : y, least ? y : x);
    };
    return llvm::TypeSwitch<Operation *, Expression>(op)
        .Case([](SizeOp op) {
          return Expression::of(Size, argumentName(op.getArgument()), op.getDim());
        })
        .Case([&](memref::DimOp op) {
          std::optional<int64_t> dim = op.getConstantIndex();
          return dim && isa<BlockArgument>(op.getSource())
                     ? Expression::of(Size, argumentName(op.getSource()), *dim)
                     : giveUp(result);
        })
        .Case([&](memref::ExtractStridedMetadataOp op) {
          const auto dim = int64_t(llvm::find(op.getStrides(), result) - op.getStrides().begin());
          return dim < int64_t(op.getStrides().size()) && isa<BlockArgument>(op.getSource())
                     ? Expression::of(Stride, argumentName(op.getSource()), dim)
                     : giveUp(result);
        })
        .Case([](StrideOp op) {
          return Expression::of(Stride, argumentName(op.getArgument()), op.getDim());
        })
        .Case([](OffsetOp op) { return Expression::of(Offset, argumentName(op.getArgument())); })
        .Case([&](AddressOfOp op) {
          return op.getAtLaunch() ? Expression::of(Address, argumentName(op.getArgument()))
                                  : giveUp(result);
        })
        .Case([](gpu::BlockDimOp op) {
          return Expression::of(Operator::Block, "", unsigned(op.getDimension()));
        })
        .Case([](CapacityOp op) {
          return node(Mul, node(Processors),
                      integer(residentBlocksOf(op->getParentOfType<func::FuncOp>())));
        })
        .Case<AddIOp, AddFOp>([&](auto) { return binary(Add); })
        .Case<SubIOp, SubFOp>([&](auto) { return binary(Sub); })
        .Case<MulIOp, MulFOp>([&](auto) { return binary(Mul); })
        .Case<DivSIOp, DivFOp>([&](auto) { return binary(Div); })
        .Case([&](MinSIOp) { return binary(Min); })
        .Case([&](MaxSIOp) { return binary(Max); })
        .Case<MinNumFOp, MaxNumFOp>([&](auto) { return numberOr(result, notANumber); })
        .Case([&](MinUIOp) { return unsignedChoice(true); })
        .Case([&](MaxUIOp) { return unsignedChoice(false); })
        .Case([&](RemSIOp) { return binary(Rem); })
        .Case([&](CeilDivSIOp) { return binary(CeilDiv); })
        .Case([&](FloorDivSIOp) { return binary(FloorDiv); })
        .Case([&](DivUIOp) { return binary(DivUnsigned, true); })
        .Case([&](CeilDivUIOp op) {
          Expression x = asUnsigned(op.getLhs());
          Expression rest = node(DivUnsigned, node(Sub, x, integer(1)), asUnsigned(op.getRhs()));
          return fitted(node(Select, node(Eq, x, integer(0)), x, node(Add, rest, integer(1))), op);
        })
        .Case([&](RemUIOp) { return binary(RemUnsigned, true); })
        .Case([&](AndIOp) { return bitwise(And); })
        .Case([&](OrIOp) { return bitwise(Or); })
        .Case([&](XOrIOp) { return bitwise(Xor); })
        .Case([&](ShLIOp) { return binary(ShiftLeft); })
        .Case([&](ShRSIOp) { return binary(ShiftRight); })
        .Case([&](ShRUIOp) { return binary(ShiftRightUnsigned, true); })
        .Case<CmpIOp, CmpFOp>([&](auto op) { return compare(op); })
        .Case([&](SelectOp op) {
          return node(Select, translate(op.getCondition()), translate(op.getTrueValue()),
                      translate(op.getFalseValue()));
        })
        .Case([&](scf::IfOp op) {
          unsigned number = result.getResultNumber();
          return node(Select, translate(op.getCondition()),
                      translate(op.thenYield().getOperand(number)),
                      translate(op.elseYield().getOperand(number)));
        })
        .Case<IndexCastOp, ExtSIOp, TruncIOp, TruncFOp>(
            [&](auto) { return fitted(asSigned(first()), result); })
        .Case<IndexCastUIOp, ExtUIOp>([&](auto) { return fitted(asUnsigned(first()), result); })
        .Case([&](ExtFOp) { return translate(first()); })
        .Case([&](NegFOp) { return node(Mul, translate(first()), Expression::of(-1.0)); })
        .Case([&](SIToFPOp op) { return toFloat(op); })
        .Case([&](FPToSIOp) { return fitted(node(ToInteger, translate(first())), result); })
        .Default([&](auto) { return giveUp(result); });
  }

  unsigned nodes = 0;
};
} // namespace

std::optional<Expression> launchExpression(Value value, Value &culprit) {
  Translator translator;
  Expression tree = translator.translate(value);
  culprit = translator.culprit;
  return culprit ? std::nullopt : std::optional(tree);
}

LogicalResult checkLaunchExpressionSize(Value value, Operation *user) {
  Translator translator;
  translator.translate(value);
  if (!translator.isTooLarge())
    return success();
  return user->emitError() << "the launcher computes this as a tree, which repeats a value at each "
                           << "use, and it would have over " << maxNodes
                           << " terms; simplify it, or pass a part of it as an argument";
}

FailureOr<Expression> launchExpression(Value value, Operation *user, StringRef what) {
  Value culprit;
  if (std::optional<Expression> tree = launchExpression(value, culprit))
    return *tree;
  if (failed(checkLaunchExpressionSize(value, user)))
    return failure();
  InFlightDiagnostic error = user->emitError()
                             << "the launcher computes " << what
                             << ", so it may depend only on scalar arguments and sizes";
  error.attachNote(culprit.getLoc()) << "it depends on this";
  return failure();
}

runtime::Argument describeArgument(BlockArgument argument) {
  runtime::Argument described{argumentName(argument),
                              llvm::to_string(getElementTypeOrSelf(argument))};
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type)
    return described;
  auto extent = [](int64_t x) {
    return ShapedType::isStatic(x) ? runtime::Extent(x) : std::nullopt;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  runtime::MemrefShape &shape = described.memref.emplace();
  llvm::append_range(shape.sizes, llvm::map_range(type.getShape(), extent));
  llvm::append_range(shape.strides, llvm::map_range(strides, extent));
  shape.offset = extent(offset);
  shape.contiguous = type.getLayout().isIdentity();
  shape.alignBytes = alignmentOf(argument);
  shape.isPointer = cast<func::FuncOp>(argument.getOwner()->getParentOp())
                        .getArgAttr(argument.getArgNumber(), attr::pointer) != nullptr;
  return described;
}

} // namespace mlir::tile
