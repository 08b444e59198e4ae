#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

std::optional<int64_t> getInteger(Operation *op, StringRef name) {
  auto value = op->getAttrOfType<IntegerAttr>(name);
  return value ? value.getValue().trySExtValue() : std::nullopt;
}

void setInteger(Operation *op, StringRef name, int64_t value) {
  op->setAttr(name, Builder(op).getI64IntegerAttr(value));
}

template <typename Type>
static bool contradicts(NamedAttribute given, Key<Type> key) {
  return given.getName() == key && !isa<Type>(given.getValue());
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op, NamedAttribute given) {
  using namespace attr;
  if (contradicts(given, schedule))
    return op->emitError("tile.schedule takes a #tile.schedule<...>");
  auto contradictsAny = [&](auto... keys) { return (contradicts(given, keys) || ...); };
  if (contradictsAny(variantOf, startsEarly, site, target, defines, metadata, programs, constants,
                     program, tiles, threads, roleWarps, cluster, loops, sharedBytes, declaredBytes,
                     foreignOps, lastStage, independent, guard, helper, ringOf, near, checked,
                     cache))
    return op->emitError() << given.getName().strref() << " is not a hint, and tilec would not "
                           << "record " << given.getValue() << " in it";
  return success();
}

func::FuncOp kernelOf(Operation *op) {
  return isa<func::FuncOp>(op) ? cast<func::FuncOp>(op) : op->getParentOfType<func::FuncOp>();
}

GridOp gridOf(func::FuncOp kernel) {
  auto grids = kernel.getOps<GridOp>();
  return grids.empty() ? nullptr : *grids.begin();
}

bool isThreadKernel(Operation *op) {
  func::FuncOp kernel = kernelOf(op);
  return kernel && kernel->hasAttr(attr::threads);
}

bool isTiledProgram(Operation *function) { return function->hasAttr(attr::program); }

std::optional<unsigned> gridAxisOf(Value argument) {
  auto own = dyn_cast<BlockArgument>(argument);
  auto kernel = own ? dyn_cast<func::FuncOp>(own.getOwner()->getParentOp()) : nullptr;
  auto isOfGrid = [&](unsigned number) {
    auto origin = kernel.getArgAttrOfType<StringAttr>(number, attr::origin);
    return origin && origin == "grid";
  };
  if (!kernel || !isOfGrid(own.getArgNumber()))
    return std::nullopt;
  return llvm::count_if(llvm::seq(own.getArgNumber()), isOfGrid);
}

bool isVariant(Operation *op) {
  func::FuncOp kernel = kernelOf(op);
  return kernel && kernel->hasAttr(attr::variantOf);
}

bool isSideVariant(Operation *op) { return isVariant(op) && !kernelOf(op)->hasAttr(attr::leads); }

bool mayFlushSubnormals(Operation *op) {
  return op->getParentOfType<func::FuncOp>()->hasAttr(attr::subnormals);
}

unsigned alignmentOf(Value argument) {
  if (auto own = argument.getDefiningOp<MemoryOp>())
    return own.getAlignment();
  if (!isa<BlockArgument>(argument))
    return storageBytes(argument.getType());
  auto kernel = cast<func::FuncOp>(argument.getParentBlock()->getParentOp());
  auto hint = kernel.getArgAttrOfType<IntegerAttr>(cast<BlockArgument>(argument).getArgNumber(),
                                                   attr::align);
  return std::max<unsigned>(storageBytes(argument.getType()),
                            hint ? hint.getValue().getZExtValue() : 1);
}

FileLineColLoc sourcePosition(Location loc) { return loc->findInstanceOf<FileLineColLoc>(); }

// A mark names its loop too, because a helper's ops also have the location of its call.
void markStage(Operation *op, int64_t stage) {
  Builder b(op);
  FileLineColLoc loop = sourcePosition(op->getParentOp()->getLoc());
  op->setLoc(
      b.getFusedLoc(op->getLoc(), b.getDenseI64ArrayAttr({stage, loop ? loop.getLine() : 0})));
}

std::optional<int64_t> markedStage(Operation *op) {
  FileLineColLoc loop = sourcePosition(op->getParentOp()->getLoc());
  std::optional<int64_t> stage;
  op->getLoc()->walk([&](Location loc) {
    auto fused = dyn_cast<FusedLocWith<DenseI64ArrayAttr>>(loc);
    if (!stage && fused && fused.getMetadata().size() == 2 &&
        fused.getMetadata()[1] == (loop ? loop.getLine() : 0))
      stage = fused.getMetadata()[0];
    return WalkResult::advance();
  });
  return stage;
}

LayoutAttr toAttribute(MLIRContext *context, const Layout &layout) {
  Builder b(context);
  auto steps = [&](ArrayRef<Bits> images) {
    return b.getArrayAttr(llvm::map_to_vector(images, [&](Bits image) -> Attribute {
      return b.getI64ArrayAttr(layout.shape().coordinates(image));
    }));
  };
  return LayoutAttr::get(context, steps(layout.lanes()), steps(layout.warps()));
}

/// The index that a list of coordinates names, if it is zero or one bit of `shape`.
static std::optional<Bits> readStep(Attribute attribute, const TileShape &shape) {
  auto step = dyn_cast<ArrayAttr>(attribute);
  if (!step || step.size() != shape.rank())
    return std::nullopt;
  Bits index = 0;
  for (auto [dim, entry] : llvm::enumerate(step)) {
    auto coordinate = dyn_cast<IntegerAttr>(entry);
    if (!coordinate || coordinate.getValue().uge(shape.size(dim)))
      return std::nullopt;
    index |= shape.along(dim, coordinate.getValue().getZExtValue());
  }
  return index & (index - 1) ? std::nullopt : std::optional(index);
}

FailureOr<Layout> readLayout(Operation *op, Attribute attribute, const TileShape &shape,
                             BlockShape block) {
  auto layout = dyn_cast_if_present<LayoutAttr>(attribute);
  if (!layout)
    return op->emitError("this tile has no #tile.layout; run infer-layouts before this pass");
  if (layout.getLanes().size() != block.laneBits || layout.getWarps().size() != block.warpBits)
    return op->emitError() << "a layout here needs " << block.laneBits << " entries in lanes and "
                           << block.warpBits << " in warps";
  SmallVector<Bits> images;
  for (ArrayAttr steps : {layout.getLanes(), layout.getWarps()})
    for (Attribute step : steps) {
      std::optional<Bits> image = readStep(step, shape);
      if (!image || (*image && llvm::is_contained(images, *image)))
        return op->emitError() << "the layout's entry " << step << " must be coordinates in the "
                               << "tile: all zeros, or one power of two that no other entry has";
      images.push_back(*image);
    }
  Layout read(shape, LinearMap(images), block.laneBits);
  if (!read.fits(block))
    return op->emitError() << "this layout gives elements to more than the " << block.warps()
                           << " warps that there are; make its last entry in warps all zeros";
  return read;
}

SmallVector<Value> definedTiles(Operation *op) {
  SmallVector<Value> values(op->getResults());
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    llvm::append_range(values, loop.getBeforeArguments());
  llvm::erase_if(values, std::not_fn(isTile));
  return values;
}

/// The op whose `tile.layout` covers `tile`, and the entry's number.
static std::pair<Operation *, size_t> findEntry(Value tile) {
  if (auto argument = dyn_cast<BlockArgument>(tile)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(owner))
      tile = loop.getTiedLoopResult(argument);
    else if (argument.getParentRegion()->getRegionNumber() == 1)
      tile = owner->getResult(argument.getArgNumber());
  }
  Operation *op = isa<OpResult>(tile) ? tile.getDefiningOp() : tile.getParentBlock()->getParentOp();
  SmallVector<Value> tiles = definedTiles(op);
  return {op, llvm::find(tiles, tile) - tiles.begin()};
}

Attribute getLayoutAttribute(Value tile) {
  auto [op, entry] = findEntry(tile);
  Attribute attribute = op->getAttr(attr::layout);
  if (auto list = dyn_cast_if_present<ArrayAttr>(attribute))
    return entry < list.size() ? list[entry] : Attribute();
  return attribute;
}

void setLayout(Value tile, const Layout &layout) {
  auto [op, entry] = findEntry(tile);
  LayoutAttr attribute = toAttribute(op->getContext(), layout);
  size_t count = definedTiles(op).size();
  if (count == 1)
    return op->setAttr(attr::layout, attribute);
  SmallVector<Attribute> list;
  if (auto old = op->getAttrOfType<ArrayAttr>(attr::layout))
    llvm::append_range(list, old);
  list.resize(count, UnitAttr::get(op->getContext()));
  list[entry] = attribute;
  op->setAttr(attr::layout, ArrayAttr::get(op->getContext(), list));
}

} // namespace mlir::tile
