// The ops about which a schedule decides, with what is true of them whatever it decides.
#pragma once

#include "pipeline/analysis/Order.h"
#include "pipeline/analysis/ProducerSlice.h"
#include "pipeline/analysis/SharedMemory.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <array>

namespace mlir::tile {

struct ReadSite {
  const Obstacle &whyNotCopiedBy(Engine engine) const { return whyNotCopied[unsigned(engine)]; }

  mutable AccessOpInterface op;
  mutable scf::ForOp loop; ///< The innermost around it, or null.
  /// The buffer that the source itself has it fill, if the schedule may move that.
  mutable AllocOp ownBuffer;
  std::array<Obstacle, 2> whyNotCopied;

  /// Whether it can start in an earlier iteration of its loop. If that has a reason, `whyNotEarly`.
  bool canStartEarly = false;
  Obstacle whyNotEarly;
  /// The op before which it could stand, if that lies past a product of its loop, and the target
  /// delays reads.
  Operation *latestPlace = nullptr;
  /// Whether its loop holds no other that reads. Those are where buffers pay.
  bool isInnermost = false;
  unsigned loopProducts = 0;
  /// The depth that the loop's `tile.stages` demands.
  std::optional<unsigned> orderedStages;
  /// For a loop whose ops have `tile.stage` marks: how many stages those make.
  std::optional<unsigned> markedStages;
};

struct WriteSite {
  mutable StoreOp op;
  Obstacle whyNotByTensor;
};

struct Sites {
  /// Reports a `tile.stages` that cannot be honoured.
  static FailureOr<Sites> find(func::FuncOp kernel, const Target &target);

  /// Gives each op the number of its entry, and takes off the hints that the schedule replaces.
  void mark() const;

  const Chip &chip() const { return target->chip; }

  mutable func::FuncOp kernel;
  const Target *target;
  Timeline timeline;
  AccessOrder order;
  mutable GridOp grid;      ///< Null if the kernel has none.
  mutable RolesOp ownRoles; ///< The source's, or null.
  SmallVector<ProductOpInterface> products;
  SmallVector<ReadSite, 0> reads;
  SmallVector<WriteSite, 0> writes;
  SmallVector<TakeOp> takes;
  /// What any read needs in order to start: its place, and the conditions and bounds around it. A
  /// tile that is copied reaches only the consumers, and only in its own trip.
  llvm::SetVector<Value> neededEarly;
  /// What the operands of products are computed from.
  llvm::SetVector<Value> behindOperands;
  bool isStencil = false; ///< Whether `tile-stencils` has rewritten it.
  bool makesCalls = false, hasLoops = false;
  bool masksInLoops = false; ///< Whether a loop selects between tiles, as a mask does.
};

} // namespace mlir::tile
