#include "pipeline/transforms/pipelining/Schedule.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"

namespace mlir::tile {

std::optional<Fetch> Fetch::match(Operation *op) {
  auto copy = dyn_cast<CopyAsyncOp>(op);
  auto commit = dyn_cast_if_present<CommitOp>(copy ? copy->getNextNode() : nullptr);
  auto await = dyn_cast_if_present<AwaitOp>(commit ? commit->getNextNode() : nullptr);
  if (!await || !llvm::hasNItems(copy.getQueue().getUses(), 3) ||
      await.getQueue() != copy.getQueue())
    return std::nullopt;
  auto alloc = copy.getBuffer().getDefiningOp<AllocOp>();
  if (!alloc || alloc->getBlock() != op->getBlock() || alloc.getType().getSlots() > 1)
    return std::nullopt;
  return Fetch{copy, commit, await};
}

void Fetch::erase() {
  Operation *queue = copy.getQueue().getDefiningOp();
  for (Operation *op : std::initializer_list<Operation *>{await, commit, copy, queue})
    op->erase();
}

Schedule::Schedule(scf::ForOp loop) : loop(loop) {}

SmallVector<Value> Schedule::inputsOf(Operation *op) const {
  llvm::SmallSetVector<Value, 8> inputs;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (operand.getParentBlock() == loop.getBody() && operand != loop.getInductionVar())
        inputs.insert(operand);
  });
  return llvm::to_vector(inputs);
}

SmallVector<Operation *> Schedule::accessesInBody(AllocOp alloc) const {
  return llvm::map_to_vector(
      accessesOf(alloc), [&](Operation *op) { return loop.getBody()->findAncestorOpInBlock(*op); });
}

unsigned Schedule::leadOf(Value value) const {
  return isa<OpResult>(value) ? leadOf(value.getDefiningOp()) : carriedLeads.lookup(value);
}

unsigned Schedule::longestLead() const {
  return leads.empty() ? 0 : *llvm::max_element(llvm::make_second_range(leads));
}

void Schedule::require(Value value, unsigned lead) {
  if (value.getParentBlock() != loop.getBody() || value == loop.getInductionVar())
    return;
  if (Operation *op = value.getDefiningOp())
    return advance(op, lead);
  // The iteration before is a step further on, so its op may come one stage later.
  Value next = loop.getTiedLoopYieldedValue(cast<BlockArgument>(value))->get();
  lead -= lead && fixed.contains(next.getDefiningOp());
  if (lead > carriedLeads[value])
    require(next, carriedLeads[value] = lead);
}

void Schedule::advance(Operation *op, unsigned lead) {
  if (lead <= leadOf(op))
    return;
  leads[op] = lead;
  for (Value input : inputsOf(op)) {
    require(input, lead);
    // A buffer is filled before it is read.
    for (AllocOp alloc : isBuffer(input) ? allocationsOf(input) : SmallVector<AllocOp>())
      for (Operation *earlier :
           alloc->getBlock() == loop.getBody() ? accessesInBody(alloc) : SmallVector<Operation *>())
        if (earlier->isBeforeInBlock(op) &&
            !isa<LoadSharedOp, GatherSharedOp, MmaAsyncOp, MmaWaitOp>(earlier))
          advance(earlier, lead);
  }
  if (std::optional<Fetch> fetch = Fetch::match(op))
    leads[fetch->commit] = lead;
  // Nothing may come between a product and its wait.
  if (isa<MmaAsyncOp>(op))
    for (Operation *user : op->getUsers())
      if (user->getBlock() == loop.getBody() && isa<MmaWaitOp>(user))
        advance(user, lead);
}

unsigned Schedule::lastUseOf(Operation *read) const {
  unsigned least = leadOf(read);
  auto use = [&](Operation *user) {
    least = std::min(least, leadOf(loop.getBody()->findAncestorOpInBlock(*user)));
  };
  SmallVector<Operation *> users(read->getUsers());
  if (isa<CopyAsyncOp>(read))
    users.push_back(read);
  for (Operation *user : users) {
    use(user);
    for (Value buffer :
         isa<StoreSharedOp, CopyAsyncOp>(user) ? inputsOf(user) : SmallVector<Value>())
      if (auto alloc = wholeOf(buffer).getDefiningOp<AllocOp>())
        llvm::for_each(accessesOf(alloc), use);
  }
  return least;
}

SmallVector<Operation *> Schedule::reads() const {
  auto isRead = [](Operation *op) {
    bool loads = false;
    auto isPassive = [&](Operation *nested) {
      loads |= isa<LoadOp>(nested);
      return WalkResult(success(isa<LoadOp, scf::IfOp>(nested) ||
                                (isPure(nested) && !isa<MmaOp, scf::ForOp>(nested))));
    };
    return Fetch::match(op) || (!op->walk(isPassive).wasInterrupted() && loads);
  };
  return llvm::filter_to_vector(llvm::make_pointer_range(loop.getOps()), isRead);
}

/// Whether the order of two ops of different iterations can matter.
static bool conflict(Operation *x, Operation *y, scf::ForOp loop) {
  auto first = dyn_cast<AccessOpInterface>(x), second = dyn_cast<AccessOpInterface>(y);
  if (first && second && (writesMemory(first) || writesMemory(second)) &&
      mayOverlap(viewOf(first).getArgument(), viewOf(second).getArgument()))
    return true;
  if (isa<gpu::PrintfOp>(x) && isa<gpu::PrintfOp>(y))
    return true;
  // What outlives the iteration has one copy for all stages.
  auto lasting = [&](Operation *op) {
    SmallVector<Operation *> objects;
    for (Value operand : op->getOperands())
      if (isBuffer(operand) && !isBufferView(op))
        llvm::append_range(objects, allocationsOf(operand));
      else if (isa<QueueType>(operand.getType()) && !llvm::any_of(operand.getUsers(), Fetch::match))
        objects.push_back(operand.getDefiningOp());
    llvm::erase_if(objects, [&](Operation *object) { return loop->isAncestor(object); });
    return objects;
  };
  auto writes = llvm::IsaPred<StoreSharedOp, CopyAsyncOp, CommitOp, AwaitOp>;
  return (writes(x) || writes(y)) && llvm::any_of(lasting(x), [&](Operation *object) {
           return llvm::is_contained(lasting(y), object);
         });
}

std::optional<Hazard> Schedule::findHazard() const {
  SmallVector<std::pair<Operation *, unsigned>> effects;
  for (Operation &op : loop.getOps())
    op.walk([&](Operation *nested) {
      if (!nested->getNumRegions() && !isMemoryEffectFree(nested))
        effects.emplace_back(nested, leadOf(&op));
    });
  for (auto [early, lead] : effects)
    for (auto [passed, less] : effects)
      if (lead > less && conflict(early, passed, loop))
        return Hazard{early, passed};
  // A buffer goes from stage to stage only as the slot of a ring.
  for (Operation &op : loop.getOps())
    for (Value input : inputsOf(&op)) {
      Operation *source = input.getDefiningOp();
      bool isPlain = isBufferView(source) || (isa_and_present<AllocOp>(source) &&
                                              cast<AllocOp>(source).getType().getSlots() == 1);
      if (isBuffer(input) && !isPlain && leadOf(input) != leadOf(&op))
        return Hazard{source ? source : &op, &op};
    }
  return std::nullopt;
}

} // namespace mlir::tile
