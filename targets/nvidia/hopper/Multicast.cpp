// Blocks pair one above the other, unless side by side leaves fewer over.

#include "pipeline/analysis/Neighbours.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/hopper/Pairing.h"
#include "targets/nvidia/hopper/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_MULTICAST
#include "targets/nvidia/hopper/Passes.h.inc"

static void multicast(RolesOp roles) {
  // `pair-blocks` serves a kernel that has a multiplier.
  if (roles.getNumRegions() != producerRole + 1 ||
      roles.getRegion(producerRole).getOps<GridOp>().empty())
    return;
  GridOp producer = nvidia::gridOfRole(roles.getRegion(producerRole));
  Operation *epilogue = nvidia::epilogueOf(roles);

  // The copies that neighbours along each axis both make.
  std::array<SmallVector<CopyAsyncOp>, 2> common;
  producer.walk([&](CopyAsyncOp copy) {
    if (!isOn(plannedRead(copy).getMulticast()))
      return;
    if (std::optional<unsigned> axis = axisThatShares(copy, producer); axis && epilogue)
      common[*axis].push_back(copy);
    else
      warnOfUnmetSchedule(copy, "multicast");
  });
  if (common[0].empty() && common[1].empty())
    return;

  ArithBuilder b(roles);
  Value rows = producer.getCounts().take_back(2)[0], columns = producer.getCounts().back();
  auto isOdd = [&](Value x) { return b.ne(b.bitAnd(x, 1), 0); };
  Value inRows = b.both(isOdd(rows), b.bitOr(b.bitXor(isOdd(columns), 1), b.lt(rows, columns)));
  Value pairsAlong[] = {b.bitXor(inRows, 1), inRows};
  llvm::SetVector<Value> channels;
  for (auto [copies, isPaired] : llvm::zip(common, pairsAlong))
    for (CopyAsyncOp copy : copies) {
      copy.getMulticastMutable().assign(isPaired);
      channels.insert(copy.getQueue());
      explain(copy)
          << "read: two blocks that both need this tile may each fetch half of it for both";
    }
  for (Value channel : channels) {
    auto type = cast<ChannelType>(channel.getType());
    channel.setType(b.getType<ChannelType>(type.getSlots(), type.getTiles(), pairedBlocks));
    nvidia::awaitAllSlots(roles, channel);
  }
  nvidia::pairNeighbours(roles, pairsAlong);
}

namespace {
struct MulticastPass : impl::MulticastBase<MulticastPass> {
  void runOnTileKernel() override { llvm::for_each(getOperation().getOps<RolesOp>(), multicast); }
};
} // namespace

} // namespace mlir::tile
