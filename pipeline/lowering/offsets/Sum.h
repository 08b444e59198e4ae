// An offset as a sum of terms, and what is known of their values.
#pragma once

#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// constant + the sum of each term times its factor, modulo the offset's width.
struct Sum {
  /// With `unsignedOnly` it looks only through what cannot wrap, so no part exceeds the whole.
  explicit Sum(bool unsignedOnly = false) : unsignedOnly(unsignedOnly) {}

  void add(Value value, uint64_t factor = 1, unsigned depth = 0);

  llvm::SmallMapVector<Value, uint64_t, 8> terms;
  uint64_t constant = 0;
  bool unsignedOnly;
};

/// Upstream's rules for integer ranges, applied only to the values that are asked about. Its
/// dataflow analysis would visit all of a kernel's unrolled arithmetic.
class Ranges {
public:
  ConstantIntRanges of(Value integer, unsigned depth = 0);

private:
  DenseMap<Value, ConstantIntRanges> known;
};

} // namespace mlir::tile
