#include "pipeline/lowering/abi/OwnMemory.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

FailureOr<Value> placeOwnMemory(func::FuncOp kernel) {
  const Chip &chip = targetOf(kernel)->chip;
  ArithBuilder b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front()));
  Value end;
  for (MemoryOp memory : llvm::to_vector(kernel.getOps<MemoryOp>())) {
    b.setLoc(memory.getLoc());
    Value pointer;
    if (memory.getSpace() == Space::Private) {
      pointer = simt::PrivateMemoryOp::create(b, memory.getStaticBytes());
    } else if (memory.getSpace() == Space::Constant) {
      pointer = simt::ConstantMemoryOp::create(b, memory.getContentsAttr());
    } else if (Value length = memory.getLength()) {
      end = end ? end : b.index(getInteger(kernel, attr::sharedBytes).value_or(0));
      Value start =
          b.bitAnd(b.add(end, memory.getAlignment() - 1), -int64_t(memory.getAlignment()));
      end = b.add(start, b.mul(length, storageBytes(memory.getType())));
      RequireOp::create(
          b, b.both(b.ltUnsigned(length, chip.sharedBytes + 1), b.le(end, chip.sharedBytes)),
          llvm::formatv("with {0}, the kernel's shared memory must fit in the {1} bytes of {2}",
                        memory.getName(), chip.sharedBytes, chip.name)
              .str());
      pointer = movedBy(b, simt::SharedMemoryOp::create(b), start);
    } else if (std::optional<uint64_t> start = memory.getByteOffset()) {
      pointer = movedBy(b, simt::SharedMemoryOp::create(b), b.index(int64_t(*start)));
    } else {
      return memory.emitError("this memory has no place; run allocate-shared before this pass");
    }
    for (Operation *user : memory->getUsers())
      if (isa<PointerOp>(user))
        user->getResult(0).replaceAllUsesWith(pointer);
  }
  return end;
}

} // namespace mlir::tile
