#include "pipeline/analysis/Access.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
namespace {
/// The smallest piece of memory that a chip fetches.
constexpr unsigned sectorBytes = 32;

/// How wide an access may be, and the first check that keeps it under 16 bytes.
struct Width {
  /// Narrows the run to 2^`bits` elements, if it is longer.
  void limit(unsigned bits, RemarkId id, const Twine &why) {
    unsigned most = 1U << std::min(bits, 31U);
    if (most < run && !cause)
      cause = obstacle(id, why);
    run = std::min(run, most);
  }

  unsigned run;
  Obstacle cause = {};
};
} // namespace

unsigned knownZeroBits(Value integer) { return IntegerAnalysis().zeroBits(integer); }

/// How many elements that follow one another in the tile have offsets that do.
static unsigned runOfOffsets(AccessOpInterface access) {
  TileShape shape = access.getTileType().getShape();
  IntegerAnalysis analysis;
  Affine offsets = analysis.affine(access.getOffsets());
  if (!shape.rank() || access.getDims().back() >= 0 ||
      llvm::any_of(analysis.narrowValues(), [](Value x) { return storageBytes(x.getType()) < 4; }))
    return 1;
  unsigned run = 1;
  while (run & shape.mask(shape.rank() - 1) & ~offsets.unknown.value_or(0) &&
         offsets.weight(run) == run)
    run *= 2;
  return run;
}

std::optional<unsigned> contiguousDim(AccessOpInterface access) {
  if (access.getOffsets())
    return runOfOffsets(access) > 1 ? std::optional<unsigned>(access.getDims().size() - 1)
                                    : std::nullopt;
  for (auto [dim, along] : llvm::enumerate(access.getDims()))
    if (along >= 0 && access.getTileType().getDimSize(dim) > 1 &&
        matchPattern(viewOf(access).getStrides()[along], m_One()))
      return dim;
  return std::nullopt;
}

static bool mayBeWide(AtomicOp op) {
  return op.getKind() == arith::AtomicRMWKind::addf &&
         isa<Float32Type, Float16Type, BFloat16Type>(op.getType().getElementType()) &&
         op->use_empty() && !op.getOffsets() && !isThreadKernel(op) &&
         spaceOf(viewOf(op).getArgument()) == Space::Global && targetOf(op)->chip.hasWideAtomics;
}

static Width widthOf(AccessOpInterface access, bool startsAtZero = false) {
  using enum RemarkId;
  ViewOp view = viewOf(access);
  unsigned bytes = storageBytes(view.getType()), wanted = maxAccessBytes / bytes;
  TileShape shape = access.getTileType().getShape();
  // Nothing would make these wider.
  if ((isa<AtomicOp>(access) && !mayBeWide(cast<AtomicOp>(*access))) || shape.elements() == 1)
    return {1};

  std::string name = "%" + argumentName(view.getArgument());
  std::string multiple = "a multiple of " + std::to_string(wanted);
  constexpr StringLiteral countUp =
      "make the indices along the last dimension a vector.step plus a broadcast";
  std::optional<unsigned> leading = contiguousDim(access);
  if (!leading && access.getOffsets())
    return {1, obstacle(ScatteredIndices, countUp)};
  if (!leading)
    return {1, obstacle(NoUnitStride, "give " + name +
                                          " a stride of 1, in its type, along a dimension of the "
                                          "tile")};
  if (access.getOffsets() && access->hasAttr(attr::near))
    return {unsigned(shape.getSizes().back())};

  Width width{wanted};
  // A run may reach into padding, but then loads and stores move single elements.
  if (shape.size(*leading) % wanted)
    width.cause = obstacle(TileWidth, "the tile is " + Twine(shape.size(*leading)) +
                                          " elements wide; make that " + multiple);
  width.run = std::min(wanted, 1U << shape.bits(*leading));

  IntegerAnalysis integers;
  std::string alignStrides = "make the stride between the rows of " + name + " visibly " + multiple;
  auto limitByStrides = [&](bool constant) {
    for (auto [dim, along] : llvm::enumerate(access.getDims()))
      if (along >= 0 && dim != *leading && shape.size(dim) > 1 &&
          matchPattern(view.getStrides()[along], m_Constant()) == constant)
        width.limit(integers.zeroBits(view.getStrides()[along]), UnalignedStride, alignStrides);
    for (auto [along, index, stride] : llvm::enumerate(access.getIndices(), view.getStrides()))
      if (constant && int64_t(along) != access.getDims()[*leading] &&
          matchPattern(stride, m_Constant()) && !matchPattern(stride, m_One()))
        width.limit(integers.zeroBits(index) + integers.zeroBits(stride), UnalignedStride,
                    alignStrides);
  };
  // No promise about the memref can mend a constant stride, but one does align the others.
  if (!access.getOffsets())
    limitByStrides(/*constant=*/true);
  bool isArgument = spaceOf(view.getArgument()) == Space::Global;
  width.limit(llvm::Log2_32(std::max(1U, alignmentOf(view.getArgument()) / bytes)), UnalignedMemref,
              (isArgument ? "add tile.align = 16 to " : "add alignment = 16 to ") + name);
  if (access.getOffsets()) {
    width.limit(llvm::Log2_32(runOfOffsets(access)), ScatteredIndices, countUp);
    return width;
  }
  limitByStrides(/*constant=*/false);
  unsigned start = integers.zeroBits(view.getOffset());
  for (auto [along, index, stride] : llvm::enumerate(access.getIndices(), view.getStrides()))
    if (!startsAtZero || int64_t(along) != access.getDims().back())
      start = std::min(start, integers.zeroBits(index) + integers.zeroBits(stride));
  width.limit(start, UnalignedIndex, "make the index where the tile starts visibly " + multiple);
  return width;
}

unsigned alignedRun(AccessOpInterface access) { return widthOf(access).run; }

unsigned longestRun(AccessOpInterface access) { return widthOf(access, /*startsAtZero=*/true).run; }

bool isOnStencilBorder(Operation *op) {
  auto version = op->getParentOfType<scf::IfOp>();
  return version && version.getElseRegion().isAncestor(op->getParentRegion()) &&
         isOn(scheduleOrEmpty(op).getStencil());
}

bool runsAreAligned(AccessOpInterface access, unsigned run) {
  IntegerAnalysis integers;
  auto isMultiple = [&](Value x) { return uint64_t{1} << integers.zeroBits(x) >= run; };
  ViewOp view = viewOf(access);
  for (auto [index, stride] : llvm::zip(access.getIndices(), view.getStrides()))
    if (integers.zeroBits(index) + integers.zeroBits(stride) < llvm::Log2_32(run))
      return false;
  if (!isMultiple(view.getOffset()) || llvm::any_of(access.getDims(), [&](int64_t dim) {
        return dim >= 0 && !isMultiple(view.getStrides()[dim]);
      }))
    return false;
  // Each addend is a multiple everywhere, or counts along the runs from one.
  llvm::SetVector<Value> addends;
  addends.insert(access.getOffsets());
  for (size_t next = 0; next < addends.size(); ++next) {
    Value addend = addends[next];
    if (Operation *op = addend.getDefiningOp();
        isa_and_present<arith::AddIOp>(op) ||
        (isa_and_present<vector::ShapeCastOp>(op) && sourceIndexOf(op))) {
      addends.insert_range(op->getOperands());
      continue;
    }
    Affine form = integers.affine(addend);
    bool counts = !form.unknown && form.terms.empty() && form.constant % run == 0 &&
                  llvm::all_of(form.weights, [&](auto entry) {
                    return entry.first < run || entry.second % run == 0;
                  });
    if (!counts && !isMultiple(addend))
      return false;
  }
  return true;
}

Obstacle whyNarrow(AccessOpInterface access) { return widthOf(access).cause; }

/// The dimension along which neighbours are most likely to be close in memory.
static unsigned leadingDim(AccessOpInterface access) {
  ArrayRef<int64_t> sizes = access.getTileType().getShape();
  unsigned last = sizes.empty() ? 0 : sizes.size() - 1;
  while (last && sizes[last] == 1)
    --last;
  return contiguousDim(access).value_or(last);
}

Layout coalescedLayout(AccessOpInterface access, BlockShape block, unsigned run) {
  TileShape shape = access.getTileType().getShape();
  unsigned dim = leadingDim(access);
  return Layout::coalesced(shape, block, dim,
                           shape.rank() ? std::min(run, 1U << shape.bits(dim)) : 1);
}

bool isCoalesced(AccessOpInterface access, const Layout &layout) {
  const TileShape &shape = layout.shape();
  if (!shape.rank())
    return true;
  unsigned dim = leadingDim(access), bytes = storageBytes(access.getTileType());
  unsigned run = layout.run(dim), stretch = run;
  while (stretch < shape.size(dim) && llvm::is_contained(layout.lanes(), shape.along(dim, stretch)))
    stretch *= 2;
  // A thread may take its run in a few accesses, as long as the cache still holds the rest.
  return run <= 4 * alignedRun(access) &&
         stretch * bytes >= std::min<int64_t>(sectorBytes, shape.size(dim) * bytes);
}

std::optional<int64_t> uncroppedDim(ViewOp view, int64_t dim) {
  int64_t own = dim + view.getArgument().getType().getRank() - view.getType().getRank();
  return view.getCropped() && own >= 0 ? std::optional(own) : std::nullopt;
}

/// The tensor engine copies swizzled boxes, by a descriptor that the launcher encodes.
static Obstacle whyNoTensorMap(AccessOpInterface access) {
  using enum RemarkId;
  constexpr int64_t maxTensorRank = 5;
  VectorType tile = access.getTileType();
  unsigned bytes = storageBytes(tile);
  ViewOp view = viewOf(access);
  int64_t rank = view.getType().getRank();
  IntegerAnalysis integers;
  auto isAligned = [&](Value elements) {
    return uint64_t{bytes} << integers.zeroBits(elements) >= maxAccessBytes;
  };
  bool isRow = isTensorRow(tile.getShape(), bytes) && !writesMemory(access);
  if (!isRow &&
      (tile.getRank() != 2 || access.getDims()[0] < 0 || !widestSwizzle(tile.getShape(), bytes)))
    return obstacle(TmaTileShape,
                    "use a matrix with a multiple of 8 rows, each a multiple of 32 bytes");
  if (rank > maxTensorRank)
    return obstacle(TmaMemrefShape, "the memref has " + Twine(rank) +
                                        " dimensions; collapse it to " + Twine(maxTensorRank));
  if (access.getDims().back() != rank - 1 || !isAligned(view.getOffset()) ||
      !llvm::all_of(view.getStrides().drop_back(), isAligned))
    return obstacle(TmaMemrefShape, "use a memref whose rows all start at multiples of 16 bytes");
  // Where a write ends at run time, threads finish the boxes that cross that end.
  auto isMapped = [&](auto size) {
    return isKnownAtLaunch(size.value()) ||
           (writesMemory(access) && uncroppedDim(view, size.index()));
  };
  if (!isKnownAtLaunch(view.getOffset()) || !llvm::all_of(view.getStrides(), isKnownAtLaunch) ||
      !llvm::all_of(llvm::enumerate(view.getSizes()), isMapped))
    return obstacle(VaryingView, "the launcher cannot know this view or mask; use a transfer, and "
                                 "make it end at a size or a scalar argument");
  return std::nullopt;
}

Obstacle whyNotAsync(AccessOpInterface access, Engine engine) {
  using enum RemarkId;
  if (spaceOf(viewOf(access).getArgument()) != Space::Global)
    return obstacle(NotGlobal,
                    "only global memory is copied asynchronously; pass it as an argument");
  bool isByWarps = engine == Engine::Threads && targetOf(access)->chip.threadCopies.areByWarps;
  bool takesOnlyBoxes = engine == Engine::Tensor || isByWarps;
  if (access.getOffsets() && (takesOnlyBoxes || access->hasAttr(attr::near)))
    return obstacle(GatheredCopy, "if these elements form a box, read it with a transfer");
  if (access.getMask() && takesOnlyBoxes)
    return obstacle(MaskedCopy, "use a transfer with no mask, or with one from vector.create_mask");
  VectorType tile = access.getTileType();
  Width width = widthOf(access);
  // A warp's copy has no runs of 8 bytes.
  bool mayBeNarrow =
      engine == Engine::Threads && !(isByWarps && storageBytes(tile) > minThreadCopyBytes);
  unsigned leastBytes = mayBeNarrow ? minThreadCopyBytes : maxAccessBytes;
  if (width.cause && width.run * storageBytes(tile) < leastBytes)
    return width.cause;
  // A run that is gathered, masked or part of a warp's moves as a whole, or element by element.
  if ((access.getOffsets() || access.getMask() || isByWarps) && tile.getRank() &&
      tile.getShape().back() % width.run)
    return obstacle(TileWidth,
                    "make the tile a multiple of " + Twine(width.run) + " elements wide");
  // `normalize` puts the contiguous dimension last, except in a copy that the source wrote itself.
  if (contiguousDim(access) != unsigned(tile.getRank() - 1))
    return obstacle(NoUnitStride, "make the tile's last dimension the contiguous one");
  return engine == Engine::Tensor ? whyNoTensorMap(access) : std::nullopt;
}

SmallVector<Value> placeOf(AccessOpInterface access) {
  SmallVector<Value> place = access.getIndices();
  place.append({access.getMemref(), access.getOffsets(), access.getMask()});
  llvm::erase(place, Value());
  return place;
}

static bool isNoAlias(Value argument) {
  auto kernel = cast<func::FuncOp>(argument.getParentBlock()->getParentOp());
  return bool(kernel.getArgAttr(cast<BlockArgument>(argument).getArgNumber(), "llvm.noalias"));
}

bool isWholeArgument(ViewOp view) {
  MemRefType whole = view.getArgument().getType();
  if (!isa<BlockArgument>(view.getArgument()) || view.getType() != whole ||
      !matchPattern(view.getOffset(), m_Zero()))
    return false;
  auto isOwn = [&]<typename Extent>(Value value, uint64_t dim, int64_t inType) {
    auto op = value.getDefiningOp<Extent>();
    return ShapedType::isStatic(inType) ||
           (op && op.getArgument() == view.getArgument() && op.getDim() == dim);
  };
  SmallVector<int64_t> strides = whole.getStridesAndOffset().first;
  return llvm::all_of(llvm::seq(whole.getRank()), [&](int64_t dim) {
    return isOwn.operator()<SizeOp>(view.getSizes()[dim], dim, whole.getDimSize(dim)) &&
           isOwn.operator()<StrideOp>(view.getStrides()[dim], dim, strides[dim]);
  });
}

bool mayOverlap(Value first, Value second) {
  // A vendor's descriptor may cover anything.
  if (spaceOf(first) != Space::Global || spaceOf(second) != Space::Global)
    return first == second || spaceOf(first) == Space::Foreign || spaceOf(second) == Space::Foreign;
  return first == second || !(isNoAlias(first) || isNoAlias(second));
}

Operation *findOverlappingWrite(Operation *scope, AccessOpInterface access) {
  Operation *found = nullptr;
  scope->walk([&](AccessOpInterface other) {
    if (!found && writesMemory(other) &&
        mayOverlap(viewOf(other).getArgument(), viewOf(access).getArgument()))
      found = other;
  });
  return found;
}

} // namespace mlir::tile
