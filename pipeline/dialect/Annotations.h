// The `tile.*` attributes on upstream's ops: the user's hints, and what passes record in the IR.
#pragma once

#include "pipeline/dialect/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

namespace attr {
// Hints.
constexpr StringLiteral align = "tile.align";   ///< On a memref argument.
constexpr StringLiteral warps = "tile.warps";   ///< On a kernel.
constexpr StringLiteral stages = "tile.stages"; ///< On an scf.for.
constexpr StringLiteral stage = "tile.stage";   ///< On an op in one.

// On the module.
constexpr StringLiteral target = "tile.target";
constexpr StringLiteral defines = "tile.defines";
constexpr StringLiteral metadata = "tile.metadata";

// On a kernel.
constexpr StringLiteral maxStages = "tile.max_stages";     ///< The most that "auto" may choose.
constexpr StringLiteral retryStages = "tile.retry_stages"; ///< Asks for a run with that limit.
constexpr StringLiteral loops = "tile.loops"; ///< The line and depth of each pipelined loop.
constexpr StringLiteral sharedBytes = "tile.shared_bytes";

// On an argument: its name in the source; after `lower-abi`, its place among the parameters.
constexpr StringLiteral name = "tile.name";
constexpr StringLiteral byteOffset = "tile.byte_offset";

/// On a ring of buffers: the place of the loop whose hint, or for which "auto", chose its depth.
constexpr StringLiteral orderedBy = "tile.ordered_by";
constexpr StringLiteral chosenFor = "tile.chosen_for";
/// On a loop with a hand-written schedule, whose marks are now in its ops' locations.
constexpr StringLiteral lastStage = "tile.last_stage";
/// On an scf.if that tests whether an early stage's iteration exists.
constexpr StringLiteral guard = "tile.guard";
/// On an op that defines tiles: the layout of its result, or a list with one for each tile.
constexpr StringLiteral layout = "tile.layout";
} // namespace attr

std::optional<int64_t> getInteger(Operation *op, StringRef name);
void setInteger(Operation *op, StringRef name, int64_t value);

/// The alignment in bytes that a memref argument is promised to have.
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
