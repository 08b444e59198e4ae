// The `tile.*` attributes on upstream's ops: the user's hints, and what passes record in the IR.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

namespace attr {
// Hints.
constexpr StringLiteral align = "tile.align";   ///< On a memref argument.
constexpr StringLiteral warps = "tile.warps";   ///< On a kernel.
constexpr StringLiteral stages = "tile.stages"; ///< On an scf.for.
constexpr StringLiteral stage = "tile.stage";   ///< On an op in one.
/// On a kernel: "flush" lets matrix units and atomics treat subnormals as zero.
constexpr StringLiteral subnormals = "tile.subnormals";

constexpr StringLiteral state = "tile.state";   ///< On a function with no body.
constexpr StringLiteral hidden = "tile.hidden"; ///< Likewise.

// On the module.
constexpr StringLiteral target = "tile.target";
constexpr StringLiteral defines = "tile.defines";
constexpr StringLiteral metadata = "tile.metadata";

// On a kernel.
constexpr StringLiteral maxStages = "tile.max_stages";     ///< The most that "auto" may choose.
constexpr StringLiteral retryStages = "tile.retry_stages"; ///< Asks for a run with that limit.
constexpr StringLiteral loops = "tile.loops";   ///< The line and depth of each pipelined loop.
constexpr StringLiteral frugal = "tile.frugal"; ///< Spends the least shared memory that it can.
constexpr StringLiteral retryFrugal = "tile.retry_frugal";
constexpr StringLiteral producerWarps = "tile.producer_warps";
constexpr StringLiteral residentBlocks = "tile.resident_blocks"; ///< Wanted on each processor.
constexpr StringLiteral cluster = "tile.cluster";
constexpr StringLiteral sharedBytes = "tile.shared_bytes";
constexpr StringLiteral declaredBytes = "tile.declared_bytes"; ///< Those that the object fixes.

// On an argument: its name in the source; after `lower-abi`, its place among the parameters.
constexpr StringLiteral name = "tile.name";
constexpr StringLiteral byteOffset = "tile.byte_offset";

/// On a ring of buffers: the place of the loop whose hint, or for which "auto", chose its depth.
constexpr StringLiteral orderedBy = "tile.ordered_by";
constexpr StringLiteral chosenFor = "tile.chosen_for";
/// On a loop with a hand-written schedule, whose marks are now in its ops' locations.
constexpr StringLiteral lastStage = "tile.last_stage";
/// On a loop that makes the trips that a split-off steady state has left.
constexpr StringLiteral remainder = "tile.remainder";
/// On a loop whose trips are iterations of the grid, and so need no order in global memory.
constexpr StringLiteral independent = "tile.independent";
/// On an scf.if that tests whether an early stage's iteration exists.
constexpr StringLiteral guard = "tile.guard";
/// On an access, and on its simt.address: the offset from a uniform base is below `nearBytes` and
/// aligned, wherever the access is not masked off.
constexpr StringLiteral near = "tile.near";
constexpr StringLiteral cache = "tile.cache"; ///< On an access: its CachePolicy.
/// On a kernel's argument that the launcher fills: "state" or "hidden".
constexpr StringLiteral origin = "tile.origin";
/// On an scf.execute_region that is a `no_inline` helper's body, and is to be a function again: its
/// name.
constexpr StringLiteral helper = "tile.helper";
/// On a thread kernel, whose author manages its threads: its block, or zeros if the caller gives
/// it.
constexpr StringLiteral threads = "tile.threads";
/// On a thread kernel: the places of the ops of the chip's own dialects that its author wrote.
constexpr StringLiteral foreignOps = "tile.foreign_ops";
/// On an op that defines tiles: the layout of its result, or a list with one for each tile.
constexpr StringLiteral layout = "tile.layout";
} // namespace attr

/// 2 GiB, less room for any immediate.
constexpr int64_t nearBytes = (int64_t{1} << 31) - (1 << 24);

std::optional<int64_t> getInteger(Operation *op, StringRef name);
void setInteger(Operation *op, StringRef name, int64_t value);

/// Whether `op` is a thread kernel, or stands in one.
bool isThreadKernel(Operation *op);

/// Whether the kernel around `op` lets matrix units and atomics treat subnormals as zero.
bool mayFlushSubnormals(Operation *op);

/// The alignment in bytes that a memref argument is promised to have, or that a `tile.memory` has.
unsigned alignmentOf(Value argument);

/// The line and column that the user wrote, looking through inlined calls.
FileLineColLoc sourcePosition(Location loc);

/// The stage of an op in its loop. It is kept in the location, which every rewrite passes on.
void markStage(Operation *op, int64_t stage);
std::optional<int64_t> markedStage(Operation *op);

LayoutAttr toAttribute(MLIRContext *context, const Layout &layout);
/// Reports at `op` if the attribute is no layout of `shape` for `block`.
FailureOr<Layout> readLayout(Operation *op, Attribute attribute, const TileShape &shape,
                             BlockShape block);

/// The tiles that an op defines: its results, and for an scf.while its first region's arguments.
SmallVector<Value> definedTiles(Operation *op);
/// The entry of `tile.layout` for a tile, which may be a loop's argument. Null if there is none.
Attribute getLayoutAttribute(Value tile);
void setLayout(Value tile, const Layout &layout);

} // namespace mlir::tile
