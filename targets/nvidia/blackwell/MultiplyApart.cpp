// The consumers' loop first takes the form that the multiplier will run, and then moves there.

#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/transforms/roles/CloneSlice.h"
#include "targets/nvidia/blackwell/Passes.h"
#include "targets/nvidia/blackwell/Sums.h"
#include "targets/nvidia/hopper/Pairing.h"

namespace mlir::tile {

#define GEN_PASS_DEF_MULTIPLYAPART
#include "targets/nvidia/blackwell/Passes.h.inc"

namespace nvidia {
namespace {

/// The wait for `product`, if its loop only carries its sums. Otherwise null.
MmaWaitOp waitOfAccumulation(MmaAsyncOp product, scf::ForOp loop) {
  auto carried = dyn_cast<BlockArgument>(product.getAcc());
  if (!carried || carried.getOwner() != loop.getBody() || isTile(product.getA()) ||
      isTile(product.getB()))
    return nullptr;
  auto wait = loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp<MmaWaitOp>();
  return wait && llvm::equal(wait.getAccs(), product->getResults()) ? wait : nullptr;
}

class Separator {
public:
  Separator(RolesOp roles, scf::ForOp loop)
      : roles(roles), loop(loop), target(*targetOf(roles)), b(roles),
        products(loop.getOps<MmaAsyncOp>()) {}

  void run() {
    for (ReceiveOp receive : loop.getOps<ReceiveOp>())
      awaitAllSlots(roles, receive.getChannel());
    allocate();
    b.setInsertionPoint(loop);
    auto acquire = AcquireOp::create(b, channel);
    b.setInsertionPointAfter(loop);
    auto send = SendOp::create(b, channel, acquire);
    receiveSums();
    for (auto [product, own] : llvm::zip(products, cells))
      startInCells(product, own, acquire);
    moveToMultiplier(acquire, send);
    explain(loop) << "loop: one more warp starts its products"
                  << (cast<ChannelType>(channel.getType()).getSlots() > 1
                          ? ", under the epilogue of the iteration before"
                          : "");
    eraseDeadOps(roles);
  }

private:
  void allocate() {
    auto types = llvm::map_to_vector(products, [&](MmaAsyncOp product) {
      return cellsFor(product, *instructionOf(product, target));
    });
    int64_t columns =
        llvm::sum_of(llvm::map_range(types, std::mem_fn(&blackwell::CellsType::getColumns)));
    bool hasNextTile = isOn(plannedOrder(roles).getPersistent());
    unsigned slots = hasNextTile && 2 * columns <= target.chip.tensorColumns ? 2 : 1;
    b.setInsertionPointToStart(&kernelOf(roles).front());
    channel = ChannelOp::create(b, b.getType<ChannelType>(slots, ArrayRef<Type>(), 1));
    b.setInsertionPoint(roles);
    for (blackwell::CellsType type : types)
      cells.push_back(allocateCells(b, type.withSlots(slots)));
  }

  /// The products start from zero. What the loop started from is added once the cells are free.
  void receiveSums() {
    Value low = loop.getLowerBound(), high = loop.getUpperBound();
    Value hasRun = loop.getUnsignedCmp() ? b.ltUnsigned(low, high) : b.lt(low, high);
    Value slot = ReceiveOp::create(b, channel, ValueRange());
    auto release = ReleaseOp::create(b, channel, Value());
    ArithBuilder reader(release);
    for (auto [product, own] : llvm::zip(products, cells)) {
      reader.setLoc(product.getLoc());
      auto carried = cast<BlockArgument>(product.getAcc());
      Value start = loop.getTiedLoopInit(carried)->get();
      Value total = loadSums(
          reader, blackwell::SlotOp::create(reader, own, slot), layoutOfSums(product), hasRun,
          isZero(start) ? start : identityOf(reader, vector::CombiningKind::ADD, start.getType()));
      loop.getTiedLoopResult(carried).replaceAllUsesWith(isZero(start) ? total
                                                                       : b.add(total, start));
    }
  }

  void startInCells(MmaAsyncOp product, Value own, Value slot) {
    MmaWaitOp wait = waitOfAccumulation(product, loop);
    ArithBuilder at(product);
    Value sums = blackwell::SlotOp::create(at, own, slot);
    blackwell::MmaOp::create(at, product.getA(), product.getB(), sums,
                             at.ne(loop.getInductionVar(), loop.getLowerBound()), ValueRange(),
                             Value(), product.getInstruction());
    wait.getResult(0).replaceAllUsesWith(product.getAcc());
    wait.erase();
    product.erase();
  }

  /// All that touches a channel, a buffer or cells goes. The scalars that it needs are copied.
  void moveToMultiplier(AcquireOp acquire, SendOp send) {
    auto isBlockWide = [](Value x) { return x.getType().hasTrait<BlockWide>(); };
    llvm::SetVector<Operation *> moved;
    moved.insert(acquire);
    for (Operation &op : loop.getOps())
      if (llvm::any_of(op.getOperands(), isBlockWide))
        moved.insert(&op);
    moved.insert(send);
    ProducerSlice slice;
    for (Operation *op : moved)
      slice.add(op,
                llvm::filter_to_vector<6>(
                    op->getOperands(),
                    [&](Value x) { return !isBlockWide(x) && !moved.contains(x.getDefiningOp()); }),
                Engine::Tensor);
    IRMapping values;
    b.setInsertionPointToStart(&roles.getRegion(multiplierRole).front());
    cloneSlice(slice, roles.getRegion(0).front(), b, values, nullptr);
    for (Operation *op : llvm::reverse(moved))
      op->erase();
  }

  RolesOp roles;
  scf::ForOp loop;
  const Target &target;
  ArithBuilder b;
  SmallVector<MmaAsyncOp> products;
  SmallVector<Value> cells; ///< For each product.
  Value channel;
};

void multiplyApart(RolesOp roles) {
  SmallVector<MmaAsyncOp> products;
  roles.walk([&](MmaAsyncOp product) { products.push_back(product); });
  auto loop = products.empty() ? nullptr : dyn_cast<scf::ForOp>(products[0]->getParentOp());
  if (loop && llvm::all_of(products, [&](MmaAsyncOp one) { return waitOfAccumulation(one, loop); }))
    Separator(roles, loop).run();
  else
    warnOfUnmetSchedule(roles, "a multiplier");
}

} // namespace
} // namespace nvidia

namespace {
struct MultiplyApartPass : impl::MultiplyApartBase<MultiplyApartPass> {
  void runOnTileKernel() override {
    if (scheduleOrEmpty(getOperation()).getRoles().size() == multiplierRole + 1)
      for (RolesOp roles : getOperation().getOps<RolesOp>())
        if (roles.getNumRegions() > multiplierRole)
          nvidia::multiplyApart(roles);
  }
};
} // namespace

} // namespace mlir::tile
