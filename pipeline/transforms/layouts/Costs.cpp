#include "pipeline/transforms/layouts/Costs.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/Conversion.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <bit>

namespace mlir::tile {

/// Besides, each byte that goes to another thread or to memory costs 1.
constexpr Cost instructionCost = 4, barrierCost = 32 * instructionCost;

/// How often a block runs. A branch counts as taken, since most guard a rare end.
static int64_t runsOf(Block *block) {
  constexpr int64_t unknownTrips = 16, mostRuns = 1 << 20;
  int64_t runs = 1;
  for (Operation *op = block->getParentOp(); op; op = op->getParentOp()) {
    if (!isa<scf::ForOp, scf::WhileOp>(op))
      continue;
    std::optional<APInt> trips = cast<LoopLikeOpInterface>(op).getStaticTripCount();
    runs *= trips ? std::max<int64_t>(1, int64_t(trips->getLimitedValue(mostRuns))) : unknownTrips;
    runs = std::min(runs, mostRuns);
  }
  return runs;
}

static int64_t registersIn(const Layout &layout) {
  bool hasPadding = layout.shape().elements() <= layout.shape().allBits();
  return hasPadding ? int64_t(layout.registers().size())
                    : int64_t{1} << std::popcount(layout.registerBits());
}

/// That of moving a thread's elements to or from memory, up to `run` at a time.
static Cost moving(int64_t elements, int64_t bytes, int64_t run) {
  run = std::min(run, maxAccessBytes / bytes);
  return llvm::divideCeilSigned(elements, run) * instructionCost + elements * bytes;
}

static Cost shuffling(int64_t bytes) {
  return llvm::divideCeilSigned(bytes, 4) * instructionCost + bytes;
}

/// A row, a column or a single element: cheap to hold and to read more than once.
static bool isThin(const TileShape &shape) {
  return llvm::count_if(shape.getSizes(), [](int64_t size) { return size > 1; }) <= 1;
}

bool crowdsProducts(Operation *op, const Layout &layout) {
  constexpr int64_t manyRegisters = 8;
  return isa<LoadOp>(op) && isThin(layout.shape()) && registersIn(layout) >= manyRegisters &&
         isa<scf::ForOp>(op->getParentOp()) && !op->getParentOp()->hasAttr(attr::independent) &&
         llvm::any_of(llvm::make_pointer_range(*op->getBlock()), startsProduct);
}

bool canWorkIn(Operation *op, const Layout &layout) {
  if (isa<LoadOp, StoreOp>(op))
    return isCoalesced(cast<AccessOpInterface>(op), layout) ||
           layout.shape().elements() <= int64_t{1} << layout.threads().inputBits() ||
           (isa<LoadOp>(op) && isThin(layout.shape()) && layout.threads().ignored());
  if (isa<MmaOp>(op)) {
    BlockShape block = blockAt(op);
    return llvm::any_of(std::array{false, true}, [&](bool byRows) {
      return accumulatorLayout(*instructionOf(op, *targetOf(op)), layout.shape(), block, byRows) ==
             layout;
    });
  }
  return isa<ReduceOp, StoreSharedOp>(op) ||
         !(leadingOperand(op) || isa<MmaAsyncOp, FixedLayoutOpInterface, AtomicOp, PinOp>(op));
}

bool isSplat(Value tile) {
  auto broadcast = tile.getDefiningOp<vector::BroadcastOp>();
  SplatElementsAttr splat;
  return broadcast ? !isTile(broadcast.getSource()) : matchPattern(tile, m_Constant(&splat));
}

static Cost reducing(ReduceOp op, const Layout &layout, const Chip &chip) {
  int64_t bytes = storageBytes(op.getType()),
          results = registersIn(reducedLayout(op, layout, chip));
  int combined = std::popcount(combinedThreads(op, layout));
  int distant = std::popcount(distantThreads(op, layout, chip));
  return registersIn(layout) * instructionCost +
         results * (combined - distant) * (shuffling(bytes) + instructionCost) +
         (distant ? 2 * barrierCost + moving(results * (1 + 2 * distant), bytes, 1) : 0);
}

/// Whether `op` only helps to unpack floats of 4 bits for a product, which takes them packed.
static bool isUndoneByPacking(Operation *op, unsigned depth = 0) {
  using namespace arith;
  constexpr unsigned mostDepth = 8;
  if (auto product = dyn_cast<MmaOp>(op))
    return depth && bitWidthOf(product.getA().getType()) == 4;
  return depth < mostDepth &&
         (isa<ShRUIOp, TruncIOp, MulIOp, BitcastOp>(op) || sourceIndexOf(op)) &&
         llvm::all_of(
             op->getUsers(), [&](Operation *user) { return isUndoneByPacking(user, depth + 1); });
}

static Cost workingOnce(Operation *op, const Layout &layout, const Chip &chip) {
  if (auto reduction = dyn_cast<ReduceOp>(op))
    return reducing(reduction, layout, chip);
  Value tile = leadingOperand(op) ? leadingOperand(op) : op->getResult(0);
  if (sourceIndexOf(op) || isUndoneByPacking(op) || (!leadingOperand(op) && isSplat(tile)))
    return 0;
  int64_t registers = registersIn(layout), bytes = storageBytes(tile.getType());
  if (crowdsProducts(op, layout))
    return 2 * moving(registers, bytes, 1);
  if (auto access = dyn_cast<AccessOpInterface>(op)) {
    std::optional<unsigned> dim = contiguousDim(access);
    return moving(registers, storageBytes(access.getTileType()),
                  dim ? std::min(alignedRun(access), layout.run(*dim)) : 1);
  }
  // Matrix loads, and swizzles, make reads of shared memory wide in all the common layouts.
  if (isa<LoadSharedOp>(op))
    return moving(registers, bytes, maxAccessBytes);
  if (unsigned rank = layout.shape().rank(); rank && isa<StoreSharedOp>(op))
    return moving(registers, bytes,
                  layout.run(op->getOperand(1).getDefiningOp<TransposedOp>() ? 0 : rank - 1));
  return registers * instructionCost;
}

Cost Costs::work(Operation *op, const Layout &layout) const {
  return runsOf(op->getBlock()) * workingOnce(op, layout, target.chip);
}

Cost Costs::converting(Value tile, const Layout &from, const Layout &to) const {
  int64_t runs = runsOf(tile.getParentBlock()), bytes = storageBytes(tile.getType());
  // A predicate must become a number to travel, and a predicate again.
  Cost recoding = getElementTypeOrSelf(tile).isInteger(1)
                      ? (registersIn(from) + registersIn(to)) * instructionCost
                      : 0;
  if (std::optional<Exchange> plan = planExchange(from, to, target.chip.hasShuffle)) {
    int64_t fetches = plan->fetches;
    return runs * ((plan->shuffles ? fetches * shuffling(bytes) + recoding : 0) +
                   (fetches - registersIn(to)) * instructionCost);
  }
  int64_t run = int64_t{1} << std::popcount(from.registerBits() & to.registerBits());
  return runs * (moving(registersIn(from), bytes, run) + moving(registersIn(to), bytes, run) +
                 recoding + 2 * barrierCost);
}

bool isRepeatable(Value tile, const Layout &layout, const Preferences &preferences) {
  Operation *op = tile.getDefiningOp();
  // A second copy of a whole tile that comes from global memory would have to read it again.
  return op && op->getNumResults() == 1 && !op->getNumRegions() && !leadingOperand(op) &&
         !isa<MmaOp, ScanOp>(op) && (!preferences.of(tile) || isThin(layout.shape())) &&
         canWorkIn(op, layout);
}

std::optional<Costs::Bridge> Costs::recomputing(Value tile, const Layout &layout, Cost most) const {
  constexpr size_t mostOps = 128;
  if (!isRepeatable(tile, layout, preferences))
    return std::nullopt;
  Bridge again{.recomputes = true};
  SmallVector<std::pair<Value, Layout>> needs{{tile, layout}};
  for (size_t next = 0; next < needs.size(); ++next) {
    auto [value, wanted] = needs[next];
    Layout made = assignment.made(*assignment.makerOf(value));
    if (next && made == wanted)
      continue;
    if (isRepeatable(value, wanted, preferences)) {
      again.cost += work(value.getDefiningOp(), wanted);
      for (OpOperand &operand : value.getDefiningOp()->getOpOperands()) {
        if (!isTile(operand.get()) || isSplat(operand.get()))
          continue;
        std::pair need(operand.get(), requiredLayout(operand, wanted, target));
        if (!llvm::is_contained(needs, need))
          needs.push_back(std::move(need));
      }
    } else {
      again.cost += converting(value, made, wanted);
      again.converts = true;
    }
    if (again.cost + again.converts > most || next >= mostOps)
      return std::nullopt;
  }
  return again;
}

Costs::Bridge Costs::bridge(Value tile, const Layout &from, const Layout &to) const {
  if (from == to)
    return {};
  Cost conversion = converting(tile, from, to);
  return recomputing(tile, to, conversion).value_or(Bridge{.cost = conversion, .converts = true});
}

} // namespace mlir::tile
