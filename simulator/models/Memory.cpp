// The simt dialect's loads, stores and atomics.
#include "pipeline/dialect/Simt.h"
#include "simulator/models/Models.h"

namespace mlir::tile::sim {

static void sharedMemory(simt::SharedMemoryOp, Call &call) {
  call.give(call.thread.block.sharedBase());
}

/// The place of a load's or a store's words, or null where it is masked off.
template <typename Op>
static std::byte *touch(Op op, Call &call) {
  bool isShared = simt::isShared(op.getAddress()), active = !op.getMask() || call[op.getMask()];
  uint32_t size = op.getWords().size() * sizeOf(op.getWords()[0].getType());
  uint64_t address = call[op.getAddress()];
  count(call, isShared, address, size, active ? size : 0);
  return active ? call.thread.touch(isShared, address, size, size, isa<simt::StoreOp>(op))
                : nullptr;
}

static void load(simt::LoadOp op, Call &call) {
  const std::byte *place = touch(op, call);
  uint32_t size = sizeOf(op.getType(0));
  for (unsigned word : llvm::seq(op.getNumResults()))
    std::memcpy(call.result(word), place ? place + word * size : call.operand(op.getOthers(), word),
                size);
}

static void store(simt::StoreOp op, Call &call) {
  std::byte *place = touch(op, call);
  uint32_t size = sizeOf(op.getWords()[0].getType());
  for (unsigned word = 0; place && word < op.getWords().size(); ++word)
    std::memcpy(place + word * size, call.operand(op.getWords(), word), size);
}

template <typename Unsigned, typename Float>
static Unsigned combine(arith::AtomicRMWKind kind, Unsigned x, Unsigned y, const Call &call) {
  using enum arith::AtomicRMWKind;
  using Signed = std::make_signed_t<Unsigned>;
  switch (kind) {
  case addf:
    return std::bit_cast<Unsigned>(std::bit_cast<Float>(x) + std::bit_cast<Float>(y));
  case addi:
    return x + y;
  case andi:
    return x & y;
  case ori:
    return x | y;
  case xori:
    return x ^ y;
  case maxs:
    return std::max<Signed>(x, y);
  case mins:
    return std::min<Signed>(x, y);
  case maxu:
    return std::max(x, y);
  case minu:
    return std::min(x, y);
  default:
    requireModelled(call, kind == assign, stringifyEnum(kind));
    return y;
  }
}

static std::byte *touchSharedAtomically(Call &call, uint64_t address, uint32_t size) {
  Access access = call.thread.access(/*writes=*/true);
  access.kind = Access::Kind::Atomic;
  return call.thread.block.cluster.touchShared(access, call.thread.clock, address, size, size);
}

static void atomic(simt::AtomicOp op, Call &call) {
  uint32_t size = sizeOf(op.getType());
  uint64_t address = call[op.getAddress()], value = call[op.getValue()];
  bool isShared = simt::isShared(op.getAddress());
  count(call, isShared, address, size, size);
  std::byte *place = isShared ? touchSharedAtomically(call, address, size)
                              : call.thread.touch(false, address, size, size, true);
  std::memcpy(call.result(), place, size);
  if (size == 4)
    write(place, combine<uint32_t, float>(op.getKind(), read<uint32_t>(place), value, call));
  else
    write(place, combine<uint64_t, double>(op.getKind(), read<uint64_t>(place), value, call));
}

/// The word around a narrow element may reach outside the memref, which is harmless if that part of
/// it does not change. So the bytes that change must be inside, and at least one byte.
static std::byte *touchChanges(Call &call, uint64_t address, uint32_t size, uint64_t changes) {
  bool touchesMemref = llvm::any_of(llvm::seq(size), [&](uint32_t byte) {
    return call.thread.machine().memory.holds(address + byte);
  });
  std::byte *place = call.thread.touch(false, address, touchesMemref ? 0 : size, size, true);
  for (uint32_t byte : llvm::seq(size))
    if (changes >> 8 * byte & 0xFF)
      call.thread.touch(false, address + byte, 1, 1, true);
  return place;
}

static void compareExchange(simt::CompareExchangeOp op, Call &call) {
  uint32_t size = sizeOf(op.getType());
  uint64_t address = call[op.getAddress()], changes = call[op.getExpected()] ^ call[op.getValue()];
  bool isShared = simt::isShared(op.getAddress());
  count(call, isShared, address, size, size);
  std::byte *place = isShared ? touchSharedAtomically(call, address, size)
                              : touchChanges(call, address, size, changes);
  std::memcpy(call.result(), place, size);
  if (!std::memcmp(place, call.operand(op.getExpected()), size))
    std::memcpy(place, call.operand(op.getValue()), size);
}

Model findMemoryModel(Operation *op) {
  return chooseModel(op, sharedMemory, load, store, atomic, compareExchange);
}

} // namespace mlir::tile::sim
