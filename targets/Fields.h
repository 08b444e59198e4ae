// Where in a word a narrow number came from.
#pragma once

#include "pipeline/ir/Builder.h"

namespace mlir::tile {

/// A number that equals a run of another's bits, plus a constant.
struct Field {
  /// Looks through the shifts, masks, casts and unpacking that made `number`. Those of a float are
  /// taken as an unsigned integer.
  static Field of(Value number, bool isSigned);

  /// The i32 that has `whole` in its low bits.
  Value word(ArithBuilder &b) const;

  Value whole; ///< An integer or a float, of 32 bits at most.
  unsigned offset, width;
  bool isSigned;
  int64_t addend = 0;
};

} // namespace mlir::tile
