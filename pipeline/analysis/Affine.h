// Integers, and tiles of them, as sums.
#pragma once

#include "pipeline/ir/Tile.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// The element at index i is `constant`, plus each scalar term times its factor, plus the weight of
/// each bit that i has, plus perhaps something unknown. The sum wraps as the value's type does.
struct Affine {
  void add(const Affine &other, int64_t factor);
  /// The least and the greatest of the weights' sums over a tile.
  std::pair<int64_t, int64_t> spread(const TileShape &shape) const;
  int64_t weight(Bits bit) const { return weights.lookup(bit); }

  int64_t constant = 0;
  llvm::SmallMapVector<Value, int64_t, 4> terms;
  llvm::SmallMapVector<Bits, int64_t, 8> weights;
  /// If there is an unknown part: the index bits that it depends on.
  std::optional<Bits> unknown;
};

/// Looks through casts, and so takes for granted that each value in `narrow` fits its type.
class AffineAnalysis {
public:
  /// Scalars for which `isTerm` holds are not taken apart.
  explicit AffineAnalysis(std::function<bool(Value)> isTerm = {}) : isTerm(std::move(isTerm)) {}
  Affine of(Value value);

  /// The values of fewer than 64 bits that have been taken apart.
  SmallVector<Value> narrow;

private:
  std::optional<Affine> takeApart(Operation *op);
  Affine opaque(Value value);

  std::function<bool(Value)> isTerm;
  DenseMap<Value, Affine> known;
};

} // namespace mlir::tile
