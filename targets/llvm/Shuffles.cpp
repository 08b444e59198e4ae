#include "targets/llvm/Shuffles.h"

#include "pipeline/ir/Target.h"

namespace mlir::tile {

void expandShuffles(ModuleOp module,
                    function_ref<Value(ArithBuilder &, const Shuffle &)> exchange) {
  int64_t lanes = targetOf(module)->chip.warpSize;
  module.walk([&](gpu::ShuffleOp op) {
    using enum gpu::ShuffleMode;
    ArithBuilder b(op);
    Value lane = b.convert(gpu::LaneIdOp::create(b, b.getIndexAttr(lanes)), b.getI32Type());
    Value offset = op.getOffset(), width = b.min(op.getWidth(), lanes);
    Value source = op.getMode() == XOR    ? b.bitXor(lane, offset)
                   : op.getMode() == UP   ? b.sub(lane, offset)
                   : op.getMode() == DOWN ? b.add(lane, offset)
                                          : offset;
    Value takesPart = getConstantIntValue(width) == lanes ? b.boolean(true) : b.lt(lane, width);
    Value isValid = b.both(takesPart, b.ltUnsigned(source, width));
    Value word = exchange(b, {op, width, takesPart, b.select(isValid, source, lane)});
    op->replaceAllUsesWith(ValueRange{word, isValid});
    op.erase();
  });
}

} // namespace mlir::tile
