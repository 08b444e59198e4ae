#include "targets/nvidia/hopper/Pairing.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::nvidia {

Operation *epilogueOf(RolesOp roles) {
  auto check = [](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ChannelType>)));
  };
  Operation *first = nullptr;
  for (Operation &op : llvm::reverse(*gridOfRole(roles.getRegion(0)).getBody())) {
    if (op.walk(check).wasInterrupted())
      break;
    first = &op;
  }
  return first;
}

/// Makes each point of `grid` a pair. Gives whether this block's own point exists.
static Value pairUp(GridOp grid, ArrayRef<Value> pairsAlong, ArrayRef<Value> pairs) {
  ArithBuilder b(grid.getLoc(), OpBuilder::atBlockBegin(grid.getBody()));
  Value rank = b.bitAnd(gpu::BlockIdOp::create(b, gpu::Dimension::x), pairedBlocks - 1), exists;
  for (auto [point, count, isPaired, halved] :
       llvm::zip(grid.getBody()->getArguments().take_back(2),
                 MutableArrayRef(grid.getCountsMutable().begin(), grid.getCountsMutable().end())
                     .take_back(2),
                 pairsAlong, pairs)) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(point.getUses()));
    Value own = b.select(isPaired, b.add(b.mul(point, pairedBlocks), rank), point);
    exists = b.both(exists, b.lt(own, count.get()));
    own = b.min(own, b.sub(count.get(), 1));
    for (OpOperand *use : uses)
      use->set(own);
    count.set(halved);
  }
  return exists;
}

void pairNeighbours(RolesOp roles, ArrayRef<Value> pairsAlong) {
  GridOp consumers = gridOfRole(roles.getRegion(0));
  Operation *epilogue = epilogueOf(roles);
  ArithBuilder b(roles);
  SmallVector<Value> pairs;
  for (auto [count, isPaired] : llvm::zip(consumers.getCounts().take_back(2), pairsAlong))
    pairs.push_back(b.select(isPaired, b.divUnsigned(b.add(count, 1), pairedBlocks), count));
  for (Region &role : roles.getBodies().drop_front())
    pairUp(gridOfRole(role), pairsAlong, pairs);
  Value exists = pairUp(consumers, pairsAlong, pairs);
  guardRest({roles.getLoc(), epilogue}, exists);
  attr::cluster.set(kernelOf(roles), b.getDenseI32ArrayAttr({pairedBlocks, 1, 1}));
}

void awaitAllSlots(RolesOp roles, Value channel) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(roles.getLoc(), &roles.getRegion(producerRole).front());
  for (unsigned slot = 0; slot < cast<ChannelType>(channel.getType()).getSlots(); ++slot)
    AcquireOp::create(b, channel);
}

} // namespace mlir::tile::nvidia
