// How passes read a kernel's schedule: see ScheduleAttrs.td.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

constexpr unsigned maxStages = 64;

/// The role that starts copies for role 0.
constexpr unsigned producerRole = 1;
/// The one that starts its products, where their sums lie in tensor memory.
constexpr unsigned multiplierRole = 2;

/// The teams of a role that has more than one.
constexpr unsigned pairedTeams = 2;

/// The blocks that share a multicast read.
constexpr unsigned pairedBlocks = 2;

inline bool isOn(BoolAttr choice) { return choice && choice.getValue(); }
inline bool isOff(BoolAttr choice) { return choice && !choice.getValue(); }

/// That of the kernel which is, or holds, `op`. Null if it has none.
ScheduleAttr scheduleOf(Operation *op);
/// Likewise, but every field is absent if it has none.
ScheduleAttr scheduleOrEmpty(Operation *op);

/// Whether it has any field but those for the early rewrites and for variants.
bool fixesChoices(ScheduleAttr schedule);

// An op's entry in the schedule. Every field is absent for an op that has none.
ProductAttr plannedProduct(Operation *op);
ReadAttr plannedRead(Operation *op);
WriteAttr plannedWrite(Operation *op);
OrderAttr plannedOrder(Operation *op);

/// Gives `to`, which replaces `from`, the same entry.
void passOnSite(Operation *from, Operation *to);

/// Warns that a pass cannot do `what` the schedule says. Only edited IR, or a pipeline that lacks
/// an earlier pass, leads to that.
void warnOfUnmetSchedule(Operation *op, const Twine &what);

/// The region of a `tile.roles` that holds `op`, or null.
Region *roleAround(Operation *op);

/// How many teams run `op`.
unsigned teamsAt(Operation *op);

} // namespace mlir::tile
