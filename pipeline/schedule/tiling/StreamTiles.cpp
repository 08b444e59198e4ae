// The tiles of a step that has no product, and so runs at the speed of memory if its accesses are
// long and it reads each element once.
#include "pipeline/ir/Remarks.h"
#include "pipeline/schedule/tiling/TileSizes.h"

namespace mlir::tile::program {

/// Elements in a tile: several wide accesses for each thread of a block, or at least one for a
/// warp.
constexpr int64_t usualElements = 2048, fewestElements = 256;
/// Along each of two axes that are both contiguous somewhere, as in a transpose.
constexpr int64_t squareSide = 64;
/// Along an axis whose size is not known, while another can take the rest.
constexpr int64_t unknownLength = 512;
/// Where a row's length is not known, each of these has a kernel. Padding costs arithmetic.
constexpr int64_t rowLengths[] = {256, 512, 1024, 2048, 3072, 4096, 6144, 8192, 16384};
/// Of a row that a block holds. On an H200 a layer norm of 4096 columns is fastest with 32, and a
/// softmax with 64.
constexpr int64_t elementsPerThread = 32;
/// A deep product has from 2 to some hundred parts.
constexpr int64_t partsPerTile = 8;
constexpr size_t mostTileRank = 3;
/// A window of at most this many taps is walked one tap at a time.
constexpr int64_t mostTaps = 16;

/// Powers of two, and three or five times one, waste no registers.
static int64_t paddedLength(int64_t size) {
  auto power = int64_t(llvm::PowerOf2Ceil(std::max<int64_t>(size, 1)));
  for (int64_t length : {power / 8 * 5, power / 4 * 3})
    if (length >= size && power >= 64)
      return length;
  return power;
}

namespace {
class StreamTiler {
public:
  StreamTiler(Program &program, const Step &step, const Chip &chip)
      : f(program.formulas), step(step), chip(chip), parallel(step.axes) {
    sortAxes();
    findLead(program);
  }

  Tilings run() {
    Tilings choices;
    if (llvm::is_contained(reduced, lead) && !constantOf(lead->size))
      for (int64_t length : rowLengths) {
        if (length > (readsTwice ? mostHeld() : rowLengths[0]))
          break;
        Tiling &tiling =
            choices.aligned.emplace_back(tilingOf(std::min(elements(), warpElements()), length));
        tiling.held = {lead};
        tiling.conditions = {{f.atMost(lead->size, f.index(length)),
                              "a row is longer than this kernel's tiles", step.loc}};
      }
    choices.unaligned = choices.aligned.emplace_back(tilingOf(elements()));
    choices.unaligned.warps = 0;
    if (choices.aligned.size() == 1)
      for (int64_t count : {512, 1024, 2048, 4096, 8192})
        choices.others.push_back(tilingOf(count));
    return choices;
  }

private:
  static bool sumsParts(Expr loop) {
    return loop->operands[0]->kind == Kind::Read && loop->operands[0]->tensor->holdsParts;
  }

  /// Whether a loop sums up partial results, which the rest of the step then uses many times.
  bool sumsPartsAside(Expr loop) const {
    return sumsParts(loop) && !without(step.axes, loop->free).empty();
  }

  void sortAxes() {
    for (Expr loop : step.loops()) {
      if (sumsPartsAside(loop)) {
        aside.push_back(loop->axes()[0]);
        continue;
      }
      sumsPartsOfProduct |= sumsParts(loop) && loop->free.size() == 2;
      if (loop->kind == Kind::Fold)
        explainMiss(loop->loc, "this reduction takes its terms one at a time",
                    {RemarkId::OrderedReduction,
                     "its body is not one known op on the running value; compute "
                     "each term apart from that, and combine them with one op"});
      parallel = without(parallel, loop->axes());
      for (Expr axis : loop->axes())
        if (loop->kind == Kind::Fold ||
            (constantOf(axis->size).value_or(0) <= mostTaps && isWindow(loop, axis) &&
             !llvm::is_contained(step.axes, axis)))
          serial.push_back(axis);
        else if (!llvm::is_contained(reduced, axis))
          reduced.push_back(axis);
      readsTwice |=
          !llvm::all_of(loopsIn(loop->operands), [&](Expr inner) { return sumsPartsAside(inner); });
    }
    reduced = without(reduced, serial);
    readsTwice |= parallel.size() != step.axes.size();
  }

  /// The reads with the most axes move the most bytes, so a tile is longest where they are dense.
  void findLead(Program &program) {
    written = program.contiguousAxisOf(*step.output->home, step.indices);
    size_t rank = 0;
    for (Expr read : step.reads())
      if (Expr axis = program.contiguousAxisOf(*read->tensor->home, read->operands);
          axis && !llvm::is_contained(serial, axis) && !read->dependsOnAny(aside) &&
          (read->free.size() > rank || (read->free.size() == rank && lead == written))) {
        lead = axis;
        rank = read->free.size();
      }
    if (!llvm::is_contained(parallel, written))
      written = parallel.empty() ? nullptr : parallel.back();
    if (!lead || (reduced.empty() && rank < step.axes.size()))
      lead = reduced.empty() || written ? written : reduced.back();
    if (parallel.empty() && !reduced.empty() && !llvm::is_contained(reduced, lead))
      lead = reduced.back();
  }

  /// A block of one warp needs no barrier to reduce its rows.
  int64_t warpElements() const { return elementsPerThread * chip.warpSize; }

  /// The longest row that one block holds with room to spare.
  int64_t mostHeld() const {
    return int64_t(llvm::bit_floor(uint64_t(std::min(chip.registers / 4, chip.sharedBytes / 8))));
  }

  /// Fewer if the step is too small to give each processor two blocks.
  int64_t elements() {
    Expr all = f.product(
        llvm::map_to_vector(without(step.allAxes(), aside), [](Expr axis) { return axis->size; }));
    int64_t each = constantOf(all).value_or(INT64_MAX) / (2 * int64_t{chip.processors});
    return std::clamp<int64_t>(llvm::bit_floor(uint64_t(each)), fewestElements, usualElements);
  }

  /// `rowLength` is for a row whose size is not known.
  Tiling tilingOf(int64_t room, int64_t rowLength = 0) const {
    llvm::SmallDenseMap<Expr, int64_t> lengths;
    auto give = [&](Expr axis, int64_t most) {
      if (!axis || lengths.contains(axis) || most < 2 || lengths.size() == mostTileRank)
        return;
      int64_t length = lengths[axis] =
          std::min(paddedLength(constantOf(axis->size).value_or(most)), most);
      room = std::max<int64_t>(room / int64_t(llvm::PowerOf2Ceil(length)), 1);
    };
    if (llvm::is_contained(reduced, lead)) {
      // A cluster can hold a longer row, which is worth it if the row would be read again.
      int64_t most = mostHeld() * (readsTwice && reduced.size() == 1 ? chip.tileClusterBlocks : 1);
      bool fits = constantOf(lead->size).value_or(INT64_MAX) <= most;
      give(lead, rowLength ? rowLength : fits ? most : std::min(2 * usualElements, mostHeld()));
    } else if (sumsPartsOfProduct) {
      give(reduced.back(), partsPerTile);
      give(lead, room);
    } else if (!reduced.empty() || lead != written) {
      room = std::max(room, squareSide * squareSide / (chip.hasShuffle ? 1 : 4));
      give(lead, squareSide);
      give(reduced.empty() ? written : reduced.back(), room);
    } else if (lead) {
      give(lead,
           constantOf(lead->size) || parallel.size() == 1 ? room : std::min(room, unknownLength));
    }
    for (ArrayRef<Expr> axes : {ArrayRef(reduced), ArrayRef(parallel)})
      for (Expr axis : llvm::reverse(axes))
        give(axis, room);

    Tiling tiling{.allowsVariants = !sumsPartsOfProduct};
    for (Expr axis : step.allAxes())
      if (lengths.contains(axis) && (axis != lead || reduced.empty()))
        tiling.lengths[axis] = lengths[axis];
    for (Expr axis : aside)
      tiling.lengths[axis] = paddedLength(constantOf(axis->size).value());
    if (lengths.contains(lead))
      tiling.lengths[lead] = lengths[lead];
    if (chip.hasShuffle && llvm::is_contained(reduced, lead) &&
        (rowLength || tiling.isWhole(lead)) && lengths[lead] <= mostHeld()) {
      auto elements =
          int64_t(llvm::PowerOf2Ceil(llvm::product_of(llvm::make_second_range(lengths))));
      if (elements >= (rowLength ? warpElements() : usualElements))
        tiling.warps = std::max<int64_t>(elements / elementsPerThread / chip.warpSize, 1);
    }
    return tiling;
  }

  Formulas &f;
  const Step &step;
  const Chip &chip;
  /// Each axis is one of these. A serial one is not tiled, and one aside takes none of the room.
  Exprs parallel, reduced, serial, aside;
  /// The axes that are contiguous in the largest read, and in the output.
  Expr lead = nullptr, written = nullptr;
  bool sumsPartsOfProduct = false;
  bool readsTwice = false; ///< Whether a row that no tile holds is read more than once.
};
} // namespace

Tilings tileStream(Program &program, const Step &step, const Chip &chip) {
  return StreamTiler(program, step, chip).run();
}

} // namespace mlir::tile::program
