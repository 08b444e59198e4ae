// Where a product's operands come from, and where its result goes.
#pragma once

#include "pipeline/ir/Target.h"
#include "pipeline/layout/MatrixLayout.h"

namespace mlir::tile {

/// Whether `op` does to a tile what a view can do to a buffer.
bool isViewOfTile(Operation *op);

/// A product's operand, followed back through its slices and transposes to what is best stored.
struct Operand {
  Operand(MmaOp product, Side side);

  bool isLoaded() const { return stored.getDefiningOp<LoadOp>(); }

  /// The read that `stored` only rounds to tf32, as TMA can on the way. Null if there is none.
  LoadOp roundedRead() const;

  /// The tiles that are read beside the product, and from which each element of a computed operand
  /// is made by unpacking and arithmetic. None, if anything but reads goes into it, or if none is
  /// bulky.
  SmallVector<LoadOp> ingredients() const;

  /// Whether it is a matrix with at least half a byte for each of the operand's elements, as
  /// weights are. Scales and zero points have less.
  bool isBulky(LoadOp ingredient) const;

  /// Whether it goes through shared memory. An operand that is computed stays in registers where
  /// the instruction allows, since it may have the right layout already.
  bool isStagedFor(const MatrixInstruction &instruction) const;

  /// Whether wgmma reads it from there. Otherwise threads do.
  bool isReadByWarpgroups(const MatrixInstruction &instruction) const;

  /// Whether k runs down the columns of what is stored.
  bool runsDownColumns() const { return isTransposed == (side == Side::Left); }

  /// A lane's operands run along k, so where no instruction transposes as it reads, k is stored
  /// last.
  bool isStoredTransposed(const MatrixInstruction &instruction, const Chip &chip) const;

  MmaOp product;
  Side side;
  Value value, stored;
  bool isTransposed = false;
};

/// How far down its block a read can move.
struct Delay {
  /// None, unless it would pass a product.
  static std::optional<Delay> of(LoadOp load);

  SmallVector<Operation *> moved; ///< The read, and the views of it that go along.
  Operation *place;               ///< The first op that needs the tile, or that it may not pass.
};

/// Whether `instruction` takes the product's types, and steps that divide `depth`.
bool takesTypesOf(MmaOp product, const MatrixInstruction &instruction, int64_t depth);

/// The op that rounds all of what `load` reads to the nearest tf32, if that is its only user.
ToTf32Op roundingOf(LoadOp load);

/// Whether an operand of the product `second` is computed from the product `first`.
bool feedsOperandOf(Operation *first, Operation *second);

/// A product for which `matches` holds, and from which `tile` is computed element by element.
Operation *productBehind(Value tile, function_ref<bool(Operation *)> matches);

} // namespace mlir::tile
