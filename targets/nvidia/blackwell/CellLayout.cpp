// From the PTX ISA's figures for tensor memory, and for the shapes of tcgen05.ld.
#include "targets/nvidia/blackwell/CellLayout.h"

#include "pipeline/analysis/TensorMemory.h"

namespace mlir::blackwell {

using tile::Fragment;
using tile::LinearMap;

CellLayout::CellLayout(const tile::TileShape &shape, unsigned elementBytes, unsigned rows,
                       bool transposed)
    : shape(shape), elementBytes(elementBytes), transposed(transposed),
      isInEachQuarter(rows == quarterLanes) {
  auto mapOf = [&](function_ref<Bits(Bits, Bits)> image) {
    return LinearMap(llvm::map_to_vector(tile::splitBits(shape.allBits()), [&](Bits bit) {
      return image(shape.coordinate(bit, transposed), shape.coordinate(bit, !transposed));
    }));
  };
  int64_t height = shape.size(transposed), width = shape.size(!transposed);
  if (isInEachQuarter) {
    lanes = mapOf([](Bits row, Bits) { return row % quarterLanes; });
    bytes = mapOf([](Bits row, Bits k) { return row / quarterLanes * cellBytes + k % cellBytes; });
    strips = mapOf([](Bits, Bits k) { return k / cellBytes; });
    stripColumns = llvm::alignTo(height / quarterLanes, 4);
    stripCount = llvm::divideCeil(width, cellBytes);
    return;
  }
  // 64 rows take the first half of each quarter.
  unsigned each = rows / 4;
  lanes = mapOf([&](Bits row, Bits) { return row % each + row % rows / each * quarterLanes; });
  bytes = mapOf([&](Bits, Bits column) { return column * elementBytes; });
  strips = mapOf([&](Bits row, Bits) { return row / rows; });
  stripColumns = llvm::alignTo(width * elementBytes / cellBytes, tile::tensorColumnUnit);
  stripCount = height / rows;
}

tile::Layout layoutOfScales(const CellLayout &cells, tile::BlockShape block) {
  SmallVector<Bits> threads(block.threadBits());
  for (unsigned bit : llvm::seq(block.laneBits))
    threads[bit] = cells.indexOf(int64_t{1} << bit, 0);
  return {cells.shape, LinearMap(threads), block.laneBits};
}

namespace {
/// The cells that one tcgen05.ld or tcgen05.st moves for each repetition, as steps of lanes and of
/// columns.
struct CellPattern {
  NVVM::Tcgen05LdStShape name;
  Fragment cells;
  int64_t columns;
};
} // namespace

static ArrayRef<CellPattern> cellPatterns() {
  using enum NVVM::Tcgen05LdStShape;
  static const CellPattern patterns[] = {
      {SHAPE_16X256B, {{{0, 1}, {8, 0}}, {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}}, 8},
      {SHAPE_16X128B, {{{8, 0}}, {{0, 1}, {0, 2}, {1, 0}, {2, 0}, {4, 0}}}, 4},
      {SHAPE_32X32B, {{}, {{1, 0}, {2, 0}, {4, 0}, {8, 0}, {16, 0}}}, 1}};
  return patterns;
}

/// The bit of the index that moves by just so many lanes and bytes. 0 if there is none.
static Bits bitThatMoves(const CellLayout &cells, Bits lanes, Bits bytes) {
  for (Bits bit : tile::splitBits(cells.shape.allBits()))
    if (cells.lanes(bit) == lanes && cells.bytes(bit) == bytes && !cells.strips(bit))
      return bit;
  return 0;
}

static bool keepsWarpsInQuarters(const CellLayout &cells, const tile::Layout &layout) {
  auto quarterOf = [&](unsigned bit) {
    return cells.isInEachQuarter ? 0 : bitThatMoves(cells, quarterLanes << bit, 0);
  };
  return layout.warps().take_front(2) == ArrayRef<Bits>{quarterOf(0), quarterOf(1)};
}

std::optional<CellTransfer> CellTransfer::plan(const CellLayout &cells,
                                               const tile::Layout &layout) {
  // ptxas wants each instruction's registers side by side, which it finds harder for more.
  constexpr unsigned mostWordBits = 5;
  auto bitOf = [&](Fragment::Step step) {
    return bitThatMoves(cells, step[0], step[1] * cellBytes);
  };
  const CellPattern *pattern = llvm::find_if(cellPatterns(), [&](const CellPattern &one) {
    return llvm::equal(layout.lanes(), llvm::map_range(one.cells.lanes, bitOf));
  });
  if (pattern == cellPatterns().end() || !keepsWarpsInQuarters(cells, layout))
    return std::nullopt;
  SmallVector<Bits> elements;
  for (Bits byte = cells.elementBytes; byte < cellBytes; byte *= 2)
    elements.push_back(bitThatMoves(cells, 0, byte));
  size_t inWord = elements.size();
  llvm::append_range(elements, llvm::map_range(pattern->cells.elements, bitOf));
  if (LinearMap(elements).reach() & ~layout.registerBits())
    return std::nullopt;
  for (int64_t columns = pattern->columns; elements.size() < inWord + mostWordBits; columns *= 2) {
    Bits repeats = bitOf({0, columns}) & layout.registerBits() & cells.shape.evenBits();
    if (!repeats)
      break;
    elements.push_back(repeats);
  }
  return CellTransfer{pattern->name, LinearMap(elements)};
}

} // namespace mlir::blackwell
