// A grid whose body has only scalars would give a whole block to each element. Its points become
// tiles of consecutive iterations instead, which the block's threads share out.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Widener.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// Iterations for each block. Straight code is bound by memory, and wants several wide accesses in
/// flight in each thread. Code with loops, or much of it, wants many blocks and no unrolling.
constexpr int64_t manyIterations = 2048, fewIterations = 64;
constexpr int64_t mostOpsToUnroll = 512;
/// The most that lie along the contiguous axis, while another axis can take the rest. If that other
/// is contiguous in some access too, as in a transpose, the tile is nearly square.
constexpr int64_t longRow = 256, shortRow = 64;

static bool holdsTiles(GridOp grid) {
  auto check = [](Operation *op) {
    bool reads = llvm::any_of(op->getOperands(), isTile) && !isa<vector::ExtractOp>(op);
    return WalkResult(failure(reads || llvm::any_of(op->getResults(), isTile) ||
                              (isa<TileDialect>(op->getDialect()) && !isa<ViewOp, GridOp>(op))));
  };
  return grid.walk(check).wasInterrupted();
}

static Obstacle whySerial(Operation *op) {
  auto serial = [](const Twine &text) { return obstacle(RemarkId::SerialGrid, text); };
  if (isa<scf::ForOp>(op) && !op->getDiscardableAttrDictionary().empty())
    return serial("this loop's hints are for one iteration; remove them");
  // Threads in lockstep could wait for one another for ever.
  if (isa<memref::AtomicRMWOp>(op) && op->getParentOfType<scf::WhileOp>())
    return serial("an atomic in an scf.while may wait for another iteration; use an scf.for");
  if (isa<scf::ExecuteRegionOp>(op))
    return serial("this helper is not inlined; remove its no_inline");
  if (isElementwise(op) ||
      isa<arith::ConstantOp, ViewOp, memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
          vector::ExtractOp, scf::ForOp, scf::WhileOp, scf::IfOp, scf::YieldOp, scf::ConditionOp>(
          op))
    return std::nullopt;
  return serial(op->getName().getStringRef() + " runs once in a block; remove it");
}

/// The grid's axes: first those along which writes are contiguous, then reads, then the others from
/// the last. `contiguous` gets the number of the first two kinds.
static SmallVector<unsigned> axesByContiguity(GridOp grid, Symbols &symbols, size_t &contiguous) {
  llvm::SmallSetVector<unsigned, 4> axes;
  auto visit = [&](auto access) {
    auto view = access.getMemref().template getDefiningOp<ViewOp>();
    Polynomial address = symbols.of(view.getOffset());
    for (auto [index, stride] : llvm::zip(access.getIndices(), view.getStrides()))
      address = address + symbols.of(index) * symbols.of(stride);
    address = symbols.withoutFacts(address);
    for (BlockArgument point : grid.getBody()->getArguments())
      if (llvm::is_contained(address.terms(), Polynomial::of(point)))
        axes.insert(point.getArgNumber());
  };
  grid.walk([&](memref::StoreOp op) { visit(op); });
  grid.walk([&](memref::LoadOp op) { visit(op); });
  contiguous = axes.size();
  axes.insert_range(llvm::reverse(llvm::seq<unsigned>(grid.getCounts().size())));
  return SmallVector<unsigned>(axes.getArrayRef());
}

/// The axes that the tile spans, each with its length. The most contiguous comes last.
static SmallVector<std::pair<unsigned, int64_t>> chooseTile(GridOp grid) {
  int64_t ops = 0;
  bool loops = false;
  grid.walk([&](Operation *op) { ++ops, loops |= isa<scf::ForOp, scf::WhileOp>(op); });
  int64_t left = loops || ops > mostOpsToUnroll ? fewIterations : manyIterations;

  Symbols symbols;
  size_t contiguous = 0;
  SmallVector<std::pair<unsigned, int64_t>> tile;
  for (unsigned axis : axesByContiguity(grid, symbols, contiguous))
    tile.emplace_back(axis, 1);
  for (int64_t most : {contiguous > 1 ? shortRow : longRow, manyIterations})
    for (auto &[axis, length] : tile) {
      int64_t count = symbols.integers.interval(grid.getCounts()[axis]).greatest;
      for (; left > 1 && length < std::min(most, count); left /= 2)
        length *= 2;
    }
  llvm::erase_if(tile, [](auto along) { return along.second == 1; });
  std::ranges::reverse(tile);
  return tile;
}

void widenScalarGrid(GridOp grid) {
  Block *body = grid.getBody();
  if (body->empty() || holdsTiles(grid))
    return;
  SmallVector<std::pair<unsigned, int64_t>> tile = chooseTile(grid);
  auto check = [](Operation *op) {
    Obstacle cause = whySerial(op);
    if (cause)
      explainMiss(op->getLoc(), "each iteration of the grid takes a whole block", *cause);
    return WalkResult(failure(cause.has_value()));
  };
  if (tile.empty() || body->walk(check).wasInterrupted())
    return;

  auto scalarOps = llvm::to_vector(llvm::make_pointer_range(*body));
  auto shape = llvm::to_vector(llvm::make_second_range(tile));
  Widener widener(scalarOps.front(), shape);
  ArithBuilder outside(grid), inside(scalarOps.front());
  Value exists;
  for (auto [dim, along] : llvm::enumerate(tile)) {
    auto [axis, length] = along;
    Value count = grid.getCounts()[axis], point = body->getArgument(axis);
    grid->setOperand(axis, outside.divUnsigned(outside.add(count, length - 1), length));
    Value below =
        widener.spread(point, inside.mul(point, length), inside.index(1), count, int64_t(dim));
    if (getConstantIntValue(count).value_or(1) % length)
      exists = inside.both(exists, below);
  }
  for (Operation *op : scalarOps)
    widener.widen(op, {exists, /*isSome=*/true});
  for (Operation *op : llvm::reverse(scalarOps))
    op->erase();
  explain(grid) << "grid: a block's threads share " << llvm::product_of(shape)
                << " of its scalar iterations";
}

} // namespace mlir::tile
