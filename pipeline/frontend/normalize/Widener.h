// Runs many iterations of scalar code at once, one in each element of a tile.
#pragma once

#include "pipeline/frontend/normalize/Symbols.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// Copies scalar code. What differs between iterations becomes a tile, and the rest stays scalar.
/// The ops keep their order, so each iteration still runs in program order.
class Widener {
public:
  /// The iterations that reach a place in the code.
  struct Active {
    Value mask = {};     ///< Null if all do.
    bool isSome = false; ///< Whether at least one is known to.
  };

  /// The copy is built before `anchor`.
  Widener(Operation *anchor, ArrayRef<int64_t> shape) : b(anchor), shape(shape) {}

  /// Gives `variable` the values `first + step * c`, for the coordinate c along `dim`. Returns
  /// where that is below `end`.
  Value spread(Value variable, Value first, Value step, Value end, int64_t dim);
  void widen(Operation *op, Active active);

  /// The loops whose trips lie along a dimension of the tile, and that dimension.
  DenseMap<Operation *, int64_t> spreadLoops;

private:
  SmallVector<Value> widen(Block &block, Active active);
  void widenSpreadLoop(scf::ForOp loop, Active active);
  void widenLoop(scf::ForOp loop, Active active);
  void widenLoop(scf::WhileOp loop, Active active);
  void widenBranch(scf::IfOp branch, Active active);
  void widenArithmetic(Operation *op);
  template <typename Op>
  Value access(auto scalarOp, Value mask, auto... own);
  /// A gather's offsets may cross rows, and the scalar access's indices may not.
  void checkIndices(ViewOp view, ValueRange indices, Value mask);

  bool varies(Value scalar) const;
  Value tileOf(Value scalar);
  SmallVector<Value> tilesOf(ValueRange scalars);
  SmallVector<Value> choose(Value mask, ValueRange chosen, ValueRange others);
  Value greatestOf(Value tile);

  ArithBuilder b;
  ArrayRef<int64_t> shape;
  IRMapping copies;
  Symbols symbols;
};

} // namespace mlir::tile
