// How a kernel's compiled code hands an op to its model.
#pragma once

#include "mlir/IR/Operation.h"

#include <cstring>

namespace mlir::tile::sim {
class Call;
class Thread;

/// Does for one thread what an op does.
using Model = std::function<void(Call &)>;

/// An op that has a model, and where its operands and results lie in a call's frame. An integer
/// takes eight bytes there, with zeros above it. Everything else lies as it would in memory.
struct Site {
  Operation *op;
  Model model;
  SmallVector<uint32_t> operands, results;
};

/// One thread's execution of a site.
class Call {
public:
  Call(const Site &site, Thread &thread, std::byte *frame)
      : op(site.op), thread(thread), site(site), frame(frame) {}

  const std::byte *operand(unsigned number) const { return frame + site.operands[number]; }
  const std::byte *operand(OperandRange range, unsigned number = 0) const {
    return operand(range.getBeginOperandIndex() + number);
  }
  const std::byte *operand(Value value) const {
    return operand(llvm::find(op->getOperands(), value) - op->operand_begin());
  }
  std::byte *result(unsigned number = 0) const { return frame + site.results[number]; }

  /// An operand that is an integer or a pointer.
  uint64_t operator[](Value value) const;
  void give(uint64_t bits, unsigned number = 0) const;

  Operation *const op;
  Thread &thread;

private:
  const Site &site;
  std::byte *frame;
};

/// The `index`th `T` from `place` on.
template <typename T>
T read(const std::byte *place, size_t index = 0) {
  T value;
  std::memcpy(&value, place + index * sizeof value, sizeof value);
  return value;
}
template <typename T>
void write(std::byte *place, T value, size_t index = 0) {
  std::memcpy(place + index * sizeof value, &value, sizeof value);
}

inline uint64_t Call::operator[](Value value) const { return read<uint64_t>(operand(value)); }
inline void Call::give(uint64_t bits, unsigned number) const { write(result(number), bits); }

/// The bytes that a scalar, vector or struct takes in memory.
uint32_t sizeOf(Type type);

} // namespace mlir::tile::sim
