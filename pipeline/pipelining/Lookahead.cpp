#include "pipeline/pipelining/Lookahead.h"

#include "pipeline/analysis/Access.h"

namespace mlir::tile {
namespace {
/// The part of a loop's body that some values need, and what keeps it from running early.
struct Slice {
  explicit Slice(scf::ForOp loop) : loop(loop) {}

  void add(ValueRange values) {
    for (Value value : values) {
      if (obstacle || loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar() ||
          isa<BufferType>(value.getType()))
        continue;
      if (auto argument = dyn_cast<BlockArgument>(value)) {
        if (argument.getOwner() == loop.getBody() && carried.insert(argument))
          add(loop.getTiedLoopYieldedValue(argument)->get());
      } else if (Operation *op = value.getDefiningOp();
                 op->getBlock() == loop.getBody() && ops.insert(op)) {
        op->walk([&](Operation *nested) { addOperandsOf(nested); });
      }
    }
  }

  void addOperandsOf(Operation *op) {
    if (isa<LoadOp, CopyAsyncOp>(op))
      obstacle = obstacle ? obstacle : findOverlappingWrite(loop, cast<AccessOpInterface>(op));
    else if (isa<MmaOp>(op) || (!op->getNumRegions() && !isMemoryEffectFree(op)))
      obstacle = obstacle ? obstacle : op;
    add(op->getOperands());
  }

  scf::ForOp loop;
  llvm::SetVector<Operation *> ops;
  llvm::SetVector<BlockArgument> carried;
  Operation *obstacle = nullptr;
};
} // namespace

static std::optional<Fetch> matchFetch(Operation *op) {
  auto copy = dyn_cast<CopyAsyncOp>(op);
  auto commit = dyn_cast_if_present<CommitOp>(copy ? copy->getNextNode() : nullptr);
  auto await = dyn_cast_if_present<AwaitOp>(commit ? commit->getNextNode() : nullptr);
  if (!await || !llvm::hasNItems(copy.getQueue().getUses(), 3) ||
      await.getQueue() != copy.getQueue())
    return std::nullopt;
  auto alloc = copy.getBuffer().getDefiningOp<AllocOp>();
  if (!alloc || alloc->getBlock() != op->getBlock())
    return std::nullopt;
  return Fetch{copy, commit, await};
}

static LogicalResult refuse(Operation *load, Operation *obstacle) {
  InFlightDiagnostic error = load->emitError("this read cannot be issued early, as the loop's "
                                             "depth demands; set tile.stages to 1 or \"auto\"");
  error.attachNote(obstacle->getLoc())
      << (isa<StoreOp, AtomicOp>(obstacle) ? "this write may overlap what it reads; if it cannot, "
                                             "mark either memref llvm.noalias"
                                           : "its address depends on this");
  return error;
}

FailureOr<Lookahead> findLookahead(scf::ForOp loop, bool ordered) {
  Lookahead found;
  Slice all(loop);
  for (Operation &op : loop.getOps()) {
    std::optional<Fetch> fetch = matchFetch(&op);
    auto load = dyn_cast<LoadOp>(op);
    bool wanted = load && load.getType().getRank() &&
                  (ordered || llvm::any_of(load->getUsers(), llvm::IsaPred<StoreSharedOp>));
    if (!fetch && !wanted)
      continue;
    Slice own(loop);
    own.addOperandsOf(&op);
    if (own.obstacle && ordered)
      return refuse(&op, own.obstacle);
    if (own.obstacle)
      continue;
    all.addOperandsOf(&op);
    fetch ? found.fetches.push_back(*fetch) : found.loads.push_back(load);
  }
  found.addressing = llvm::to_vector(all.ops);
  found.carried = llvm::to_vector(all.carried);
  // A load that another's address needs is made once, early, and then waits like the others.
  for (LoadOp load : found.loads)
    if (!all.ops.contains(load))
      found.addressing.push_back(load);
  llvm::sort(found.addressing, [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  return found;
}

SmallVector<MmaWaitOp> findDeferrableWaits(scf::ForOp loop, const Lookahead &lookahead) {
  auto staysPut = [&](Value buffer) {
    if (loop.isDefinedOutsideOfLoop(buffer))
      return llvm::none_of(buffer.getUsers(), [&](Operation *user) {
        return loop->isAncestor(user) && isa<StoreSharedOp, CopyAsyncOp>(user);
      });
    return llvm::any_of(lookahead.fetches,
                        [&](Fetch fetch) { return fetch.copy.getBuffer() == buffer; });
  };
  SmallVector<MmaWaitOp> waits;
  for (MmaWaitOp wait : loop.getOps<MmaWaitOp>()) {
    auto product =
        wait.getAccs().size() == 1 ? wait.getAccs()[0].getDefiningOp<MmaAsyncOp>() : nullptr;
    auto carried = product ? dyn_cast<BlockArgument>(product.getAcc()) : nullptr;
    if (carried && carried.getOwner() == loop.getBody() && carried.hasOneUse() &&
        wait->hasOneUse() && loop.getTiedLoopYieldedValue(carried)->get() == wait.getResult(0) &&
        !isTile(product.getA()) && staysPut(product.getA()) && staysPut(product.getB()))
      waits.push_back(wait);
  }
  return waits;
}

} // namespace mlir::tile
