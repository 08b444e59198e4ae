#include "pipeline/analysis/LoopStages.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Dependences.h"

namespace mlir::tile {

LoopStages::LoopStages(scf::ForOp loop) : loop(loop) {}

SmallVector<Value> LoopStages::inputsOf(Operation *op) const {
  llvm::SmallSetVector<Value, 8> inputs;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (operand.getParentBlock() == loop.getBody() && operand != loop.getInductionVar())
        inputs.insert(operand);
  });
  return llvm::to_vector(inputs);
}

SmallVector<Operation *> LoopStages::accessesInBody(AllocOp alloc) const {
  return llvm::map_to_vector(
      accessesOf(alloc), [&](Operation *op) { return loop.getBody()->findAncestorOpInBlock(*op); });
}

unsigned LoopStages::leadOf(Value value) const {
  return isa<OpResult>(value) ? leadOf(value.getDefiningOp()) : carriedLeads.lookup(value);
}

unsigned LoopStages::longestLead() const {
  return leads.empty() ? 0 : *llvm::max_element(llvm::make_second_range(leads));
}

void LoopStages::require(Value value, unsigned lead) {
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

static bool mayWriteBuffer(Operation *op) {
  return op->getNumRegions() || usesBuffer(op, std::mem_fn(&SharedUse::writes));
}

void LoopStages::advance(Operation *op, unsigned lead) {
  if (lead <= leadOf(op))
    return;
  leads[op] = lead;
  for (Value input : inputsOf(op)) {
    require(input, lead);
    // A buffer is filled before it is read.
    for (AllocOp alloc : isBuffer(input) ? allocationsOf(input) : SmallVector<AllocOp>())
      for (Operation *earlier :
           alloc->getBlock() == loop.getBody() ? accessesInBody(alloc) : SmallVector<Operation *>())
        if (earlier->isBeforeInBlock(op) && mayWriteBuffer(earlier))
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

StoreSharedOp landingOf(Operation *read) {
  for (Operation *user : read->getUsers())
    if (auto store = dyn_cast<StoreSharedOp>(user);
        store && store->getBlock() == read->getBlock() &&
        store.getBuffer().getParentBlock() == read->getBlock())
      return store;
  return nullptr;
}

/// The reads whose results the address of `read` needs, in the same iteration.
static SmallVector<Operation *> feedersOf(Operation *read, const LoopStages &stages,
                                          ArrayRef<Operation *> reads) {
  llvm::SetVector<Value> inputs;
  inputs.insert_range(stages.inputsOf(read));
  llvm::SmallSetVector<Operation *, 4> feeders;
  for (size_t next = 0; next < inputs.size(); ++next)
    if (Operation *op = inputs[next].getDefiningOp(); llvm::is_contained(reads, op))
      feeders.insert(op);
    else if (op)
      inputs.insert_range(stages.inputsOf(op));
  return llvm::to_vector(feeders);
}

/// An entry of a page table is read a step before the page, unless it is a link in a chain.
void LoopStages::advanceRead(Operation *read, unsigned lead, bool fillsRing) {
  StoreSharedOp landing = landingOf(read);
  advance(landing && fillsRing ? landing : read, lead);
  for (Operation *feeder : feedersOf(read, *this, reads()))
    if (isa<LoadOp>(feeder) && shapeOf(feeder->getResult(0)).elements() == 1 &&
        !sourcesOf(feeder->getOperands()).contains(feeder->getResult(0)))
      advance(feeder, lead + 1);
}

unsigned LoopStages::lastUseOf(Operation *read) const {
  unsigned least = leadOf(read);
  auto use = [&](Operation *user) {
    least = std::min(least, leadOf(loop.getBody()->findAncestorOpInBlock(*user)));
  };
  SmallVector<Operation *> users(read->getUsers());
  if (isa<CopyAsyncOp>(read))
    users.push_back(read);
  for (Operation *user : users) {
    use(user);
    for (SharedUse filled : sharedUsesOf(user))
      if (auto alloc = wholeOf(filled.object).getDefiningOp<AllocOp>();
          alloc && filled.writes() && filled.object.getParentBlock() == loop.getBody())
        llvm::for_each(accessesOf(alloc), use);
  }
  return least;
}

SmallVector<Operation *> LoopStages::reads() const {
  auto isRead = [](Operation *op) {
    bool loads = false;
    auto isPassive = [&](Operation *nested) {
      loads |= isa<LoadOp>(nested);
      bool isLight = isMemoryEffectFree(nested) && !isProduct(nested) && !isa<TakeOp>(nested);
      return WalkResult(success(isa<LoadOp, CheckIndicesOp, scf::IfOp>(nested) || isLight));
    };
    return Fetch::match(op) || (!op->walk(isPassive).wasInterrupted() && loads);
  };
  return llvm::filter_to_vector(llvm::make_pointer_range(loop.getOps()), isRead);
}

SmallVector<Operation *> LoopStages::tileReads() const {
  auto isOfTile = [](AccessOpInterface access) {
    return WalkResult(failure(access.getTileType().getRank()));
  };
  return llvm::filter_to_vector(
      reads(), [&](Operation *read) { return read->walk(isOfTile).wasInterrupted(); });
}

Cause Hazard::cause() const {
  auto first = dyn_cast<AccessOpInterface>(early), second = dyn_cast<AccessOpInterface>(passed);
  if (!first || !second)
    return {RemarkId::LoopHazard,
            "it shares a buffer, a queue or the output with an op of an earlier iteration"};
  if (viewOf(first).getArgument() == viewOf(second).getArgument())
    return {RemarkId::LoopHazard,
            "it may overlap an earlier iteration's access to the same memref; "
            "if it cannot, pass the two parts as llvm.noalias memrefs"};
  return {RemarkId::LoopHazard, "it may overlap an access of an earlier iteration; if it cannot, "
                                "mark either memref llvm.noalias"};
}

/// Whether the order of two ops of different iterations can matter.
static bool conflict(Operation *x, Operation *y, scf::ForOp loop) {
  auto first = dyn_cast<AccessOpInterface>(x), second = dyn_cast<AccessOpInterface>(y);
  if (first && second && (writesMemory(first) || writesMemory(second)) &&
      mayOverlap(viewOf(first).getArgument(), viewOf(second).getArgument()))
    return true;
  if (isa<gpu::PrintfOp>(x) && isa<gpu::PrintfOp>(y))
    return true;
  // Slots of a channel go round in program order.
  auto channelOf = [](Operation *op) {
    auto found =
        llvm::find_if(op->getOperands(), [](Value x) { return isa<ChannelType>(x.getType()); });
    return found == op->operand_end() ? Value() : *found;
  };
  if (channelOf(x) && channelOf(y))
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
  auto writes = [](Operation *op) {
    return llvm::any_of(sharedUsesOf(op), std::mem_fn(&SharedUse::writes));
  };
  return (writes(x) || writes(y)) && llvm::any_of(lasting(x), [&](Operation *object) {
           return llvm::is_contained(lasting(y), object);
         });
}

std::optional<Hazard> LoopStages::findHazard() const {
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
