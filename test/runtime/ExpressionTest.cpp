#include "test/runtime/Testing.h"

#include <cmath>

namespace tilec::runtime {
namespace {

using enum Operator;

Number constantValueOf(const Expression &expression) {
  return evaluate(expression, [](const Expression &) -> Number { throw Error("a leaf was read"); });
}

template <typename... Operands>
std::string compute(Operator op, Operands... operands) {
  return toString(
      constantValueOf(Expression::of(op, std::vector{Expression::of(Number(operands))...})));
}

TEST(Expression, DivisionsRoundAsNamed) {
  for (int64_t a = -9; a <= 9; ++a) {
    for (int64_t b : {-4, -3, -1, 1, 2, 5}) {
      double exact = static_cast<double>(a) / static_cast<double>(b);
      EXPECT_EQ(compute(Div, a, b), std::to_string(std::lround(std::trunc(exact))));
      EXPECT_EQ(compute(CeilDiv, a, b), std::to_string(std::lround(std::ceil(exact))));
      EXPECT_EQ(compute(FloorDiv, a, b), std::to_string(std::lround(std::floor(exact))));
      EXPECT_EQ(compute(Rem, a, b), std::to_string(a % b));
    }
  }
}

TEST(Expression, IntegersWrap) {
  EXPECT_EQ(compute(Add, INT64_MAX, 1), std::to_string(INT64_MIN));
  EXPECT_EQ(compute(Mul, INT64_MAX, 2), "-2");
  EXPECT_EQ(compute(Div, INT64_MIN, -1), std::to_string(INT64_MIN));
  EXPECT_EQ(compute(Rem, INT64_MIN, -1), "0");
}

TEST(Expression, SignednessIsTheOperators) {
  EXPECT_EQ(compute(Lt, -1, 0), "1");
  EXPECT_EQ(compute(LtUnsigned, -1, 0), "0");
  EXPECT_EQ(compute(DivUnsigned, -1, 2), std::to_string(INT64_MAX));
  EXPECT_EQ(compute(RemUnsigned, -1, 16), "15");
  EXPECT_EQ(compute(ShiftRight, -8, 62), "-1");
  EXPECT_EQ(compute(ShiftRightUnsigned, -8, 62), "3");
  EXPECT_EQ(compute(SignExtend, 0x180, 8), "-128");
  EXPECT_EQ(compute(SignExtend, -5, 64), "-5");
}

TEST(Expression, FloatsFollowIeee) {
  double nan = std::nan("");
  EXPECT_EQ(compute(Div, 1.0, 0.0), "inf");
  EXPECT_EQ(compute(Max, 1.0, nan), "nan");
  EXPECT_EQ(compute(Min, 0.0, -0.0), "-0");
  EXPECT_EQ(compute(Max, -0.0, 0.0), "0");
  EXPECT_EQ(compute(Eq, nan, nan), "0");
  EXPECT_EQ(compute(RoundToF32, 0.1), "0.10000000149011612");
  EXPECT_EQ(compute(ToInteger, -2.9), "-2");
}

TEST(Expression, SelectEvaluatesOnlyItsChoice) {
  Expression leaf = Expression::of(Value, "x");
  EXPECT_EQ(toString(constantValueOf(Expression::of(Select, {integer(0), leaf, integer(7)}))), "7");
  EXPECT_ERROR(constantValueOf(Expression::of(Select, {integer(1), leaf, integer(7)})),
               "a leaf was read");
}

TEST(Expression, WhatHasNoValueIsAnError) {
  EXPECT_ERROR(compute(CeilDiv, 5, 0), "'ceil_div' divides 5 by zero");
  EXPECT_ERROR(compute(ShiftLeft, 1, 64), "cannot take 64 bits");
  EXPECT_ERROR(compute(SignExtend, 1, 0), "cannot take 0 bits");
  EXPECT_ERROR(compute(ToInteger, 0x1p63), "in 64 bits");
  EXPECT_ERROR(compute(Add, 1, 1.0), "needs an integer");
  EXPECT_ERROR(compute(Xor, 1.0, 1.0), "needs integers");
}

} // namespace
} // namespace tilec::runtime
