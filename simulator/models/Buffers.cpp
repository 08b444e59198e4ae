// AMD's raw buffer instructions, from the ISA guides' "Vector Memory Buffer Instructions".
//
// Bounds are checked a word at a time. A word that is not wholly inside reads as zero, and is not
// written.
#include "simulator/models/Copies.h"
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile::sim {
namespace {

/// A descriptor is too wide for the host's pointers, so it stands for an entry here.
struct Descriptors : State {
  explicit Descriptors(Thread &) {}
  struct Descriptor {
    uint64_t base, size;
  };
  std::vector<Descriptor> made;
};

void makeDescriptor(ROCDL::MakeBufferRsrcOp op, Call &call) {
  requireModelled(call, !call[op.getStride()], "a stride");
  auto &made = call.thread.state<Descriptors>().made;
  call.give(made.size());
  made.push_back({call[op.getBase()], uint32_t(call[op.getNumRecords()])});
}

/// Gives `move` the offset in the data, the place and the size of each word that is in bounds.
template <typename Op>
void forEachWord(Op op, Call &call, Type type,
                 function_ref<void(uint32_t, std::byte *, uint32_t)> move) {
  auto [base, size] = call.thread.state<Descriptors>().made.at(call[op.getRsrc()]);
  uint64_t offset = call[op.getOffset()], uniform = call[op.getSoffset()];
  uint64_t checked = offset + (call.thread.machine().readings.checksUniformOffset ? uniform : 0);
  uint32_t bytes = sizeOf(type), word = std::min(bytes, 4U), inside = 0;
  for (; inside < bytes && checked + inside + word <= size; inside += word)
    move(inside,
         call.thread.touch(false, base + uniform + offset + inside, word, word,
                           isa<ROCDL::RawPtrBufferStoreOp>(op)),
         word);
  count(call, false, base + uniform + offset, bytes, inside);
}

void loadBuffer(ROCDL::RawPtrBufferLoadOp op, Call &call) {
  std::fill_n(call.result(), sizeOf(op.getType()), std::byte{0});
  forEachWord(op, call, op.getType(), [&](uint32_t at, std::byte *place, uint32_t size) {
    std::memcpy(call.result() + at, place, size);
  });
}

void storeBuffer(ROCDL::RawPtrBufferStoreOp op, Call &call) {
  forEachWord(op, call, op.getVdata().getType(), [&](uint32_t at, std::byte *place, uint32_t size) {
    std::memcpy(place, call.operand(op.getVdata()) + at, size);
  });
}

/// All lanes take their place in LDS from one scalar register, and the immediate moves both ends.
void loadToLds(ROCDL::RawPtrBufferLoadLdsOp op, Call &call) {
  constexpr uint32_t word = 4;
  Thread &thread = call.thread;
  auto bytes = uint32_t(call[op.getSize()]);
  requireModelled(call, bytes == word || bytes == 4 * word, "this size");
  thread.withActiveLanes([&](ArrayRef<Call *> lanes) {
    for (Call *other : llvm::make_filter_range(lanes, std::identity()))
      if ((*other)[op.getLdsPtr()] != call[op.getLdsPtr()])
        throw Fault(op, "divergent warp: {0} and {1} name different places in LDS for one load",
                    thread.name(), other->thread.name());
  });
  auto [base, size] = thread.state<Descriptors>().made.at(call[op.getRsrc()]);
  uint64_t immediate = call[op.getOffset()], offset = call[op.getVoffset()] + immediate,
           uniform = call[op.getSoffset()];
  uint64_t checked = offset + (thread.machine().readings.checksUniformOffset ? uniform : 0);
  uint64_t inside =
      std::min<uint64_t>(bytes, llvm::alignDown(size - std::min(size, checked), word));
  Copies &copies = thread.state<Copies>();
  copies.start(call, base + uniform + offset,
               call[op.getLdsPtr()] + immediate + thread.lane() * bytes, bytes, inside, word);
  copies.commit();
}

/// Accesses to global memory finish in order. Only the loads to LDS are counted here: any other may
/// be gone from the final code, where LLVM also adds the waits for registers.
void awaitCounters(ROCDL::SWaitcntOp op, Call &call) {
  uint32_t bits = op.getBitfield(), left = bits % 16 + (bits >> 14) * 16;
  call.thread.state<Copies>().await(call.thread, left);
}

} // namespace

Model findBufferModel(Operation *op) {
  return chooseModel(op, makeDescriptor, loadBuffer, storeBuffer, loadToLds, awaitCounters);
}

} // namespace mlir::tile::sim
