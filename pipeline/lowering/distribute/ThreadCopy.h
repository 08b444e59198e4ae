// What is common to the ways in which threads copy a tile to shared memory in the background. A
// target adds its instruction.
#pragma once

#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

/// Reports a copy that its engine cannot make.
LogicalResult checkCopy(CopyAsyncOp op);

/// One thread's part in a copy, as runs of up to 16 bytes.
class ThreadCopy {
public:
  ThreadCopy(CopyAsyncOp op, Distributor &d, const Layout &layout);

  unsigned runElements() const { return 1U << from.run.inputBits(); }
  unsigned runBytes() { return runElements() * storageBytes(op.getTileType()); }
  /// The index at which each of the thread's runs starts.
  SmallVector<Bits> firsts() const { return layout.registers(from.run.reach()); }

  /// Calls `start` for each of these runs. If one turns out to be unaligned, or cut by an end or a
  /// mask, they all move at once instead, element by element.
  void inWholeRuns(ArrayRef<Bits> runs, function_ref<void(Bits first)> start);
  /// Puts what `build` makes where only a thread that is to write this run does it.
  void ifOwned(Bits first, function_ref<void()> build);

  CopyAsyncOp op;
  ArithBuilder &b;
  const Layout layout;
  GlobalAddressing from;
  SharedAddressing to;

private:
  void moveByElements(Bits first);

  Bounds inTile;
  Value owner;
};

} // namespace mlir::tile
