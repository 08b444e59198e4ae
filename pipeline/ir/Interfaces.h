// The types in which ops describe themselves: see TileInterfaces.td.
#pragma once

#include "mlir/IR/OpDefinition.h"

namespace mlir::tile {

/// One thing that an op does to a buffer or a queue.
struct SharedUse {
  enum Kind : uint8_t { Read, Write };
  /// The engines keep no order with threads, unless a proxy fence makes one.
  enum Agent : uint8_t { Threads, TensorEngine, MatrixUnit };
  enum Span : uint8_t {
    Whole,   ///< It starts and ends within the op.
    Starts,  ///< It goes on after the op.
    Ends,    ///< It began earlier. Each thread sees its own part end.
    Arrives, ///< It began earlier, and every thread sees all of it end.
  };

  Value object;
  Kind kind;
  Agent agent = Threads;
  Span span = Whole;

  bool writes() const { return kind == Write; }
  bool beginsHere() const { return span == Whole || span == Starts; }
};

struct Footprint {
  int64_t bytes, alignment;
};

/// The size and the alignment of the barrier object by which a slot is signalled.
constexpr int64_t mbarrierBytes = 8;

template <typename Op>
class BufferView : public OpTrait::TraitBase<Op, BufferView> {};

template <typename Op>
class FollowsOperand : public OpTrait::TraitBase<Op, FollowsOperand> {};

/// Of a type: its values stand for something that a block has, and that per-thread code does not.
template <typename Type>
class BlockWide : public TypeTrait::TraitBase<Type, BlockWide> {};

/// What `op` itself does to shared memory, leaving out the ops in its regions.
SmallVector<SharedUse> sharedUsesOf(Operation *op);

/// Whether one of its uses of a buffer is such that `holds`.
bool usesBuffer(Operation *op, function_ref<bool(const SharedUse &)> holds);

/// Whether it starts a product that reads shared memory by itself.
bool startsProduct(Operation *op);

} // namespace mlir::tile
