// How each tile travels to or from global memory.
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/TensorStores.h"
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

/// TMA takes a time for each box, however small. On an H200 a product with tiles of 2 KiB is 1.45
/// times as fast with cp.async.
static bool hasOnlySmallTiles(scf::ForOp loop, const Plan &plan) {
  constexpr int64_t smallBytes = 2048;
  return loop && llvm::all_of(plan.sites->reads, [&](const ReadSite &site) {
           VectorType tile = site.op.getTileType();
           const StagedTile *buffer = site.loop == loop ? plan.bufferOf(site) : nullptr;
           return !buffer || (!buffer->feedsWarpgroups &&
                              tile.getNumElements() * storageBytes(tile) <= smallBytes);
         });
}

/// A block of one warp needs no barrier after its own copies. With cp.async, attention that decodes
/// from pages of 4 KiB takes 140 us on an H200, and with TMA 146.
static bool prefersThreads(const ReadSite &site, const Plan &plan) {
  return (plan.warps == 1 || hasOnlySmallTiles(site.loop, plan)) && !plan.sites->ownRoles &&
         !site.whyNotCopiedBy(Engine::Threads);
}

static Route chooseRoute(const ReadSite &site, std::optional<Route> wanted, Plan &plan,
                         const Constraints &constraints) {
  if (auto copy = dyn_cast<CopyAsyncOp>(*site.op))
    return routeOf(copy.getEngine());
  if (!plan.bufferOf(site))
    return Route::Registers;
  if (plan.bufferOf(site)->isRounded)
    return Route::Tensor;
  if (!wanted && prefersThreads(site, plan))
    wanted = Route::Threads;
  for (Engine engine : plan.sites->chip().copyEngines) {
    std::string missed = "not copied by " + nameOf(engine, plan.sites->chip()).str();
    if (wanted == Route::Shared || (wanted == Route::Threads && engine == Engine::Tensor))
      continue;
    if (const Obstacle &found = site.whyNotCopiedBy(engine))
      plan.misses.push_back({site.op, missed, *found});
    else if (plan.bufferOf(site)->isTransposed)
      plan.misses.push_back(
          {site.op,
           missed,
           {RemarkId::OperandOrder, "store this operand with k as its last dimension"}});
    else if (constraints.allows("copy-async", plan, site.op, missed))
      return routeOf(engine);
  }
  return Route::Shared;
}

void chooseReadRoutes(Plan &plan, const Constraints &constraints) {
  for (auto [number, site] : llvm::enumerate(plan.sites->reads)) {
    ReadAttr wanted = constraints.read(number);
    // Only one route has the field `ring`.
    std::optional<Route> route =
        wanted.getRing() ? wanted.getRoute().value_or(Route::Shared) : wanted.getRoute();
    plan.reads.push_back({chooseRoute(site, route, plan, constraints)});
  }
  plan.writes.resize(plan.sites->writes.size());
}

bool chooseTensorStores(Plan &plan, const Constraints &constraints) {
  constexpr StringLiteral missed = "not written by TMA";
  DenseMap<Operation *, const MatrixInstruction *> byGroups;
  for (auto [op, product] : llvm::zip(plan.sites->products, plan.products))
    // Each warp sends whole rows, and a swapped instruction gives it columns.
    if (product.instruction->issuer == Issuer::Warpgroup && !product.instruction->isSwapped)
      byGroups[op] = product.instruction;
  // The total of a split sum is read from shared memory, in the layout that suits its write.
  if (byGroups.empty() || plan.sumBlocks > 1)
    return false;

  bool any = false;
  for (auto [number, site] : llvm::enumerate(plan.sites->writes)) {
    Operation *product =
        productBehind(site.op.getValue(), [&](Operation *op) { return byGroups.contains(op); });
    if (!product || constraints.write(number).getRoute() == Route::Registers)
      continue;
    if (site.whyNotByTensor) {
      plan.misses.push_back({site.op, missed.str(), *site.whyNotByTensor});
    } else if (constraints.allows("store-async", plan, site.op, missed)) {
      plan.writes[number].boxes = boxesFor(site.op.getTileType(), *byGroups[product],
                                           plan.blockAt(site.op), /*isSingle=*/false);
      any = true;
    }
  }
  return any;
}

bool chooseSingleBoxes(Plan &plan, const Constraints &constraints) {
  bool any = false;
  for (auto [number, write] : llvm::enumerate(plan.writes))
    if (BoolAttr wanted = constraints.write(number).getSingleBox();
        write.boxes && !isOff(wanted) && (write.boxes.getSlots() > 1 || isOn(wanted))) {
      write.boxes = BufferType::get(write.boxes.getTile(), 1, write.boxes.getSwizzle());
      any = write.hasSingleBox = true;
    }
  return any;
}

} // namespace mlir::tile
