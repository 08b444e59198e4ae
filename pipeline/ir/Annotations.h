// The `tile.*` attributes on upstream's ops: the user's hints, and what passes record in the IR.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// The name of an attribute that passes record, and its type. The dialect's verifier holds the IR
/// to that.
template <typename Type>
struct Key : StringLiteral {
  using StringLiteral::StringLiteral;
  Type on(Operation *op) const { return op->getAttrOfType<Type>(*this); }
  void set(Operation *op, Type value) const { op->setAttr(*this, value); }
};

namespace attr {
// Hints, which `check-source` checks.
constexpr StringLiteral align = "tile.align";   ///< On a memref argument.
constexpr StringLiteral warps = "tile.warps";   ///< On a kernel.
constexpr StringLiteral stages = "tile.stages"; ///< On an scf.for.
constexpr StringLiteral stage = "tile.stage";   ///< On an op in an scf.for.
/// On a kernel: "flush" lets matrix units and atomics treat subnormals as zero.
constexpr StringLiteral subnormals = "tile.subnormals";
constexpr StringLiteral state = "tile.state";   ///< On a function with no body.
constexpr StringLiteral hidden = "tile.hidden"; ///< On a function with no body.

// What is decided.
/// On a tile kernel: any part of a schedule in a source, and all of one after `choose-warps`.
constexpr Key<ScheduleAttr> schedule = "tile.schedule";
/// On a tile kernel that is another entry point for a kernel of the source: that one's name.
constexpr Key<StringAttr> variantOf = "tile.variant_of";
/// On a variant that nearly all launches take. Remarks speak of it, and it may have variants too.
constexpr Key<UnitAttr> leads = "tile.leads";
/// On a product, a read or a write: the number of its entry in the schedule.
constexpr Key<IntegerAttr> site = "tile.site";
/// On an op that defines tiles: the layout of its result, or a list with one for each tile.
constexpr StringLiteral layout = "tile.layout";

// On the module.
constexpr Key<StringAttr> target = "tile.target";       ///< The name of the chip.
constexpr Key<DictionaryAttr> defines = "tile.defines"; ///< The values given with -D.
constexpr Key<ArrayAttr> metadata = "tile.metadata";    ///< Each kernel's metadata, as JSON.
constexpr Key<ArrayAttr> programs = "tile.programs";    ///< Each program's, likewise.
/// What the programs' constant memory holds, in order.
constexpr Key<ArrayAttr> constants = "tile.constants";

// On a program.
constexpr Key<UnitAttr> program = "tile.program"; ///< It has been tiled, and has only steps.
/// A hint: for a step's number, the lengths of its tiles.
constexpr Key<DictionaryAttr> tiles = "tile.tiles";

/// On a function that is still in Triton's ops, and was a `tt.func`.
constexpr Key<UnitAttr> triton = "tile.triton";
/// On a kernel: its atomics and fences reach the host and other devices too.
constexpr Key<UnitAttr> systemScope = "tile.system_scope";

// On a kernel, for its launch.
/// Marks a thread kernel: its block, or zeros if the caller gives it.
constexpr Key<DenseI32ArrayAttr> threads = "tile.threads";
constexpr Key<IntegerAttr> roleWarps = "tile.role_warps";  ///< The warps of all its roles.
constexpr Key<DenseI32ArrayAttr> cluster = "tile.cluster"; ///< The blocks in a cluster.
/// It may start before the launch ahead of it has ended, and waits for that one itself.
constexpr Key<UnitAttr> startsEarly = "tile.starts_early";
constexpr Key<ArrayAttr> loops = "tile.loops"; ///< The line and depth of each pipelined loop.
constexpr Key<IntegerAttr> sharedBytes = "tile.shared_bytes"; ///< Its shared memory.
/// The part of its shared memory whose size is fixed in the object.
constexpr Key<IntegerAttr> declaredBytes = "tile.declared_bytes";
/// The places of the ops of the chip's own dialects that a thread kernel's author wrote.
constexpr Key<ArrayAttr> foreignOps = "tile.foreign_ops";

// On a kernel's argument.
constexpr StringLiteral name = "tile.name";     ///< Its name in the source.
constexpr StringLiteral origin = "tile.origin"; ///< "state", "hidden" or "grid".
/// On a memref of rank 0: it stands for all that can be reached from its address.
constexpr StringLiteral pointer = "tile.pointer";
constexpr StringLiteral result = "tile.result";          ///< Of a tiled program: it was a result.
constexpr StringLiteral byteOffset = "tile.byte_offset"; ///< Its place among the parameters.

// On control flow.
/// On a loop with hand-written stages, whose marks are now in its ops' locations.
constexpr Key<IntegerAttr> lastStage = "tile.last_stage";
/// On a loop whose trips are iterations of the grid, and so need no order in global memory; or on a
/// write that needs none with any other access.
constexpr Key<UnitAttr> independent = "tile.independent";
/// On an scf.if that tests whether an early stage's iteration exists.
constexpr Key<UnitAttr> guard = "tile.guard";
/// On an scf.execute_region that is a `no_inline` helper's body: the name of its function.
constexpr Key<StringAttr> helper = "tile.helper";

// On memory.
/// On a ring of buffers: the place of its loop.
constexpr Key<LocationAttr> ringOf = "tile.ring_of";
/// On an access, and on its simt.address: the offset from a uniform base is below `nearBytes` and
/// aligned, wherever the access is not masked off.
constexpr Key<UnitAttr> near = "tile.near";
/// On a view, in tilec-sim: a `tile.check_indices` checks its access, by the source's dimensions.
constexpr Key<UnitAttr> checked = "tile.checked";
constexpr Key<CachePolicyAttr> cache = "tile.cache"; ///< On an access: its cache policy.
} // namespace attr

/// 2 GiB, less room for any immediate.
constexpr int64_t nearBytes = (int64_t{1} << 31) - (1 << 24);

std::optional<int64_t> getInteger(Operation *op, StringRef name);
void setInteger(Operation *op, StringRef name, int64_t value);

/// The function that is, or holds, `op`.
func::FuncOp kernelOf(Operation *op);

/// The grid of a tile kernel, from `import-grid` to `map-grid`. Otherwise null.
GridOp gridOf(func::FuncOp kernel);

/// Whether `op` is a thread kernel, or stands in one.
bool isThreadKernel(Operation *op);

/// Whether `function` is a program that has been tiled, and so only calls its steps.
bool isTiledProgram(Operation *function);

/// Whether `op` is a variant of a kernel, or stands in one.
bool isVariant(Operation *op);
/// Likewise, unless that variant leads.
bool isSideVariant(Operation *op);

/// For one of the three arguments in which a kernel gets its caller's grid: that axis.
std::optional<unsigned> gridAxisOf(Value argument);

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
