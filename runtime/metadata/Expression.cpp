#include "runtime/metadata/Expression.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace tilec::runtime {
namespace {

using enum Operator;

constexpr auto operators = std::to_array<OperatorInfo>({
    {Constant, "float"}, // An integer constant is a bare JSON number.
    {Value, "value", 0, true},
    {Size, "size", 0, true, true},
    {Stride, "stride", 0, true, true},
    {Offset, "offset", 0, true},
    {Address, "address", 0, true},
    {Processors, "processors"},
    {Block, "block", 0, false, true},
    {Grid, "grid", 0, false, true},
    {Add, "add", 2},
    {Sub, "sub", 2},
    {Mul, "mul", 2},
    {Div, "div", 2},
    {Min, "min", 2},
    {Max, "max", 2},
    {Eq, "eq", 2},
    {Lt, "lt", 2},
    {Le, "le", 2},
    {Rem, "rem", 2},
    {CeilDiv, "ceil_div", 2},
    {FloorDiv, "floor_div", 2},
    {DivUnsigned, "div_unsigned", 2},
    {RemUnsigned, "rem_unsigned", 2},
    {LtUnsigned, "lt_unsigned", 2},
    {And, "and", 2},
    {Or, "or", 2},
    {Xor, "xor", 2},
    {ShiftLeft, "shift_left", 2},
    {ShiftRight, "shift_right", 2},
    {ShiftRightUnsigned, "shift_right_unsigned", 2},
    {Select, "select", 3},
    {SignExtend, "sign_extend", 2},
    {ToFloat, "to_float", 1},
    {ToInteger, "to_integer", 1},
    {RoundToF32, "round_to_f32", 1},
});

[[noreturn]] void fail(Operator op, const std::string &problem) {
  throw Error("'" + std::string(describe(op).name) + "' " + problem);
}

template <typename T>
T expect(Operator op, Number operand) {
  if (const T *value = std::get_if<T>(&operand))
    return *value;
  fail(op, std::is_integral_v<T> ? "needs an integer, and got a float"
                                 : "needs a float, and got an integer");
}

Number truth(bool value) { return int64_t{value}; }
int64_t wrap(uint64_t bits) { return static_cast<int64_t>(bits); }

int64_t divide(Operator op, int64_t a, int64_t b) {
  if (b == 0)
    fail(op, "divides " + toString(a) + " by zero");
  if (op == DivUnsigned)
    return wrap(static_cast<uint64_t>(a) / static_cast<uint64_t>(b));
  if (op == RemUnsigned)
    return wrap(static_cast<uint64_t>(a) % static_cast<uint64_t>(b));
  // The host traps on the least integer over -1, which must wrap.
  if (b == -1)
    return op == Rem ? 0 : wrap(-static_cast<uint64_t>(a));
  int64_t quotient = a / b, remainder = a % b;
  bool negative = (a < 0) != (b < 0);
  if (op == CeilDiv && remainder != 0 && !negative)
    return quotient + 1;
  if (op == FloorDiv && remainder != 0 && negative)
    return quotient - 1;
  return op == Rem ? remainder : quotient;
}

int64_t shift(Operator op, int64_t a, int64_t bits) {
  int64_t distance = op == SignExtend ? wrap(64 - static_cast<uint64_t>(bits)) : bits;
  if (distance < 0 || distance > 63)
    fail(op, "cannot take " + toString(bits) + " bits");
  if (op == ShiftLeft)
    return a << distance;
  if (op == ShiftRight)
    return a >> distance;
  if (op == ShiftRightUnsigned)
    return wrap(static_cast<uint64_t>(a) >> distance);
  return (a << distance) >> distance;
}

Number combineIntegers(Operator op, int64_t a, int64_t b) {
  auto unsignedA = static_cast<uint64_t>(a), unsignedB = static_cast<uint64_t>(b);
  switch (op) {
  case Add:
    return wrap(unsignedA + unsignedB);
  case Sub:
    return wrap(unsignedA - unsignedB);
  case Mul:
    return wrap(unsignedA * unsignedB);
  case Min:
    return std::min(a, b);
  case Max:
    return std::max(a, b);
  case Eq:
    return truth(a == b);
  case Lt:
    return truth(a < b);
  case Le:
    return truth(a <= b);
  case LtUnsigned:
    return truth(unsignedA < unsignedB);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case ShiftLeft:
  case ShiftRight:
  case ShiftRightUnsigned:
  case SignExtend:
    return shift(op, a, b);
  default:
    return divide(op, a, b);
  }
}

Number combineFloats(Operator op, double a, double b) {
  switch (op) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
    return a / b;
  case Min:
  case Max: {
    if (std::isunordered(a, b))
      return std::numeric_limits<double>::quiet_NaN();
    bool aIsLess = a < b || (a == b && std::signbit(a));
    return aIsLess == (op == Min) ? a : b;
  }
  case Eq:
    return truth(a == b);
  case Lt:
    return truth(a < b);
  case Le:
    return truth(a <= b);
  default:
    fail(op, "needs integers, and got floats");
  }
}

Number convert(Operator op, Number operand) {
  if (op == ToFloat)
    return static_cast<double>(expect<int64_t>(op, operand));
  auto value = expect<double>(op, operand);
  if (op == RoundToF32)
    return double{static_cast<float>(value)};
  if (std::isnan(value) || value < -0x1p63 || value >= 0x1p63)
    fail(op, "cannot fit " + toString(value) + " in 64 bits");
  return static_cast<int64_t>(value);
}

} // namespace

Expression Expression::of(Number constant) { return {.constant = constant}; }

Expression Expression::of(Operator leaf, std::string argument, unsigned dimension) {
  return {.op = leaf, .argument = std::move(argument), .dimension = dimension};
}

Expression Expression::of(Operator op, std::vector<Expression> operands) {
  return {.op = op, .operands = std::move(operands)};
}

const OperatorInfo &describe(Operator op) {
  return *std::ranges::find(operators, op, &OperatorInfo::op);
}

std::optional<Operator> operatorNamed(std::string_view name) {
  const auto *found = std::ranges::find(operators, name, &OperatorInfo::name);
  return found == operators.end() ? std::nullopt : std::optional(found->op);
}

std::string toString(Number number) {
  if (const double *value = std::get_if<double>(&number); value && std::isnan(*value))
    return "nan";
  std::array<char, 32> text{};
  auto print = [&](auto value) { return std::to_chars(text.begin(), text.end(), value).ptr; };
  return {text.begin(), std::visit(print, number)};
}

Number evaluate(const Expression &expression, const LeafEvaluator &evaluateLeaf) {
  Operator op = expression.op;
  auto operand = [&](size_t index) {
    return evaluate(expression.operands.at(index), evaluateLeaf);
  };
  switch (describe(op).operandCount) {
  case 0:
    return op == Constant ? expression.constant : evaluateLeaf(expression);
  case 1:
    return convert(op, operand(0));
  case 2: {
    Number a = operand(0), b = operand(1);
    if (const int64_t *integer = std::get_if<int64_t>(&a))
      return combineIntegers(op, *integer, expect<int64_t>(op, b));
    return combineFloats(op, std::get<double>(a), expect<double>(op, b));
  }
  default:
    return operand(expect<int64_t>(op, operand(0)) ? 1 : 2);
  }
}

int64_t evaluateInteger(const Expression &expression, const LeafEvaluator &evaluateLeaf) {
  Number result = evaluate(expression, evaluateLeaf);
  if (const int64_t *integer = std::get_if<int64_t>(&result))
    return *integer;
  throw Error("an expression that must give an integer gives the float " + toString(result));
}

} // namespace tilec::runtime
