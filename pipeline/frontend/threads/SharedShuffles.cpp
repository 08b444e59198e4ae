// Where warps are only logical, a shuffle needs barriers, and so needs the whole block.

#include "pipeline/frontend/threads/Collectives.h"

namespace mlir::tile {

LogicalResult shuffleInMemory(func::FuncOp kernel, const ThreadPlace &place, const Chip &chip) {
  SmallVector<gpu::ShuffleOp> shuffles;
  kernel.walk([&](gpu::ShuffleOp op) { shuffles.push_back(op); });
  if (shuffles.empty())
    return success();
  IntegerAnalysis uniformity;
  for (gpu::ShuffleOp op : shuffles)
    if (failed(bringAllThreads(op, uniformity)))
      return op.emitError() << "on " << chip.name
                            << " lanes exchange values through shared memory, so all of a block's "
                               "threads must come here equally often; compute the bounds of the "
                               "loops around this outside any branch, the same in all threads";

  Value words = sharedScratch(kernel, shuffles[0].getLoc(), place.mostThreads,
                              shuffles[0].getValue().getType());
  for (gpu::ShuffleOp op : shuffles) {
    using enum gpu::ShuffleMode;
    ArithBuilder b(op);
    Value offset = b.convert(op.getOffset(), b.getIndexType());
    Value lane = op.getMode() == XOR    ? b.bitXor(place.lane, offset)
                 : op.getMode() == UP   ? b.sub(place.lane, offset)
                 : op.getMode() == DOWN ? b.add(place.lane, offset)
                                        : offset;
    Value source = b.add(b.mul(place.warp, chip.warpSize), lane);
    Value valid =
        b.both(b.ltUnsigned(lane, b.min(b.convert(op.getWidth(), b.getIndexType()), chip.warpSize)),
               b.lt(source, place.threads));
    memref::StoreOp::create(b, op.getValue(), words, place.number);
    gpu::BarrierOp::create(b);
    Value moved = memref::LoadOp::create(b, words, b.select(valid, source, place.number));
    gpu::BarrierOp::create(b);
    op->replaceAllUsesWith(ValueRange{moved, valid});
    op.erase();
  }
  return success();
}

} // namespace mlir::tile
