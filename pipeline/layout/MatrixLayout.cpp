#include "pipeline/layout/MatrixLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/ScopedPrinter.h"

#include <bit>

namespace mlir::tile {

static LinearMap toIndices(ArrayRef<Fragment::Step> steps, const TileShape &shape) {
  auto along = [&](unsigned dim, int64_t step) { return shape.along(dim, step) & shape.mask(dim); };
  SmallVector<Bits> images;
  for (auto [row, column] : steps)
    images.push_back(along(shape.rank() - 2, row) | along(shape.rank() - 1, column));
  return LinearMap(images);
}

LinearMap Fragment::elementMap(const TileShape &shape) const { return toIndices(elements, shape); }
LinearMap Fragment::laneMap(const TileShape &shape) const { return toIndices(lanes, shape); }

Fragment Fragment::transposed() const {
  Fragment result = *this;
  for (Step &step : llvm::concat<Step>(result.elements, result.lanes))
    std::swap(step[0], step[1]);
  return result;
}

MatrixInstruction MatrixInstruction::swapped() const {
  MatrixInstruction other = *this;
  std::swap(other.m, other.n);
  other.a = b.transposed(), other.b = a.transposed(), other.c = c.transposed();
  other.aScales = bScales.transposed(), other.bScales = aScales.transposed();
  other.isSwapped = !isSwapped;
  return other;
}

bool MatrixInstruction::takes(VectorType lhs, VectorType rhs, VectorType acc, int64_t depth,
                              bool areTf32) const {
  if (lhs.getElementType() != rhs.getElementType() || depth % k)
    return false;
  if (issuer == Issuer::Thread)
    return lhs.getElementType() == acc.getElementType();
  return llvm::to_string(lhs.getElementType()) ==
             (areTf32 && operandType == "tf32" ? "f32" : operandType) &&
         llvm::to_string(acc.getElementType()) == accumulatorType;
}

const MatrixInstruction &multiplyAdd() {
  static const MatrixInstruction instruction{"fma", Issuer::Thread, "", "", 1, 1, 1, {}, {}, {}};
  return instruction;
}

namespace {
/// Hands out a result's index bits to threads.
struct Dealer {
  Dealer(const TileShape &shape, Bits free)
      : free(free), rows(shape.mask(shape.rank() - 2)), columns(shape.mask(shape.rank() - 1)) {}

  /// Gives the next thread bit the lowest free bit of the first of `parts` that has one.
  bool deal(std::initializer_list<Bits> parts) {
    for (Bits part : parts)
      if (Bits bits = free & part)
        return give(bits & -bits), true;
    return give(0), false;
  }
  /// Halves the longer side of what a thread holds: a square needs the fewest operands.
  void dealSquarely() {
    bool tall = std::popcount(rows & ~taken) > std::popcount(columns & ~taken);
    deal({~(rows | columns), tall ? rows : columns, rows | columns});
  }
  void give(Bits bit) { threads.push_back(bit), free &= ~bit, taken |= bit; }

  Bits free, rows, columns;
  Bits taken = 0;
  SmallVector<Bits> threads;
};
} // namespace

static Layout multiplyAddLayout(const TileShape &shape, BlockShape block) {
  // Up to four columns stay together, so that one access reads the right operand for all of them.
  int spareBits = int(shape.indexBits()) - int(block.threadBits());
  Bits run = ((Bits{1} << std::clamp(spareBits, 0, 2)) - 1) & shape.mask(shape.rank() - 1);
  Dealer dealer(shape, shape.evenBits() & ~run);
  while (dealer.threads.size() < block.threadBits()) {
    if (!dealer.free)
      dealer.free = shape.allBits() & ~run & ~dealer.taken;
    dealer.dealSquarely();
  }
  // Neighbouring lanes take neighbouring columns.
  llvm::sort(dealer.threads, [](Bits x, Bits y) { return x - 1 < y - 1; });
  return {shape, LinearMap(dealer.threads), block.laneBits};
}

std::optional<Layout> accumulatorLayout(const MatrixInstruction &instruction,
                                        const TileShape &shape, BlockShape block, bool byRows) {
  bool byGroups = instruction.issuer == Issuer::Warpgroup;
  if (byGroups && instruction.isSwapped) {
    std::optional<Layout> turned =
        accumulatorLayout(instruction.swapped(), shape.transposed(), block, byRows);
    return turned ? std::optional(turned->transposed()) : std::nullopt;
  }
  if (block.missingWarps) {
    auto build = [&](const TileShape &part, BlockShape even) -> std::optional<Layout> {
      int64_t columns = part.getSizes().back();
      if (byGroups && columns < std::min<int64_t>(warpgroupPanel, shape.getSizes().back()))
        return std::nullopt;
      // The bits that number the parts must lie outside a fragment.
      for (auto [dim, least] : {std::pair(2, instruction.m), {1, instruction.n}})
        if (part.getSizes().end()[-dim] < std::min(least, shape.getSizes().end()[-dim]))
          return std::nullopt;
      return accumulatorLayout(instruction, part, even, byRows);
    };
    return Layout::forAnyWarps(shape, block, /*mayCopy=*/!byGroups, build);
  }
  if (instruction.issuer == Issuer::Thread)
    return multiplyAddLayout(shape, block);
  unsigned row = shape.rank() - 2, column = shape.rank() - 1;
  // A warpgroup reads its operands from memory, where nothing repeats.
  auto covers = [&](int64_t own, int64_t size) {
    return size % own == 0 || (size < own && !byGroups);
  };
  if (!covers(instruction.m, shape.size(row)) || !covers(instruction.n, shape.size(column)))
    return std::nullopt;

  LinearMap lanes = instruction.c.laneMap(shape);
  Bits inside = lanes.reach() | instruction.c.elementMap(shape).reach();
  Dealer dealer(shape, shape.evenBits() & ~inside);
  dealer.threads = llvm::to_vector(lanes.getImages());
  if (!byGroups) {
    while (dealer.threads.size() < block.threadBits())
      byRows ? void(dealer.deal({~dealer.columns, dealer.columns})) : dealer.dealSquarely();
    return Layout(shape, LinearMap(dealer.threads), block.laneBits);
  }

  if (block.warpBits < warpgroupBits || shape.size(row) % instruction.groupRows)
    return std::nullopt;
  for (unsigned bit = 0; bit < warpgroupBits; ++bit)
    dealer.give(shape.along(row, instruction.groupRows >> (warpgroupBits - bit)));
  // Warpgroups that share rows each take a run of columns: whole panels of the right operand.
  while (dealer.threads.size() < block.threadBits()) {
    Bits widest = std::bit_floor(dealer.free & dealer.columns);
    if (!dealer.deal({dealer.rows, widest >= warpgroupPanel ? widest : 0}))
      return std::nullopt;
  }
  return Layout(shape, LinearMap(dealer.threads), block.laneBits);
}

double redundancyOf(const MatrixInstruction &instruction, const TileShape &shape, unsigned warps) {
  int64_t rows = shape.getSizes().end()[-2], columns = shape.getSizes().back();
  int64_t fragments = shape.elements() / (rows * columns) *
                      llvm::divideCeilSigned(rows, instruction.m) *
                      llvm::divideCeilSigned(columns, instruction.n);
  return double(std::max<int64_t>(fragments, warps) * instruction.m * instruction.n) /
         double(shape.elements());
}

LinearMap operandMap(Side side, const TileShape &result, const TileShape &operand) {
  SmallVector<int64_t> dims = llvm::to_vector(llvm::seq<int64_t>(result.rank()));
  dims[result.rank() - (side == Side::Left ? 1 : 2)] = -1;
  return result.mapTo(operand, dims);
}

static Layout inFragments(const Fragment &fragment, Side side, const TileShape &shape,
                          const Layout &accumulator) {
  Layout projected = accumulator.mapped(operandMap(side, accumulator.shape(), shape), shape);
  if (fragment.lanes.empty())
    return projected;
  SmallVector<Bits> threads = llvm::to_vector(fragment.laneMap(shape).getImages());
  llvm::append_range(threads, projected.warps());
  return {shape, LinearMap(threads), unsigned(fragment.lanes.size())};
}

Layout operandLayout(const MatrixInstruction &instruction, Side side, const TileShape &shape,
                     const Layout &accumulator) {
  return inFragments(side == Side::Left ? instruction.a : instruction.b, side, shape, accumulator);
}

Layout scaleLayout(const MatrixInstruction &instruction, Side side, const TileShape &shape,
                   const Layout &accumulator) {
  return inFragments(side == Side::Left ? instruction.aScales : instruction.bScales, side, shape,
                     accumulator);
}

} // namespace mlir::tile
