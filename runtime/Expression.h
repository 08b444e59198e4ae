// Expression trees that a launcher evaluates: grids, preconditions and tensor-map recipes.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tilec::runtime {

/// Integers have 64 bits, two's complement, and wrap. Truth values are the integers 0 and 1.
using Number = std::variant<int64_t, double>;

enum class Operator : uint8_t {
  // Leaves.
  Constant,   ///< `constant`.
  Value,      ///< The scalar `argument`: an integer sign-extended (i1: 0 or 1), or a float.
  Size,       ///< The size of `argument` in `dimension`.
  Stride,     ///< Its stride there, in elements.
  Offset,     ///< The elements between its pointer and its first element.
  Address,    ///< The device address of its first element.
  Processors, ///< The device's processor count.
  // Two integers or two floats. Integers are signed; Div rounds them towards zero.
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  Eq,
  Lt,
  Le,
  // Two integers.
  Rem,
  CeilDiv,
  FloorDiv,
  DivUnsigned,
  RemUnsigned,
  LtUnsigned,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  // Others.
  Select,     ///< (condition, if true, if false). Only the chosen operand is evaluated.
  SignExtend, ///< (x, bits): the low bits of x, as a signed number.
  ToFloat,    ///< (x): an integer as a float.
  ToInteger,  ///< (x): a float rounded towards zero.
  RoundToF32, ///< (x): a float rounded to the nearest f32.
};

struct Expression {
  Operator op = Operator::Constant;
  Number constant = int64_t{0};
  std::string argument;
  unsigned dimension = 0;
  std::vector<Expression> operands;

  static Expression of(Number constant);
  static Expression of(Operator leaf, std::string argument, unsigned dimension = 0);
  static Expression of(Operator op, std::vector<Expression> operands);

  bool operator==(const Expression &) const = default;
};

} // namespace tilec::runtime
