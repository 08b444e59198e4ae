// Loads, stores and atomics.
#include "pipeline/ir/Simt.h"
#include "simulator/models/Habits.h"
#include "simulator/models/Models.h"
#include "targets/nvidia/hopper/Hopper.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::sim {

Value accessedPointer(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<LLVM::LoadOp, LLVM::StoreOp>([](auto access) { return access.getAddr(); })
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>([](auto access) { return access.getPtr(); })
      .Default(Value());
}

/// Whether it points into the shared memory of this block or, by way of `mapa`, of any in its
/// cluster.
static bool isInCluster(Value pointer) {
  return simt::isShared(pointer) || pointer.getDefiningOp<NVVM::MapaOp>();
}

namespace {
/// Where an access goes. A generic pointer may be into any memory, and only its value tells which.
struct Place {
  Place(Call &call, Value pointer)
      : address(call[pointer]), isGeneric(!simt::spaceOf(pointer)),
        isShared(isGeneric ? llvm::isUInt<32>(address) : isInCluster(pointer)) {}

  std::byte *touch(Call &call, const Access &access, uint32_t size, uint32_t alignment) const {
    if (isGeneric && call.thread.owns(address, size))
      return std::bit_cast<std::byte *>(address);
    count(call, isShared, address, size, size);
    return call.thread.touch(access, isShared, address, size, alignment);
  }

  uint64_t address;
  bool isGeneric, isShared;
};
} // namespace

static void sharedMemory(LLVM::AddressOfOp, Call &call) {
  call.give(call.thread.block.sharedBase());
}

static void load(LLVM::LoadOp op, Call &call) {
  requireModelled(call, op.getOrdering() == LLVM::AtomicOrdering::not_atomic, "an ordering");
  uint32_t size = sizeOf(op.getType());
  std::byte *place =
      Place(call, op.getAddr())
          .touch(call, call.thread.access(/*writes=*/false), size, op.getAlignment().value_or(1));
  std::memcpy(call.result(), place, size);
}

static void store(LLVM::StoreOp op, Call &call) {
  requireModelled(call, op.getOrdering() == LLVM::AtomicOrdering::not_atomic, "an ordering");
  uint32_t size = sizeOf(op.getValue().getType());
  std::byte *place =
      Place(call, op.getAddr())
          .touch(call, call.thread.access(/*writes=*/true), size, op.getAlignment().value_or(1));
  std::memcpy(place, call.operand(op.getValue()), size);
}

static Access atomicAccess(Call &call) {
  Access access = call.thread.access(/*writes=*/true);
  access.kind = Access::Kind::Atomic;
  return access;
}

template <typename Unsigned, typename Float>
static Unsigned combine(LLVM::AtomicBinOp kind, Unsigned x, Unsigned y, const Call &call) {
  using enum LLVM::AtomicBinOp;
  using Signed = std::make_signed_t<Unsigned>;
  switch (kind) {
  case fadd:
    return std::bit_cast<Unsigned>(std::bit_cast<Float>(x) + std::bit_cast<Float>(y));
  case add:
    return x + y;
  case _and:
    return x & y;
  case _or:
    return x | y;
  case _xor:
    return x ^ y;
  case max:
    return std::max<Signed>(x, y);
  case min:
    return std::min<Signed>(x, y);
  case umax:
    return std::max(x, y);
  case umin:
    return std::min(x, y);
  default:
    requireModelled(call, kind == xchg, stringifyEnum(kind));
    return y;
  }
}

/// NVIDIA's atomic add of f16 or bf16 rounds once, and keeps subnormals.
static void addHalf(std::byte *place, const std::byte *term, Type type) {
  auto at = [&](const std::byte *bits) {
    return APFloat(cast<FloatType>(type).getFloatSemantics(), APInt(16, read<uint16_t>(bits)));
  };
  write(place, uint16_t((at(place) + at(term)).bitcastToAPInt().getZExtValue()));
}

static void atomic(LLVM::AtomicRMWOp op, Call &call) {
  uint32_t size = sizeOf(op.getType());
  bool addsHalf = size == 2 && op.getBinOp() == LLVM::AtomicBinOp::fadd;
  requireModelled(call, op.getType().isIntOrFloat() && (size >= 4 || addsHalf), "this type");
  Place target(call, op.getPtr());
  std::byte *place = target.touch(call, atomicAccess(call), size, size);
  const std::byte *value = call.operand(op.getVal());
  std::memcpy(call.result(), place, size);
  bool flushes = op.getBinOp() == LLVM::AtomicBinOp::fadd && size == 4 && !target.isShared &&
                 habitsOf(call.thread.machine().chip).atomicAddFlushes;
  if (addsHalf)
    addHalf(place, value, op.getType());
  else if (flushes)
    write(place, flushed(flushed(read<float>(place)) + flushed(read<float>(value))));
  else if (size == 4)
    write(place, combine<uint32_t, float>(op.getBinOp(), read<uint32_t>(place),
                                          read<uint32_t>(value), call));
  else
    write(place, combine<uint64_t, double>(op.getBinOp(), read<uint64_t>(place),
                                           read<uint64_t>(value), call));
}

/// red.add, on a vector.
static void addWide(hopper::AddOp op, Call &call) {
  Type element = op.getTerms()[0].getType();
  uint32_t size = op.getTerms().size() * sizeOf(element);
  std::byte *place = Place(call, op.getAddress()).touch(call, atomicAccess(call), size, size);
  for (Value term : op.getTerms()) {
    if (element.isF32())
      write(place, flushed(flushed(read<float>(place)) + flushed(read<float>(call.operand(term)))));
    else
      addHalf(place, call.operand(term), element);
    place += sizeOf(element);
  }
}

/// The word around a narrow element may reach outside the memref, or hold what other threads write,
/// which is harmless if that part of it does not change. So only the bytes that change are touched.
/// At least one must be inside.
static std::byte *touchChanges(Call &call, const Place &word, uint32_t size, uint64_t changes) {
  auto touch = [&](uint32_t first, uint32_t bytes, uint32_t alignment) {
    return call.thread.touch(atomicAccess(call), word.isShared, word.address + first, bytes,
                             alignment);
  };
  count(call, word.isShared, word.address, size, size);
  bool isInside = word.isShared || llvm::any_of(llvm::seq(size), [&](uint32_t byte) {
                    return call.thread.machine().memory.holds(word.address + byte);
                  });
  std::byte *place = touch(0, isInside ? 0 : size, size);
  for (uint32_t byte : llvm::seq(size))
    if (changes >> 8 * byte & 0xFF)
      touch(byte, 1, 1);
  return place;
}

static void compareExchange(LLVM::AtomicCmpXchgOp op, Call &call) {
  uint32_t size = sizeOf(op.getVal().getType());
  Place target(call, op.getPtr());
  std::byte *place = op->hasAttr(simt::partOfWord)
                         ? touchChanges(call, target, size, call[op.getCmp()] ^ call[op.getVal()])
                         : target.touch(call, atomicAccess(call), size, size);
  bool matches = !std::memcmp(place, call.operand(op.getCmp()), size);
  std::memcpy(call.result(), place, size);
  write(call.result() + size, matches);
  if (matches)
    std::memcpy(place, call.operand(op.getVal()), size);
}

Model findMemoryModel(Operation *op) {
  Value pointer = accessedPointer(op);
  if (pointer && !isInCluster(pointer) &&
      !llvm::is_contained({0U, simt::globalSpace}, simt::spaceOf(pointer)))
    return nullptr;
  return chooseModel(op, sharedMemory, load, store, atomic, addWide, compareExchange);
}

Model findSkippedAccessModel(Operation *op) {
  auto branch = dyn_cast<LLVM::CondBrOp>(op);
  SmallVector<std::pair<Operation *, bool>> skipped;
  if (branch)
    for (Operation &access : *branch.getTrueDest())
      if (Value pointer = accessedPointer(&access))
        skipped.emplace_back(&access, isInCluster(pointer));
  if (skipped.empty())
    return nullptr;
  return [condition = branch.getCondition(), skipped](Call &call) {
    if (!call[condition])
      for (auto [access, isShared] : skipped)
        call.thread.machine().statistics->record(access, call.thread, isShared, 0, 0, 0);
  };
}

} // namespace mlir::tile::sim
