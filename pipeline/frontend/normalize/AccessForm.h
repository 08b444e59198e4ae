// A read or a write, known by its addresses and not by its spelling.
//
// These three are one access, and leave `normalize` as the first:
//
//   transfer_read %a[%i, %l]
//   transfer_read (subview %a[%i, 0] [min(128, %m - %i), %k])[0, %l]
//   gather %a[%i, %l] [row * %k + column] where %i + row < %m and %l + column < %k
//
//   axis  stride  index  rooms     the tile's dimension
//   0     %k      %i     %m - %i   0
//   1     1       %l     %k - %l   1
//
// CanonicalAccesses.cpp lists the steps. Each keeps the elements that are touched, and their
// addresses, as they are.
#pragma once

#include "pipeline/frontend/normalize/Symbols.h"

namespace mlir::tile {

/// A dimension of the view that an access goes through.
struct Axis {
  Polynomial stride, index;
  /// Every element that is touched lies below this.
  Polynomial size;
  /// From `index` on, the tile has no more elements than any of these.
  SmallVector<Polynomial, 2> rooms = {};
};

struct AccessForm {
  AccessForm(AccessOpInterface access, Symbols &symbols);
  /// Makes a `tile.load` or a `tile.store` that stands for `access`.
  AccessOpInterface build(ArithBuilder &b, AccessOpInterface access, Symbols &symbols) const;
  /// Makes a `tile.check_indices` of this form, whose last axes are still those of `view`.
  void buildCheck(ArithBuilder &b, ViewOp view, Symbols &symbols) const;

  /// The axis of a dimension of the tile. One that repeats an element gets a stride of 0.
  Axis &axisOf(unsigned dim);
  /// Puts an axis before the others.
  void addAxis(Axis axis);
  /// Bounds a dimension of the tile, unless the bound cannot cut it or another is tighter.
  void addRoom(unsigned dim, const Polynomial &room, Symbols &symbols);

  Polynomial offset;
  SmallVector<Axis, 0> axes;
  /// The tile's sizes, and its axes or -1.
  SmallVector<int64_t> shape, dims;
  /// Nothing is touched unless each of these is positive.
  SmallVector<Polynomial, 0> conditions;
  /// What has not become strides and bounds. Both have the shape that the op's tile has.
  Value offsets, mask;
  /// If it is not empty: the order of this tile's dimensions in the op's, without unit ones.
  SmallVector<int64_t> order;
  /// As on a `tile.view`.
  bool isCropped, isFar;
};

/// Turns a mask that is an upper bound in each dimension into rooms and conditions.
bool turnMaskIntoBounds(ArithBuilder &b, AccessForm &form, Symbols &symbols);

/// If all that is done with a load's tile is to fill what lies outside a box, as the load pads,
/// adds the box to the bounds of `form`. Gives that select, which the load can then stand for.
arith::SelectOp turnSelectIntoBounds(ArithBuilder &b, LoadOp load, AccessForm &form,
                                     Symbols &symbols);

/// The sums whose least is `room`, in a form in which no arithmetic on them wraps. Nothing if there
/// is no such form. `index` is where the room starts.
std::optional<SmallVector<Polynomial, 2>> exactRooms(ArithBuilder &b, const Polynomial &room,
                                                     const Polynomial &index, Symbols &symbols);

/// Moves what differs between iterations from the offset to the indices, if that leaves a view that
/// the launcher knows.
bool rebase(AccessForm &form, Symbols &symbols);

} // namespace mlir::tile
