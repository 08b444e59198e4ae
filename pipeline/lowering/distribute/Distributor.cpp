#include "pipeline/lowering/distribute/Distributor.h"

#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Conversions.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/analysis/UnrolledSize.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Words.h"
#include "pipeline/lowering/Passes.h"
#include "pipeline/lowering/distribute/IndexChecks.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DISTRIBUTE
#include "pipeline/lowering/Passes.h.inc"

Distributor::Distributor(func::FuncOp kernel, BlockShape block, const Target &target)
    : b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front())), block(block), target(target),
      order(kernel), kernel(kernel), ramps(kernel) {
  auto isByThreads = [](Operation *op) {
    return usesBuffer(op, [](const SharedUse &use) { return use.agent == SharedUse::Threads; });
  };
  kernel.walk([&](AllocOp alloc) {
    if (llvm::any_of(accessesOf(alloc), isByThreads))
      threadBuffers.push_back(alloc);
  });
  // A thread kernel is a block of one, many times over.
  Value id = isThreadKernel(kernel)
                 ? b.index(0)
                 : gpu::ThreadIdOp::create(b, gpu::Dimension::x, b.getIndexAttr(threadsOf(kernel)));
  threadNumber = b.convert(id, b.getI32Type());
  sharedMemory = simt::SharedMemoryOp::create(b);
}

Value Distributor::isOwner(const Layout &layout) {
  Bits copies = layout.threads().ignored();
  return copies ? b.eq(b.bitAnd(thread(), copies), 0) : Value();
}

void Distributor::asThread(Value number, function_ref<void()> build) {
  llvm::SaveAndRestore other(threadNumber, number);
  build();
}

Value Distributor::firstOfWarp() {
  if (firstThread)
    return firstThread;
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointAfterValue(threadNumber);
  return firstThread = shuffle(threadNumber, b.i32(0), gpu::ShuffleMode::IDX);
}

bool Distributor::isOneThread() const {
  return role &&
         isOn(cast<RolesOp>(role->getParentOp()).getRole(role->getRegionNumber()).getOneThread());
}

void Distributor::barrier() {
  if (!role)
    gpu::BarrierOp::create(b);
  else if (!isOneThread())
    target.synchronizeRole(*this);
}

void Distributor::inFirstThread(function_ref<void()> build) {
  if (isOneThread())
    return build();
  auto branch = scf::IfOp::create(b, b.eq(thread(), 0));
  b.setInsertionPoint(branch.thenYield());
  build();
  b.setInsertionPointAfter(branch);
}

Value Distributor::sharedAddress(Value byteOffset) {
  return simt::AddressOp::create(b, sharedMemory, b.i32(0), byteOffset, 0);
}

Value Distributor::shuffle(Value value, Value lane, gpu::ShuffleMode mode) {
  return byWords(b, value, [&](Value word) {
    return gpu::ShuffleOp::create(b, word, lane, b.i32(target.chip.warpSize), mode)
        .getShuffleResult();
  });
}

Value Distributor::swapLanes(Value value, unsigned bit) {
  return byWords(b, value, [&](Value word) {
    Value swapped = target.swapLanes(b, word, bit);
    return swapped ? swapped : shuffle(word, b.i32(bit), gpu::ShuffleMode::XOR);
  });
}

static bool isForeign(Operation *op, const Chip &chip) {
  return llvm::is_contained(chip.dialects, op->getName().getDialectNamespace()) ||
         isa<gpu::SubgroupBroadcastOp>(op);
}

/// Whether `op` is gone from per-thread code. The rest of the tile dialect is for `lower-abi`.
static bool needsRule(Operation *op) {
  auto isBlockWide = [](Type type) { return isa<VectorType>(type) || type.hasTrait<BlockWide>(); };
  return isa<BarrierOp, FenceOp, PrefetchOp, GridOp, RolesOp, TurnOp, TeamOp, gpu::PrintfOp>(op) ||
         llvm::any_of(op->getOperandTypes(), isBlockWide) ||
         llvm::any_of(op->getResultTypes(), isBlockWide);
}

Value Distributor::threadWithin(Block &body) {
  if (!role || isOneThread() ||
      !(body.getParentOp()->hasAttr(attr::independent) || hasManyProducts(body)))
    return threadNumber;
  b.setInsertionPointToStart(&body);
  // No back end moves a shuffle, even one by which each lane gets its own value.
  return b.bitAnd(shuffle(threadNumber, b.i32(0), gpu::ShuffleMode::XOR),
                  (1U << block.threadBits()) - 1);
}

LogicalResult Distributor::distribute(Block &body) {
  llvm::SaveAndRestore inBody(threadNumber, threadWithin(body));
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body))) {
    if (needsRule(op) || (isForeign(op, target.chip) &&
                          llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))) {
      if (failed(distribute(op)))
        return failure();
      replaced.insert(op);
      continue;
    }
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        if (failed(distribute(nested)))
          return failure();
  }
  return success();
}

LogicalResult Distributor::distributeRole(Region &body) {
  auto roles = cast<RolesOp>(body.getParentOp());
  unsigned skipped = roles.countWarps(body.getRegionNumber()) << block.laneBits;
  Value first = firstOfWarp();
  llvm::SaveAndRestore inRole(role, &body);
  llvm::SaveAndRestore ownBlock(block, blockOfRole(body));
  bool hasTeams = roles.getRole(body.getRegionNumber()).countTeams() > 1;
  llvm::SaveAndRestore ownTeam(
      teamNumber, hasTeams ? b.divUnsigned(b.sub(first, skipped), block.threads()) : Value());
  llvm::SaveAndRestore ownStride(teamStride, hasTeams ? teamStrideOf(body) : 0);
  auto within = [&](Value number) {
    number = isOneThread() ? b.i32(0) : b.sub(number, skipped);
    return hasTeams ? b.remUnsigned(number, block.threads()) : number;
  };
  llvm::SaveAndRestore ownFirst(firstThread, within(first));
  llvm::SaveAndRestore ownNumber(threadNumber, within(threadNumber));
  OpBuilder::InsertionGuard restore(b);
  Operation *end = &*b.getInsertionPoint();
  LogicalResult status = distribute(body.front());
  end->getBlock()->getOperations().splice(end->getIterator(), body.front().getOperations());
  return status;
}

LogicalResult Distributor::run() {
  if (failed(distribute(kernel.front())))
    return failure();
  for (Operation *op : replaced)
    op->dropAllReferences();
  for (Operation *op : replaced)
    op->erase();
  return success();
}

LogicalResult Distributor::distribute(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (failed(declareTiles(op)) || (!isThreadKernel(kernel) && failed(checkOperands(op))))
    return failure();
  if (lacksPlace(op))
    return op->emitError("this buffer has no place; run allocate-shared before this pass");
  if (isBufferView(op) && wholeOf(op->getResult(0)) != op->getResult(0) &&
      !cast<BufferType>(op->getResult(0).getType()).getWithin())
    return op->emitError(
        "this view has no place in its buffer; run infer-swizzles before this pass");
  // The simulator watches global and shared memory, and says more of a fault there than an index
  // does.
  auto access = dyn_cast<AccessOpInterface>(op);
  bool checks = access && cast<TileDialect>(op->getDialect())->checksIndices;
  bool isWatched = checks && spaceOf(viewOf(access).getArgument()) <= Space::Shared;
  if (checks && !isWatched)
    checkIndices(access, *this);
  std::optional<LogicalResult> special = target.distribute(op, *this);
  if (failed(special ? *special : applyGeneralRule(op)))
    return failure();
  b.setInsertionPoint(op);
  if (isWatched)
    checkIndices(access, *this);
  return success();
}

LogicalResult Distributor::applyGeneralRule(Operation *op) {
  if (auto choice = dyn_cast<arith::SelectOp>(op); choice && isa<BufferType>(choice.getType())) {
    setHandle(choice, b.select(choice.getCondition(), handleOf(choice.getTrueValue()),
                               handleOf(choice.getFalseValue())));
    return success();
  }
  if (isThreadKernel(kernel) && isForeign(op, target.chip))
    return distributeForeignOp(op, *this), success();
  if (auto take = dyn_cast<TakeOp>(op); take && isThreadKernel(kernel))
    return distributeOp(take, *this), success();
  if (auto assembly = dyn_cast<AssemblyOp>(op))
    return distributeOp(assembly, *this);
  if (ramps.distribute(op, *this))
    return success();
  if (isConvertedInPairs(op, target.chip))
    return distributeInPairs(op, *this), success();
  if (isElementwise(op))
    return distributeElementwise(op, *this), success();
  if (std::optional<LinearMap> source = sourceIndexOf(op))
    return distributeRearrangement(op, *source, *this), success();
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<arith::ConstantOp, vector::BroadcastOp, vector::FromElementsOp, vector::StepOp,
            vector::ExtractOp, LoadOp, StoreOp, AtomicOp, SlotOp, PartOp, StoreSharedOp,
            LoadSharedOp, GatherSharedOp, MmaOp, CheckIndicesOp, ExpectOp, FenceOp>(
          [&](auto op) { return distributeOp(op, *this), success(); })
      .Case(
          [&](TransposedOp view) { return setHandle(view, handleOf(view.getSource())), success(); })
      .Case<ConvertLayoutOp, SliceOp, ReduceOp, ScanOp>(
          [&](auto op) { return distributeOp(op, *this); })
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ExecuteRegionOp>(
          [&](auto) { return distributeRegions(op, *this); })
      .Case<scf::YieldOp, scf::ConditionOp>(
          [&](auto) { return distributeTerminator(op, *this), success(); })
      .Case([&](AllocOp alloc) {
        return setHandle(alloc, b.add(b.mul(team(), teamStride), *byteOffsetOf(op))), success();
      })
      .Case([&](TeamOp own) {
        return own.replaceAllUsesWith(b.convertUnsigned(team(), own.getType())), success();
      })
      .Case([](PrefetchOp) { return success(); })
      .Case([&](gpu::PrintfOp) { return inFirstThread([&] { b.clone(*op); }), success(); })
      .Case(
          [&](QueueOp) {
            return op->emitError()
                   << target.chip.name
                   << " has no engine for asynchronous copies; use tile.load and tile.store_shared";
          })
      .Case([&](BarrierOp meeting) -> LogicalResult {
        if (meeting.getCluster())
          return op->emitError() << "a tile kernel has no clusters on " << target.chip.name;
        return barrier(), success();
      })
      .Default([&](auto) {
        return op->emitError() << op->getName() << " has no per-thread form on " << target.chip.name
                               << "; the target lacks it, or a pass that replaces it did not run";
      });
}

LogicalResult Distributor::declareTiles(Operation *op) {
  SmallVector<Value> defined = definedTiles(op);
  for (const Tie &tie : tiesOf(op))
    llvm::append_range(defined, tie.values);
  for (Value tile : defined) {
    FailureOr<Layout> layout = isThreadKernel(kernel)
                                   ? Layout(shapeOf(tile), LinearMap(), 0)
                                   : readLayout(op, getLayoutAttribute(tile), shapeOf(tile), block);
    if (failed(layout))
      return failure();
    tiles[tile] = Registers(*layout);
  }
  return success();
}

LogicalResult Distributor::checkOperands(Operation *op) {
  auto check = [&](OpOperand &operand, const Layout &required) -> LogicalResult {
    auto known = tiles.find(operand.get()); // What a region yields has yet to be declared.
    if (known != tiles.end()
            ? known->second.layout == required
            : getLayoutAttribute(operand.get()) == toAttribute(op->getContext(), required))
      return success();
    return op->emitError() << "an operand here needs " << toAttribute(op->getContext(), required)
                           << "; add a tile.convert_layout, or run infer-layouts";
  };
  for (const Tie &tie : tiesOf(op))
    for (OpOperand *source : tie.sources)
      if (failed(check(*source, layoutOf(tie.values[0]))))
        return failure();
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() || isa<MmaWaitOp>(op))
    return success();
  Value leading = leadingOperand(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()) &&
        failed(
            check(operand,
                  requiredLayout(operand, layoutOf(leading ? leading : op->getResult(0)), target))))
      return failure();
  return success();
}

namespace {
struct DistributePass : impl::DistributeBase<DistributePass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    kernel.walk([&](RolesOp roles) { setInteger(kernel, attr::roleWarps, roles.countWarps()); });
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block) || failed(checkUnrolledSize(kernel, *block)) ||
        failed(Distributor(kernel, *block, *targetOf(kernel)).run()))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tile
