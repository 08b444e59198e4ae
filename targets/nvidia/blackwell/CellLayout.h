// Tensor memory in the layout algebra: where a matrix lies, and how a warp loads and stores it.
//
// A warp reaches only its own *quarter* of the 128 lanes, whose number is the warp's modulo four.
#pragma once

#include "pipeline/layout/MatrixLayout.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::blackwell {

using tile::Bits;

constexpr unsigned quarterLanes = 32, cellBytes = 4;
/// An address is a lane in the high half of a word, and a column in the low half.
constexpr unsigned laneShift = 16;

/// A matrix is cut into *strips*, which lie side by side. Within one, its index maps linearly to a
/// lane and to a byte of that lane. A strip is the rows of one instruction, or four stretches of
/// scales.
struct CellLayout {
  /// The last two are as in `CellsType`.
  CellLayout(const tile::TileShape &shape, unsigned elementBytes, unsigned rows, bool transposed);

  /// The index of an element, by its row and column as the chip sees them.
  Bits indexOf(int64_t row, int64_t column) const {
    return shape.along(transposed, row) | shape.along(!transposed, column);
  }
  /// From the matrix's first cell.
  uint32_t addressOf(Bits index) const {
    return lanes(index) << laneShift | (strips(index) * stripColumns + bytes(index) / cellBytes);
  }
  int64_t columns() const { return stripCount * stripColumns; }

  tile::TileShape shape;
  unsigned elementBytes;
  bool transposed, isInEachQuarter;
  tile::LinearMap lanes, bytes, strips;
  Bits stripColumns, stripCount;
};

/// That in which threads store scales. Each lane has whole rows, in every warp.
tile::Layout layoutOfScales(const CellLayout &cells, tile::BlockShape block);

/// How one instruction moves part of a tile between a warp's registers and its cells.
struct CellTransfer {
  /// Nothing if no pattern gives this layout.
  static std::optional<CellTransfer> plan(const CellLayout &cells, const tile::Layout &layout);

  NVVM::Tcgen05LdStShape pattern;
  /// Takes the number of an element, as they follow one another in the registers, to its index.
  tile::LinearMap elements;
};

} // namespace mlir::blackwell
