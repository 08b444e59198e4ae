// When each op of a loop's body runs.
//
// A pipelined loop makes one *step* for each iteration. An op with a *lead* of n does in each step
// the work of the iteration n further on. The last stage has a lead of 0.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// An asynchronous copy that is committed and awaited at once, into a buffer of the iteration.
struct Fetch {
  static std::optional<Fetch> match(Operation *op);
  void erase();

  CopyAsyncOp copy;
  CommitOp commit;
  AwaitOp await;
};

/// An op that may not run as early as it must, and the op that it would overtake.
struct Hazard {
  Operation *early, *passed;
};

class Schedule {
public:
  explicit Schedule(scf::ForOp loop);

  /// Gives `op` at least this lead, and likewise all that it depends on.
  void advance(Operation *op, unsigned lead);
  /// Keeps `op` from being advanced only for the sake of the next iteration.
  void fix(Operation *op) { fixed.insert(op); }

  unsigned leadOf(Operation *op) const { return leads.lookup(op); }
  /// That of a result's op. For a carried value: the lead with which its next value is known.
  unsigned leadOf(Value value) const;
  unsigned longestLead() const;
  /// The least lead among the ops that use what a read brings in.
  unsigned lastUseOf(Operation *read) const;
  std::optional<Hazard> findHazard() const;

  /// The ops of the body that read global memory, and do nothing else but compute.
  SmallVector<Operation *> reads() const;
  /// The values from the body that `op` or anything in its regions uses.
  SmallVector<Value> inputsOf(Operation *op) const;
  /// The ops of the body that touch a buffer that the body allocates.
  SmallVector<Operation *> accessesInBody(AllocOp alloc) const;

  mutable scf::ForOp loop;

private:
  void require(Value value, unsigned lead);

  DenseMap<Operation *, unsigned> leads;
  DenseMap<Value, unsigned> carriedLeads;
  DenseSet<Operation *> fixed;
};

} // namespace mlir::tile
