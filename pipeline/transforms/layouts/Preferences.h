// The forward half of layout inference: the layout that each tile would have if nothing that uses
// it had a say.
#pragma once

#include "pipeline/analysis/LayoutRules.h"

namespace mlir::tile {

class Preferences {
public:
  /// Reports pins and instructions that cannot be honoured.
  static FailureOr<Preferences> find(func::FuncOp kernel, BlockShape block, const Target &target);

  /// Null for a tile that costs the same in any layout: a constant, a broadcast, a read of shared
  /// memory, and whatever is computed from those alone.
  const Layout *of(Value tile) const;
  Layout orDefault(Value tile) const;
  /// The op whose pin gave `tile` its preference, or null.
  Operation *pinOf(Value tile) const { return preferences.lookup(tile).pin; }
  /// Whether a product may still be writing `tile`, which then has no layout but its preference.
  bool isRunning(Value tile) const { return running.contains(tile); }
  /// The layout of an instruction's result, if the block can compute one of this shape with it.
  std::optional<Layout> ofResult(StringRef instruction, const TileShape &shape) const {
    const MatrixInstruction *found = target->findInstruction(instruction);
    return found ? accumulatorLayout(*found, shape, block, /*byRows=*/true) : std::nullopt;
  }

  /// The layout that an access has unless its neighbours' serves as well.
  Layout coalesced(AccessOpInterface access) const;

private:
  /// Where two preferences meet, the stronger goes on.
  enum class Strength : uint8_t { Default, SmallAccess, Access, Matrix, Pin };
  struct Preference {
    Layout layout;
    Strength strength;
    Operation *pin = nullptr;
  };

  Preferences(BlockShape block, const Target &target) : block(block), target(&target) {}

  LogicalResult anchor(Operation *op);
  LogicalResult anchorProduct(Operation *op);
  LogicalResult bindUntilAwaited(MmaAsyncOp product);
  void propagate(Operation *op);
  void offer(Value tile, Layout layout, Strength strength, Operation *pin = nullptr);
  void inherit(Value tile, Value source);

  BlockShape block;
  const Target *target;
  DenseMap<Value, Preference> preferences;
  /// The runs, each a bit, of the accesses that have one shape and contiguous dimension.
  DenseMap<std::pair<ArrayRef<int64_t>, int>, unsigned> alignedRuns;
  DenseSet<Block *> chainedProducts;
  DenseSet<Value> running;
  bool changed = false;
};

} // namespace mlir::tile
