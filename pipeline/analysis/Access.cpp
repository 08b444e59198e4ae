#include "pipeline/analysis/Access.h"

#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include "pipeline/analysis/Affine.h"
#include <bit>

namespace mlir::tile {
namespace {
/// The smallest piece of memory that a chip fetches.
constexpr unsigned sectorBytes = 32;

class ZeroBits {
public:
  static constexpr unsigned all = 32;

  unsigned of(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    unsigned bits = std::min(all, isa<OpResult>(value) ? ofResult(cast<OpResult>(value))
                                                       : ofArgument(cast<BlockArgument>(value)));
    return known[value] = bits;
  }

private:
  /// `distribute` asks while it is building loops and branches.
  static bool isFilled(Operation *op) {
    return llvm::all_of(op->getRegions(), [](Region &one) {
      return !one.empty() && one.front().mightHaveTerminator();
    });
  }

  unsigned least(Value x, Value y) { return std::min(of(x), of(y)); }

  unsigned ofResult(OpResult result) {
    using namespace arith;
    Operation *op = result.getOwner();
    unsigned number = result.getResultNumber();
    if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
      return constant.isZero() ? all : constant.countr_zero();
    return llvm::TypeSwitch<Operation *, unsigned>(op)
        .Case<AddIOp, SubIOp, OrIOp, XOrIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp, RemSIOp, RemUIOp>(
            [&](auto op) { return least(op.getLhs(), op.getRhs()); })
        .Case([&](SelectOp op) { return least(op.getTrueValue(), op.getFalseValue()); })
        .Case([&](scf::IfOp op) {
          return !isFilled(op)
                     ? 0
                     : least(op.thenYield().getOperand(number), op.elseYield().getOperand(number));
        })
        .Case([&](scf::ForOp op) { return of(op.getRegionIterArg(number)); })
        .Case([&](MulIOp op) { return of(op.getLhs()) + of(op.getRhs()); })
        .Case([&](AndIOp op) { return std::max(of(op.getLhs()), of(op.getRhs())); })
        .Case([&](ShLIOp op) {
          return of(op.getLhs()) + unsigned(std::clamp<int64_t>(
                                       getConstantIntValue(op.getRhs()).value_or(0), 0, all));
        })
        .Case<DivSIOp, DivUIOp, FloorDivSIOp>([&](auto op) {
          uint64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
          unsigned bits = of(op.getLhs()), lost = std::countr_zero(divisor);
          return std::has_single_bit(divisor) && bits > lost ? bits - lost : 0;
        })
        .Case<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp>(
            [&](auto op) { return of(op.getIn()); })
        .Case([](StrideOp op) {
          MemRefType type = op.getArgument().getType();
          bool innermost = int64_t(op.getDim()) == type.getRank() - 1;
          return innermost ? 0 : llvm::Log2_32(alignmentOf(op.getArgument()) / storageBytes(type));
        })
        .Default(0U);
  }

  unsigned ofArgument(BlockArgument argument) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (!loop || !isFilled(loop))
      return 0;
    if (argument == loop.getInductionVar())
      return least(loop.getLowerBound(), loop.getStep());
    // Suppose that the start's zeros last, and lower the guess until an iteration keeps it.
    for (unsigned guess = of(loop.getTiedLoopInit(argument)->get());;) {
      ZeroBits trial = *this;
      trial.known[argument] = guess;
      unsigned kept = trial.of(loop.getTiedLoopYieldedValue(argument)->get());
      if (kept >= guess)
        return guess;
      guess = kept;
    }
  }

  DenseMap<Value, unsigned> known;
};
} // namespace

unsigned knownZeroBits(Value integer) { return ZeroBits().of(integer); }

/// How many elements that follow one another in the tile have offsets that do.
static unsigned runOfOffsets(AccessOpInterface access) {
  TileShape shape = access.getTileType().getShape();
  AffineAnalysis analysis;
  Affine offsets = analysis.of(access.getOffsets());
  if (!shape.rank() || access.getDims().back() >= 0 ||
      llvm::any_of(analysis.narrow, [](Value x) { return storageBytes(x.getType()) < 4; }))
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

unsigned alignedRun(AccessOpInterface access) {
  std::optional<unsigned> leading = contiguousDim(access);
  if (!leading || isa<AtomicOp>(access))
    return 1;
  ViewOp view = viewOf(access);
  unsigned promised = std::max(1U, std::min(maxAccessBytes, alignmentOf(view.getArgument())) /
                                       storageBytes(view.getType()));
  if (access.getOffsets())
    return access->hasAttr(attr::near) ? unsigned(access.getTileType().getShape().back())
                                       : std::min(runOfOffsets(access), promised);
  TileShape shape = access.getTileType().getShape();
  ZeroBits zeros;
  unsigned bits = std::min(zeros.of(view.getOffset()), shape.bits(*leading));
  for (auto [index, stride] : llvm::zip(access.getIndices(), view.getStrides()))
    bits = std::min(bits, zeros.of(index) + zeros.of(stride));
  for (auto [dim, along] : llvm::enumerate(access.getDims()))
    if (along >= 0 && dim != *leading && shape.size(dim) > 1)
      bits = std::min(bits, zeros.of(view.getStrides()[along]));
  return std::min(1U << bits, promised);
}

Obstacle whyNarrow(AccessOpInterface access) {
  unsigned wanted = maxAccessBytes / storageBytes(access.getTileType());
  Value argument = viewOf(access).getArgument();
  std::optional<unsigned> dim = contiguousDim(access);
  if (alignedRun(access) == wanted)
    return std::nullopt;
  if (!dim && access.getOffsets())
    return obstacle(RemarkId::ScatteredIndices, "make the indices a vector.step plus a broadcast");
  if (!dim)
    return obstacle(RemarkId::NoUnitStride,
                    "give %" + argumentName(argument) +
                        " a stride of 1, in its type, along a dimension of the tile");
  if (alignmentOf(argument) < maxAccessBytes)
    return obstacle(RemarkId::UnalignedMemref, "add tile.align = 16 to %" + argumentName(argument));
  return obstacle(
      RemarkId::UnalignedIndex,
      "make the tile's width, and the index where its rows start, visibly multiples of " +
          Twine(wanted));
}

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

Obstacle whyNotAsync(AccessOpInterface access, Engine engine) {
  constexpr unsigned minThreadCopyBytes = 4;
  constexpr int64_t maxTensorRank = 5;
  VectorType tile = access.getTileType();
  unsigned bytes = storageBytes(tile), runBytes = alignedRun(access) * bytes;
  if (spaceOf(viewOf(access).getArgument()) != Space::Global)
    return obstacle(RemarkId::NotGlobal, "only global memory is copied asynchronously");
  if (access.getMask() || access.getOffsets())
    return obstacle(RemarkId::MaskedCopy,
                    "use a transfer with no mask, or with one from vector.create_mask");
  if (!contiguousDim(access) ||
      runBytes < (engine == Engine::Threads ? minThreadCopyBytes : maxAccessBytes))
    return whyNarrow(access);
  if (contiguousDim(access) != unsigned(tile.getRank() - 1))
    return obstacle(RemarkId::ColumnMajorTile, "make the tile's last dimension the contiguous one");
  if (engine == Engine::Threads)
    return std::nullopt;

  // The tensor engine copies swizzled boxes, by a descriptor that the launcher encodes.
  ViewOp view = viewOf(access);
  int64_t rank = view.getType().getRank();
  auto isAligned = [&](Value elements) {
    return uint64_t{bytes} << knownZeroBits(elements) >= maxAccessBytes;
  };
  if (tile.getRank() != 2 || access.getDims()[0] < 0 || !widestSwizzle(tile.getShape(), bytes))
    return obstacle(RemarkId::TmaTileShape,
                    "use a matrix with a multiple of 8 rows, each a multiple of 32 bytes");
  if (rank > maxTensorRank || access.getDims()[1] != rank - 1 || !isAligned(view.getOffset()) ||
      !llvm::all_of(view.getStrides().drop_back(), isAligned))
    return obstacle(
        RemarkId::TmaMemrefShape,
        "use a memref of up to 5 dimensions, whose rows all start at multiples of 16 bytes");
  if (!llvm::all_of(view->getOperands().drop_front(), isKnownAtLaunch))
    return obstacle(
        RemarkId::VaryingView,
        "index the whole memref, and not a view or a mask that differs between iterations");
  return std::nullopt;
}

bool mayOverlap(Value first, Value second) {
  auto isAlone = [](Value argument) {
    auto kernel = cast<func::FuncOp>(argument.getParentBlock()->getParentOp());
    return bool(kernel.getArgAttr(cast<BlockArgument>(argument).getArgNumber(), "llvm.noalias"));
  };
  // A vendor's descriptor may cover anything.
  if (spaceOf(first) != Space::Global || spaceOf(second) != Space::Global)
    return first == second || spaceOf(first) == Space::Foreign || spaceOf(second) == Space::Foreign;
  return first == second || !(isAlone(first) || isAlone(second));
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
