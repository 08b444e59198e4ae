// Binds each operator to the C function in rules/operators.h that defines it. The evaluator calls
// that function, and the C launcher's generator writes a call of it.
#pragma once

#include "runtime/metadata/Expression.h"

#include <span>

namespace tilec::runtime {

enum class NumberKind : uint8_t { Integer, Float };

NumberKind kindOf(Number number);

/// One operator, on operands of one kind.
struct OperatorRule {
  Operator op;
  std::string_view function; ///< Its name in C.
  NumberKind takes, gives;
  /// Whether some operands give no value. If so, the function first takes an `int *undefined`.
  bool isPartial;
  /// Gives nothing where there is no value.
  std::optional<Number> (*apply)(std::span<const Number> operands);
};

/// The rule of any operator but a leaf or Select. Throws an Error if it takes no such operands.
const OperatorRule &ruleFor(Operator op, std::span<const NumberKind> operands);

/// Throws an Error unless `op`'s operand is of the kind that it needs.
void expectKind(Operator op, NumberKind needed, NumberKind given);

} // namespace tilec::runtime
