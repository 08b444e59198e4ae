#include "simulator/models/TensorMemory.h"

#include "pipeline/ir/Simt.h"
#include "simulator/models/Models.h"

#include <bit>

namespace mlir::tile::sim {

uint32_t TensorMemory::allocate(const Call &call, uint32_t count) {
  auto refusal = [&](const char *why) {
    return Fault(call.op, "bad allocation: {0} asks for {1} columns of tensor memory, {2}",
                 call.thread.name(), count, why);
  };
  if (count < 32 || count > columns || !std::has_single_bit(count))
    throw refusal("which is no power of two from 32 to 512");
  if (!mayAllocate)
    throw refusal("after its block has given up the right to");
  if (count > std::exchange(lastCount, count))
    throw refusal("which is more than its block last did");
  // From the top, so that code which takes the address for zero is found out.
  uint32_t end = columns;
  for (const auto &[first, other] : llvm::reverse(allocations))
    if (first + other.count + count > end)
      end = first;
  if (end < count)
    throw refusal("and would wait for ever, since its own block holds the rest");
  uint32_t bytes = lanes * count * cellBytes;
  allocations.try_emplace(end - count, call.op, count, std::vector(bytes, std::byte{0xFF}),
                          std::vector<Chunk>(bytes / History::chunkBytes));
  return end - count;
}

void TensorMemory::free(const Access &access, const Clock &start, uint32_t address,
                        uint32_t count) {
  auto found = allocations.find(address);
  if (found == allocations.end() || found->second.count != count)
    throw Fault(access.op,
                "bad allocation: {0} frees {1} columns of tensor memory from column {2}, which are "
                "not one allocation",
                access.thread->name(), count, address);
  for (uint32_t lane : llvm::seq(lanes))
    touch(access, start, tensorAddress(lane, address), count * cellBytes);
  allocations.erase(found);
}

void TensorMemory::noteGroup(const Call &call, NVVM::CTAGroupKind group) {
  if (group == NVVM::CTAGroupKind::CTA_2 && block.cluster.blocks.size() % 2)
    throw Fault(call.op, "out of bounds: {0} names a pair of blocks, in a cluster of {1}",
                call.thread.name(), block.cluster.blocks.size());
  firstGroup = firstGroup.value_or(std::pair(call.op, group));
  if (firstGroup->second != group)
    throw std::move(Fault(call.op, "mixed groups: a kernel's tcgen05 instructions are all for "
                                   "single blocks, or all for pairs")
                        .note(firstGroup->first, "this one is of the other kind"));
}

static Fault reportRace(const Access &later, const Access &earlier, StringRef cell) {
  return Fault(later.op, "race on {0}: this {1} may overtake another access", cell,
               later.describe())
      .note(earlier.op, "{0} between this {1} and it",
            later.thread->clock.follows(earlier.done)
                ? "there is no tcgen05.fence::after_thread_sync"
                : "a wait, a tcgen05.fence::before_thread_sync or a barrier is missing",
            earlier.describe());
}

std::byte *TensorMemory::touch(const Access &access, const Clock &start, uint32_t address,
                               uint32_t size, uint32_t skipped) {
  uint32_t lane = address >> 16, column = address & 0xFFFF,
           count = llvm::divideCeil(skipped + size, cellBytes);
  auto above = allocations.upper_bound(column);
  auto *found = above == allocations.begin() ? nullptr : &*std::prev(above);
  if (!found || lane >= lanes || column + count > found->first + found->second.count)
    throw Fault(access.op,
                "out of bounds: this {0} takes {1} columns from column {2} of lane {3} of tensor "
                "memory, which block {4} has not allocated",
                access.describe(), count, column, lane, block.position[0]);
  auto &[first, own] = *found;
  uint32_t offset = (lane * own.count + column - first) * cellBytes + skipped;
  History::forEachChunk(offset, size, [&](uint64_t number, uint16_t bytes) {
    Chunk &chunk = own.chunks[number];
    auto nameOf = [&](unsigned byte) {
      return llvm::formatv("column {0} of lane {1} of tensor memory",
                           first + (number * History::chunkBytes + byte) / cellBytes % own.count,
                           lane)
          .str();
    };
    if (std::optional<Race> race = chunk.history.add(access, start, Memory::Shared, bytes))
      throw reportRace(access, race->earlier, nameOf(race->byteInChunk));
    if (uint16_t missing = bytes & ~chunk.written; missing && !access.writes)
      throw Fault(access.op, "uninitialised: this {0} takes {1}, which nothing has written",
                  access.describe(), nameOf(std::countr_zero(missing)));
    chunk.written |= bytes;
  });
  return own.contents.data() + offset;
}

void TensorMemory::finish() {
  for (const auto &[first, own] : allocations)
    throw Fault(own.op,
                "leak: block {0} ends, and has not freed these {1} columns of tensor memory",
                block.position[0], own.count);
}

namespace {

constexpr unsigned quarterLanes = 32;

/// A warp's loads, and its stores. Its first thread keeps them.
struct Transfers : State {
  explicit Transfers(Thread &thread)
      : loads{thread.block.cluster.newActor()}, stores{thread.block.cluster.newActor()} {}
  Moment loads, stores; ///< The last of each.
};

/// Runs `action` once the whole warp is here, with what all its lanes' accesses follow. They must
/// agree on the `uniform` operands.
void asWarp(Call &call, ValueRange uniform,
            function_ref<void(ArrayRef<Call *>, TensorMemory &, const Clock &)> action) {
  call.thread.together(quarterLanes, [&](ArrayRef<Call *> warp) {
    Clock start = warp[0]->thread.state<TensorOrder>().clock;
    for (Call *own : warp) {
      start.meet(own->thread.state<TensorOrder>().clock);
      if (llvm::any_of(uniform, [&](Value x) { return (*own)[x] != (*warp[0])[x]; }))
        throw Fault(call.op, "divergent warp: {0} and {1} name different tensor memory",
                    warp[0]->thread.name(), own->thread.name());
    }
    action(warp, call.thread.block.state<TensorMemory>(), start);
  });
}

/// The two blocks of a pair allocate together, so each must know that the other has started.
void requirePartner(const Call &call, NVVM::CTAGroupKind group) {
  const ThreadBlock &own = call.thread.block;
  if (group == NVVM::CTAGroupKind::CTA_2 &&
      !call.thread.clock.follows(own.cluster.blocks[own.rank ^ 1].threads[0].start()))
    throw Fault(call.op,
                "bad allocation: {0} acts for a pair of blocks, and no barrier shows that the "
                "other has started",
                call.thread.name());
}

void allocateColumns(NVVM::Tcgen05AllocOp op, Call &call) {
  requireModelled(call, simt::isShared(op.getAddr()), "a generic address");
  asWarp(call, op->getOperands(), [&](ArrayRef<Call *> warp, TensorMemory &memory, const Clock &) {
    memory.noteGroup(*warp[0], op.getGroup());
    requirePartner(*warp[0], op.getGroup());
    write(warp[0]->thread.touch(true, call[op.getAddr()], 4, 4, true),
          memory.allocate(*warp[0], call[op.getNCols()]));
  });
}

void relinquishPermit(NVVM::Tcgen05RelinquishAllocPermitOp op, Call &call) {
  asWarp(call, {}, [&](ArrayRef<Call *> warp, TensorMemory &memory, const Clock &) {
    memory.noteGroup(*warp[0], op.getGroup());
    memory.relinquish();
  });
}

void freeColumns(NVVM::Tcgen05DeallocOp op, Call &call) {
  asWarp(call, op->getOperands(),
         [&](ArrayRef<Call *> warp, TensorMemory &memory, const Clock &start) {
           memory.noteGroup(*warp[0], op.getGroup());
           memory.free(warp[0]->thread.access(true), start, call[op.getTaddr()],
                       call[op.getNCols()]);
         });
}

/// The lane and the column, from the instruction's address, of one thread's register.
std::pair<uint32_t, uint32_t> cellOf(NVVM::Tcgen05LdStShape shape, unsigned thread, unsigned word) {
  using enum NVVM::Tcgen05LdStShape;
  switch (shape) {
  case SHAPE_16X256B:
    return {thread / 4 + word / 2 % 2 * 8, word / 4 * 8 + thread % 4 * 2 + word % 2};
  case SHAPE_16X128B:
    return {thread / 4 + word % 2 * 8, word / 2 * 4 + thread % 4};
  case SHAPE_16X64B:
    return {thread / 4 + thread % 2 * 8, word * 2 + thread / 2 % 2};
  default:
    return {thread, word};
  }
}

/// `move` gets a thread's call, the number of its register, and that register's cell.
template <typename Op>
void transferCells(Op op, Call &call, Value words,
                   function_ref<void(Call &, unsigned, std::byte *)> move) {
  constexpr bool writes = std::is_same_v<Op, NVVM::Tcgen05StOp>;
  requireModelled(call, !op.getOffset(), "two halves");
  asWarp(
      call, op.getTmemAddr(), [&](ArrayRef<Call *> warp, TensorMemory &memory, const Clock &start) {
        Thread &first = warp[0]->thread;
        Moment &done = writes ? first.state<Transfers>().stores : first.state<Transfers>().loads;
        ++done.time;
        Access access{op, &first, done, Access::Kind::Background, writes};
        uint32_t base = call[op.getTmemAddr()], quarter = first.number / quarterLanes % 4;
        for (auto [thread, own] : llvm::enumerate(warp))
          for (unsigned word : llvm::seq(sizeOf(words.getType()) / TensorMemory::cellBytes)) {
            uint32_t address =
                base + std::apply(tensorAddress, cellOf(op.getShape(), thread, word));
            if ((address >> 16) / quarterLanes != quarter)
              throw Fault(
                  op,
                  "out of bounds: {0} takes lane {1} of tensor memory, and its warp reaches only "
                  "{2} to {3}",
                  own->thread.name(), address >> 16, quarter * quarterLanes,
                  (quarter + 1) * quarterLanes - 1);
            move(*own, word, memory.touch(access, start, address, TensorMemory::cellBytes));
          }
      });
}

void loadCells(NVVM::Tcgen05LdOp op, Call &call) {
  requireModelled(call, !op.getPack(), "packing");
  transferCells(op, call, op.getRes(), [](Call &own, unsigned word, std::byte *cell) {
    write(own.result(), read<uint32_t>(cell), word);
  });
}

void storeCells(NVVM::Tcgen05StOp op, Call &call) {
  requireModelled(call, !op.getUnpack(), "unpacking");
  transferCells(op, call, op.getVal(), [&](Call &own, unsigned word, std::byte *cell) {
    write(cell, read<uint32_t>(own.operand(op.getVal()), word));
  });
}

void awaitTransfers(NVVM::Tcgen05WaitOp op, Call &call) {
  call.thread.together(quarterLanes, [&](ArrayRef<Call *> warp) {
    const Transfers &all = warp[0]->thread.state<Transfers>();
    for (Call *own : warp)
      own->thread.state<TensorOrder>().clock.advanceTo(
          op.getKind() == NVVM::Tcgen05WaitKind::LOAD ? all.loads : all.stores);
  });
}

void fenceTensorMemory(NVVM::Tcgen05FenceOp op, Call &call) {
  Clock &own = call.thread.clock, &ordered = call.thread.state<TensorOrder>().clock;
  op.getKind() == NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC ? own.join(ordered)
                                                             : ordered.join(own);
}

} // namespace

Model findTensorMemoryModel(Operation *op) {
  return chooseModel(op, allocateColumns, relinquishPermit, freeColumns, loadCells, storeCells,
                     awaitTransfers, fenceTensorMemory);
}

} // namespace mlir::tile::sim
