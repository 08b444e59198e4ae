#include "pipeline/transforms/pipelining/Planning.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Remarks.h"

namespace mlir::tile {

/// Past four buffers the matmul gains nothing: see docs/performance.md.
constexpr int64_t mostAutoBuffers = 4;
/// Two blocks on a processor hide each other's prologue and epilogue.
constexpr int64_t wantedBlocks = 2;
/// What a thread needs beside its accumulators, and what it can spare for tiles that wait.
constexpr int64_t workingRegisters = 64, spareRegisters = 64, plainReadCost = 16;

static int64_t registersFor(TypeRange types, BlockShape block) {
  int64_t bytes = 0;
  for (auto tile : llvm::make_filter_range(types, llvm::IsaPred<VectorType>))
    bytes += cast<VectorType>(tile).getNumElements() * storageBytes(tile);
  return bytes / 4 / block.threads();
}

static int64_t mostAllowed(scf::ForOp loop) {
  return getInteger(loop->getParentOfType<func::FuncOp>(), attr::maxStages)
      .value_or(mostAutoBuffers);
}

/// How many blocks a processor has the registers for.
static int64_t blocksThatFit(scf::ForOp loop, const Chip &chip, BlockShape block) {
  int64_t registers =
      (registersFor(loop.getResultTypes(), block) + workingRegisters) * block.threads();
  return std::max<int64_t>(1, chip.registers / registers);
}

int64_t sharedPerBlock(scf::ForOp loop, const Chip &chip, BlockShape block) {
  return chip.sharedBytes / std::min(blocksThatFit(loop, chip, block), wantedBlocks);
}

int64_t chooseDepth(scf::ForOp loop, int64_t slotBytes, int64_t otherBytes, const Chip &chip,
                    BlockShape block) {
  int64_t depth =
      std::max<int64_t>(2, (sharedPerBlock(loop, chip, block) - otherBytes) / slotBytes);
  return std::max<int64_t>(1, std::min({depth, chip.sharedBytes / slotBytes, mostAllowed(loop)}));
}

void recordDepth(scf::ForOp loop, unsigned buffers, bool ordered, ArrayRef<AllocOp> rings) {
  auto kernel = loop->getParentOfType<func::FuncOp>();
  Builder b(loop);
  SmallVector<Attribute> loops;
  if (auto earlier = kernel->getAttrOfType<ArrayAttr>(attr::loops))
    llvm::append_range(loops, earlier);
  FileLineColLoc position = sourcePosition(loop.getLoc());
  int64_t line = position ? position.getLine() : 0;
  auto isSame = [&](Attribute one) {
    return cast<DenseI64ArrayAttr>(one)[0] == line && cast<DenseI64ArrayAttr>(one)[1] >= buffers;
  };
  if (llvm::none_of(loops, isSame))
    loops.push_back(b.getDenseI64ArrayAttr({line, buffers}));
  kernel->setAttr(attr::loops, b.getArrayAttr(loops));
  for (AllocOp ring : rings)
    ring->setAttr(ordered ? attr::orderedBy : attr::chosenFor, LocationAttr(loop.getLoc()));
}

/// The op that puts what `read` loads into a buffer of the iteration, if one does.
static StoreSharedOp landingOf(Operation *read) {
  for (Operation *user : read->getUsers())
    if (auto store = dyn_cast<StoreSharedOp>(user);
        store && store->getBlock() == read->getBlock() &&
        store.getBuffer().getParentBlock() == read->getBlock())
      return store;
  return nullptr;
}

/// The reads whose results the address of `read` needs, in the same iteration.
static SmallVector<Operation *> feedersOf(Operation *read, const Schedule &schedule,
                                          ArrayRef<Operation *> reads) {
  llvm::SetVector<Value> inputs;
  inputs.insert_range(schedule.inputsOf(read));
  llvm::SmallSetVector<Operation *, 4> feeders;
  for (size_t next = 0; next < inputs.size(); ++next)
    if (Operation *op = inputs[next].getDefiningOp(); llvm::is_contained(reads, op))
      feeders.insert(op);
    else if (op)
      inputs.insert_range(schedule.inputsOf(op));
  return llvm::to_vector(feeders);
}

/// An entry of a page table is read a step before the page, unless it is a link in a chain.
static void advanceRead(Schedule &schedule, Operation *read, unsigned lead, bool fillsRing) {
  StoreSharedOp landing = landingOf(read);
  schedule.advance(landing && fillsRing ? landing : read, lead);
  for (Operation *feeder : feedersOf(read, schedule, schedule.reads()))
    if (isa<LoadOp>(feeder) && shapeOf(feeder->getResult(0)).elements() == 1 &&
        !sourcesOf(feeder->getOperands()).contains(feeder->getResult(0)))
      schedule.advance(feeder, lead + 1);
}

static bool readsTile(Operation *read) {
  return read
      ->walk([](AccessOpInterface access) {
        return WalkResult(failure(access.getTileType().getRank()));
      })
      .wasInterrupted();
}

static StringRef reasonFor(const Hazard &hazard) {
  auto early = dyn_cast<AccessOpInterface>(hazard.early),
       passed = dyn_cast<AccessOpInterface>(hazard.passed);
  if (!early || !passed)
    return "it shares a buffer, a queue or the output with an op of an earlier iteration";
  return viewOf(early).getArgument() == viewOf(passed).getArgument()
             ? "it may overlap an earlier iteration's access to the same memref; if it cannot, "
               "pass the two parts as llvm.noalias memrefs"
             : "it may overlap an access of an earlier iteration; if it cannot, mark either memref "
               "llvm.noalias";
}

/// A read of a tile that stands in a branch with other work, and so cannot run without that.
static Operation *findEntangledRead(scf::ForOp loop, ArrayRef<Operation *> reads) {
  Operation *found = nullptr;
  for (Operation &branch : loop.getOps())
    if (isa<scf::IfOp, scf::ExecuteRegionOp>(branch) && !llvm::is_contained(reads, &branch) &&
        !branch.hasAttr(attr::guard))
      branch.walk([&](AccessOpInterface access) {
        if (!writesMemory(access) && access.getTileType().getRank() &&
            access->getParentOfType<LoopLikeOpInterface>() == loop)
          found = access;
      });
  return found;
}

static void planAuto(Plan &plan, const Chip &chip, BlockShape block) {
  Schedule &schedule = plan.schedule;
  scf::ForOp loop = schedule.loop;
  SmallVector<Operation *> reads = llvm::filter_to_vector(schedule.reads(), readsTile);
  int64_t fetchedBytes = 0, landedBytes = 0, spare = spareRegisters;
  for (Operation *read : reads)
    if (auto copy = dyn_cast<CopyAsyncOp>(read))
      fetchedBytes += copy.getBuffer().getType().getSlotBytes();
    else if (StoreSharedOp landing = landingOf(read))
      landedBytes += landing.getBuffer().getType().getSlotBytes();
  int64_t depth = chooseDepth(loop, std::max<int64_t>(1, fetchedBytes), 0, chip, block);
  bool multiplies =
      loop.walk([](Operation *op) { return WalkResult(failure(isa<MmaOp, MmaAsyncOp>(op))); })
          .wasInterrupted();
  // A second buffer saves a barrier, which is worth less than a further block, up to a few.
  int64_t room = chip.sharedBytes / std::min(blocksThatFit(loop, chip, block), 2 * wantedBlocks);
  bool fillsRings = fetchedBytes * depth + 2 * landedBytes <= room && mostAllowed(loop) > 2;

  for (Operation *read : reads) {
    Schedule trial = schedule;
    advanceRead(trial, read, (isa<CopyAsyncOp>(read) ? depth : std::min<int64_t>(2, depth)) - 1,
                fillsRings);
    // Where no product fills the registers, more blocks hide a read's wait at less cost.
    int64_t registers =
        registersFor(read->getResultTypes(), block) * (multiplies ? 1 : plainReadCost);
    std::optional<Hazard> hazard = trial.findHazard();
    if (hazard || registers > spare)
      explain(read) << "slower: not issued early; "
                    << (hazard ? reasonFor(*hazard)
                               : "it would take too many registers; use smaller tiles");
    else if (llvm::any_of(loop.getOps(), [&](Operation &op) {
               return trial.leadOf(&op) &&
                      (isa<MmaOp, MmaAsyncOp, StoreOp, AtomicOp, scf::ForOp, scf::WhileOp>(op));
             }))
      explain(read) << "slower: not issued early; its address depends on the loop's main work";
    else {
      schedule = trial;
      spare -= registers;
    }
  }
}

/// A read with no mark goes as early as it can. Any other op goes as late as it can.
static void planByHand(Schedule &schedule, int64_t last) {

  auto marked = [](Operation &op) { return isa<AwaitOp>(op) ? std::nullopt : markedStage(&op); };
  for (Operation &op : schedule.loop.getOps())
    if (marked(op))
      schedule.fix(&op);
  for (Operation &op : schedule.loop.getOps())
    if (std::optional<int64_t> stage = marked(op))
      schedule.advance(&op, last - *stage);
  for (Operation *read : schedule.reads()) {
    Schedule trial = schedule;
    if (!marked(*read) && readsTile(read))
      advanceRead(trial, read, last, /*fillsRing=*/true);
    auto isKept = [&](Operation &op) {
      return !marked(op) || trial.leadOf(&op) == schedule.leadOf(&op);
    };
    if (!trial.findHazard() && llvm::all_of(schedule.loop.getOps(), isKept))
      schedule = trial;
  }
}

/// "auto" spends the memory on the innermost loops.
static bool holdsLoadingLoop(scf::ForOp loop) {
  auto isInner = [&](AccessOpInterface access) {
    return WalkResult(
        failure(!writesMemory(access) && access->getParentOfType<scf::ForOp>() != loop));
  };
  return loop.walk(isInner).wasInterrupted();
}

FailureOr<Plan> planLoop(scf::ForOp loop, const Chip &chip, BlockShape block) {
  std::optional<int64_t> depth = getInteger(loop, attr::stages),
                         last = getInteger(loop, attr::lastStage);
  loop->removeAttr(attr::stages);
  loop->removeAttr(attr::lastStage);
  Plan plan{Schedule(loop), 1, depth || last};
  Schedule &schedule = plan.schedule;
  SmallVector<Operation *> reads = llvm::filter_to_vector(schedule.reads(), readsTile);
  if (Operation *read = depth == 1 ? nullptr : findEntangledRead(loop, reads)) {
    constexpr StringLiteral reason = "it stands in a branch with other work, or in a no_inline "
                                     "helper; give it a branch of its own, or a mask";
    if (!last && depth > 1)
      return read->emitError("this read cannot be issued early, as tile.stages demands: ")
             << reason;
    explain(read) << "slower: not issued early; " << reason;
  }
  if (last)
    planByHand(schedule, std::max(*last, depth.value_or(1) - 1));
  else if (!depth && !holdsLoadingLoop(loop))
    planAuto(plan, chip, block);
  else if (depth > 1)
    for (Operation *read : reads)
      advanceRead(schedule, read, *depth - 1, /*fillsRing=*/true);

  if (std::optional<Hazard> hazard = schedule.findHazard())
    return (hazard->early->emitError()
            << "this op cannot run early, as " << (last ? "the loop's schedule" : "tile.stages")
            << " demands: " << reasonFor(*hazard) << "; or leave the loop to \"auto\"")
               .attachNote(hazard->passed->getLoc())
           << "it would overtake this op";
  for (Operation *read : reads)
    plan.buffers = std::max(plan.buffers, schedule.leadOf(read) - schedule.lastUseOf(read) + 1);
  for (Operation &op : loop.getOps())
    if (markedStage(&op) && llvm::any_of(op.getResults(), isTile) &&
        llvm::none_of(op.getUsers(), llvm::IsaPred<scf::YieldOp>))
      plan.buffers = std::max(plan.buffers, schedule.leadOf(&op) - schedule.lastUseOf(&op) + 1);
  if (last && depth && plan.buffers != *depth && !reads.empty())
    return loop.emitError() << "this loop's schedule needs " << plan.buffers
                            << (plan.buffers > 1 ? " buffers" : " buffer")
                            << ", which tile.stages contradicts; remove one of the two";
  return plan;
}

} // namespace mlir::tile
