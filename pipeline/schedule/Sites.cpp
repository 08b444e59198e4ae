#include "pipeline/schedule/Sites.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Dependences.h"
#include "pipeline/analysis/LoopStages.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Schedule.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

static Obstacle whyNotCopied(LoadOp load, Engine engine, const AccessOrder &order) {
  bool padsWithZero = matchPattern(load.getOther(), m_Zero()) ||
                      matchPattern(load.getOther(), m_PosZeroFloat()) ||
                      (!load.getMask() && !llvm::is_contained(load.getInBounds(), false));
  if (Obstacle found = whyNotAsync(load, engine))
    return found;
  if (!padsWithZero)
    return obstacle(RemarkId::NonzeroPadding, "pad with zero");
  if (engine == Engine::Tensor && order.mayFollowWrite(load))
    return obstacle(RemarkId::FollowsWrite,
                    "it may follow a write to the same memory; mark either memref llvm.noalias");
  return std::nullopt;
}

/// Nothing waits for a TMA store to land, and it keeps no order with the threads' accesses.
static Obstacle whyNotByTensor(StoreOp store, const AccessOrder &order) {
  if (Obstacle found = whyNotAsync(store, Engine::Tensor))
    return found;
  if (store->getParentOfType<LoopLikeOpInterface>())
    return obstacle(RemarkId::WriteInLoop, "it stands in a loop; make that an axis of the grid");
  if (order.mayBeDisturbed(store))
    return obstacle(RemarkId::OverlappingWrite,
                    "another write, or a later read, may overlap it; give it a memref that nothing "
                    "else uses, and mark that llvm.noalias");
  return std::nullopt;
}

/// The buffer that a read of the explicit level fills, if nothing else sees the tile on its way.
static AllocOp ownBufferOf(AccessOpInterface read) {
  if (std::optional<Fetch> fetch = Fetch::match(read))
    return fetch->copy.getBuffer().getDefiningOp<AllocOp>();
  auto store = read->hasOneUse() ? dyn_cast<StoreSharedOp>(*read->user_begin()) : nullptr;
  auto alloc = store ? store.getBuffer().getDefiningOp<AllocOp>() : nullptr;
  if (!alloc || alloc.getType().getSwizzle() || store->getBlock() != read->getBlock())
    return nullptr;
  for (Operation *op = read; op != store; op = op->getNextNode())
    if (findOverlappingWrite(op, read))
      return nullptr;
  return alloc;
}

namespace {

/// Finds which of a loop's own reads can start early.
class LoopSurvey {
public:
  explicit LoopSurvey(scf::ForOp loop)
      : loop(loop), stages(loop), movable(stages.tileReads()),
        ordered(getInteger(loop, attr::stages)), lastMark(getInteger(loop, attr::lastStage)) {
    loop.walk([&](Operation *op) {
      auto access = dyn_cast<AccessOpInterface>(op);
      isInnermost &= !access || writesMemory(access) || op->getParentOfType<scf::ForOp>() == loop;
      products += isProduct(op);
    });
  }

  void describe(ReadSite &site) {
    site.isInnermost = isInnermost;
    site.loopProducts = products;
    if (lastMark) {
      site.markedStages = std::max(*lastMark + 1, ordered.value_or(1));
      return;
    }
    site.orderedStages = ordered;
    Operation *step = loop.getBody()->findAncestorOpInBlock(*site.op);
    if (llvm::is_contained(movable, step)) {
      site.whyNotEarly = whyNotEarly(step);
      site.canStartEarly = !site.whyNotEarly;
    } else if (step != site.op && site.op->getParentOfType<LoopLikeOpInterface>() == loop) {
      site.whyNotEarly =
          obstacle(RemarkId::EntangledRead,
                   "it stands in a branch with other work, or in a no_inline helper; "
                   "give it a branch of its own, or a mask");
    }
  }

  /// For the read that was last described.
  LogicalResult checkOrder(const ReadSite &site) const {
    if (site.orderedStages.value_or(1) == 1 || !site.whyNotEarly ||
        site.whyNotEarly->id != RemarkId::LoopHazard)
      return success();
    return (hazard->early->emitError("this op cannot run early, as tile.stages demands: ")
            << site.whyNotEarly->text << "; or leave the loop to \"auto\"")
               .attachNote(hazard->passed->getLoc())
           << "it would overtake this op";
  }

private:
  Obstacle whyNotEarly(Operation *read) {
    LoopStages trial = stages;
    trial.advanceRead(read, 1, /*fillsRing=*/true);
    hazard = trial.findHazard();
    if (hazard)
      return hazard->cause();
    auto isMainWork = [&](Operation &op) {
      auto access = dyn_cast<AccessOpInterface>(op);
      return trial.leadOf(&op) &&
             (isProduct(&op) || isa<LoopLikeOpInterface>(op) || (access && writesMemory(access)));
    };
    if (llvm::any_of(loop.getOps(), isMainWork))
      return obstacle(RemarkId::DependentAddress,
                      "its address depends on the loop's main work; compute it without that");
    return std::nullopt;
  }

  scf::ForOp loop;
  LoopStages stages;
  SmallVector<Operation *> movable;
  std::optional<int64_t> ordered, lastMark;
  std::optional<Hazard> hazard;
  bool isInnermost = true;
  unsigned products = 0;
};

} // namespace

static ReadSite describeRead(AccessOpInterface read, const Sites &sites) {
  ReadSite site{read, read->getParentOfType<scf::ForOp>(), ownBufferOf(read)};
  if (auto load = dyn_cast<LoadOp>(*read))
    for (Engine engine : sites.chip().copyEngines)
      site.whyNotCopied[unsigned(engine)] = whyNotCopied(load, engine, sites.order);
  return site;
}

static llvm::SetVector<Value> sourcesOfReads(const Sites &sites) {
  SmallVector<Value> roots;
  for (const ReadSite &site : sites.reads) {
    llvm::append_range(roots, placeOf(site.op));
    for (Operation *op = site.op->getParentOp(); op != sites.kernel; op = op->getParentOp())
      llvm::append_range(roots, op->getOperands().take_front(3));
  }
  return sourcesOf(roots);
}

FailureOr<Sites> Sites::find(func::FuncOp kernel, const Target &target) {
  Sites sites{kernel, &target, Timeline(kernel), AccessOrder(kernel)};
  bool hasTensorEngine = llvm::is_contained(target.chip.copyEngines, Engine::Tensor);
  kernel.walk([&](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    bool isOfTile = access && access.getTileType().getRank();
    if (isOfTile && !writesMemory(access))
      sites.reads.push_back(describeRead(access, sites));
    else if (auto store = dyn_cast<StoreOp>(op); store && isOfTile)
      sites.writes.push_back({store, hasTensorEngine && store.getTileType().getRank() == 2
                                         ? whyNotByTensor(store, sites.order)
                                         : obstacle(RemarkId::TmaTileShape, "write a matrix")});
    else if (auto product = dyn_cast<ProductOpInterface>(op))
      sites.products.push_back(product);
    else if (auto take = dyn_cast<TakeOp>(op))
      sites.takes.push_back(take);
    else if (auto grid = dyn_cast<GridOp>(op))
      sites.grid = grid;
    else if (auto roles = dyn_cast<RolesOp>(op))
      sites.ownRoles = roles;
    sites.hasLoops |= isa<scf::ForOp>(op);
    sites.masksInLoops |=
        isa<arith::SelectOp>(op) && isTile(op->getResult(0)) && op->getParentOfType<scf::ForOp>();
    sites.makesCalls |= op->hasAttr(attr::helper);
  });

  sites.isStencil = isOn(scheduleOrEmpty(kernel).getStencil());
  SmallVector<Value> operands;
  for (Operation *product : sites.products)
    llvm::append_range(operands, product->getOperands().take_front(2));
  sites.behindOperands = sourcesOf(operands);
  sites.neededEarly = sourcesOfReads(sites);

  bool delaysReads = target.hasPass("delay-reads");
  std::map<Operation *, LoopSurvey> surveys;
  for (ReadSite &site : sites.reads) {
    if (!site.loop)
      continue;
    LoopSurvey &survey = surveys.try_emplace(site.loop, site.loop).first->second;
    survey.describe(site);
    if (failed(survey.checkOrder(site)))
      return failure();
    if (auto load = dyn_cast<LoadOp>(*site.op);
        load && delaysReads && site.loopProducts && !site.ownBuffer && !site.markedStages)
      if (std::optional<Delay> delay = Delay::of(load))
        site.latestPlace = delay->place;
  }
  return sites;
}

void Sites::mark() const {
  for (auto [number, product] : llvm::enumerate(products))
    setInteger(product, attr::site, int64_t(number));
  for (auto [number, read] : llvm::enumerate(reads))
    setInteger(read.op, attr::site, int64_t(number));
  for (auto [number, write] : llvm::enumerate(writes))
    setInteger(write.op, attr::site, int64_t(number));
  kernel->removeAttr(attr::warps);
  kernel.walk([](scf::ForOp loop) {
    if (!loop->hasAttr(attr::lastStage))
      loop->removeAttr(attr::stages);
  });
}

} // namespace mlir::tile
