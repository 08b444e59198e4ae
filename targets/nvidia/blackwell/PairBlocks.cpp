#include "pipeline/analysis/Buffers.h"
#include "pipeline/analysis/Neighbours.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/blackwell/Passes.h"
#include "targets/nvidia/hopper/Pairing.h"
#include "targets/nvidia/hopper/Rules.h"

namespace mlir::tile {

#define GEN_PASS_DEF_PAIRBLOCKS
#include "targets/nvidia/blackwell/Passes.h.inc"

namespace nvidia {

/// Halves a buffer along `dim`, and likewise its views and the channel that carries it.
static void halve(Value buffer, unsigned dim) {
  auto type = cast<BufferType>(buffer.getType());
  VectorType half =
      VectorType::Builder(type.getTile()).setDim(dim, type.getTile().getDimSize(dim) / 2);
  buffer.setType(BufferType::get(half, type.getSlots()));
  for (Operation *user : buffer.getUsers())
    if (isBufferView(user)) {
      halve(user->getResult(0), dim ^ isa<TransposedOp>(user));
    } else if (auto receive = dyn_cast<ReceiveOp>(user)) {
      auto tiles = llvm::map_to_vector(receive.getRings(),
                                       [](Value ring) -> Type { return tileTypeOf(ring); });
      receive.getChannel().setType(ChannelType::get(type.getContext(), type.getSlots(), tiles, 1));
    }
}

/// Has `copy` bring only this block's half of the right operand of `product`.
static void fetchHalf(CopyAsyncOp copy, blackwell::MmaOp product) {
  unsigned dim = 1;
  for (Value view = product.getB(); view != wholeOf(view);
       view = view.getDefiningOp()->getOperand(0))
    dim ^= bool(view.getDefiningOp<TransposedOp>());
  halve(allocationsOf(product.getB())[0], dim);
  ArithBuilder b(copy);
  OpOperand &index = copy.getIndicesMutable()[copy.getDims()[dim]];
  Value rank = b.convert(rankInPair(b), b.getIndexType());
  index.set(b.add(index.get(), b.mul(rank, copy.getTileType().getDimSize(dim))));
  explain(copy) << "read: two blocks each hold half of this tile, and share their products";
}

static void leaveToFirstBlock(GridOp grid) {
  ArithBuilder b(grid);
  guardRest({grid.getLoc(), &grid.getBody()->front()}, b.eq(rankInPair(b), 0));
}

static void pairBlocks(RolesOp roles) {
  SmallVector<blackwell::MmaOp> products;
  roles.walk([&](blackwell::MmaOp product) { products.push_back(product); });
  DenseMap<Operation *, CopyAsyncOp> halved; // By their rings.
  roles.walk([&](CopyAsyncOp copy) {
    if (isOn(plannedRead(copy).getMulticast()))
      halved[allocationsOf(copy.getBuffer())[0]] = copy;
  });
  if (products.empty() || halved.empty())
    return;
  auto copyOf = [&](blackwell::MmaOp one) { return halved.lookup(allocationsOf(one.getB())[0]); };
  std::optional<unsigned> axis;
  if (llvm::all_of(products, copyOf) && epilogueOf(roles))
    axis = axisThatShares(copyOf(products[0]), gridOfRole(roles.getRegion(producerRole)));
  if (!axis)
    return warnOfUnmetSchedule(roles, "pairs of blocks");

  for (blackwell::MmaOp product : products)
    fetchHalf(copyOf(product), product);
  ArithBuilder b(roles);
  pairNeighbours(roles, {b.boolean(axis == 0), b.boolean(axis == 1)});
  leaveToFirstBlock(gridOfRole(roles.getRegion(multiplierRole)));
  // The multiplier waits for the consumers of both blocks.
  roles.getRegion(multiplierRole).walk([&](SendOp send) {
    ChannelType type = send.getChannel().getType();
    send.getChannel().setType(
        b.getType<ChannelType>(type.getSlots(), type.getTiles(), pairedBlocks));
  });
  blackwell::memoryOf(roles).setPaired(true);
}

} // namespace nvidia

namespace {
struct PairBlocksPass : impl::PairBlocksBase<PairBlocksPass> {
  void runOnTileKernel() override {
    llvm::for_each(getOperation().getOps<RolesOp>(), nvidia::pairBlocks);
  }
};
} // namespace

} // namespace mlir::tile
