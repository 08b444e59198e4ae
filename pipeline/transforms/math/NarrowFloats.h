// The floats narrower than f32, of which a chip has few or none.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tile {

/// Arithmetic on the floats that a chip lacks goes through f32, and their conversions through
/// integers.
void populateNarrowFloatExpansions(RewritePatternSet &patterns, const Chip &chip);

/// Those patterns leave the extensions of scalar arguments, until the launch has been described.
void expandArgumentExtensions(func::FuncOp kernel);

/// A narrow float as an f32, and an f32 rounded to a narrow float, by integer operations.
Value widen(ArithBuilder &b, Value x);
Value narrow(ArithBuilder &b, Value x, Type element);

} // namespace mlir::tile
