#include "pipeline/lowering/abi/DescribeLaunch.h"

#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/lowering/abi/OwnMemory.h"

namespace mlir::tile {

/// Notes whether anything reads, or writes, through `pointer`.
static void noteEffects(Value pointer, runtime::MemrefShape &shape) {
  for (Operation *user : pointer.getUsers()) {
    if (auto map = dyn_cast<TensorMapOp>(user)) {
      (map.getWritten() ? shape.written : shape.read) |= !map.use_empty();
    } else if (auto address = dyn_cast<AddressOfOp>(user)) {
      shape.read |= !address.getAtLaunch();
      shape.written |= address.getWritten();
    } else if (isPure(user) && llvm::any_of(user->getResultTypes(),
                                            llvm::IsaPred<LLVM::LLVMPointerType, MemRefType>)) {
      noteEffects(user->getResult(0), shape);
    } else if (!isa<MemRefType>(pointer.getType()) && !isa<simt::LowBitsOp>(user)) {
      bool reads = hasEffect<MemoryEffects::Read>(user, pointer),
           writes = hasEffect<MemoryEffects::Write>(user, pointer);
      // An op that declares neither has taken the pointer somewhere that cannot be followed.
      shape.read |= reads || !writes;
      shape.written |= writes || !reads;
    }
  }
}

static runtime::Origin originOf(BlockArgument argument) {
  auto origin = cast<func::FuncOp>(argument.getOwner()->getParentOp())
                    .getArgAttrOfType<StringAttr>(argument.getArgNumber(), attr::origin);
  return !origin             ? runtime::Origin::Source
         : origin == "state" ? runtime::Origin::State
                             : runtime::Origin::Hidden;
}

static runtime::Argument describe(BlockArgument argument) {
  runtime::Argument described = describeArgument(argument);
  described.origin = originOf(argument);
  if (described.memref)
    noteEffects(argument, *described.memref);
  return described;
}

static LogicalResult describeSharedMemory(func::FuncOp kernel, runtime::Kernel &metadata) {
  const Chip &chip = targetOf(kernel)->chip;
  FailureOr<Value> total = placeOwnMemory(kernel);
  if (failed(total))
    return failure();
  metadata.sharedBytes = getInteger(kernel, attr::sharedBytes).value_or(0);
  if (kernel.walk([](simt::MultiplyOp) { return WalkResult::interrupt(); }).wasInterrupted())
    metadata.sharedBytes = std::max<int64_t>(
        metadata.sharedBytes, threadsOf(kernel) / chip.warpSize * chip.matrixScratchBytes);
  if (*total && chip.sharedSizing == SharedSizing::Object)
    metadata.sharedBytes = chip.sharedBytes;
  if (chip.sharedSizing == SharedSizing::Object ||
      (chip.sharedSizing == SharedSizing::Either && !*total))
    return setInteger(kernel, attr::declaredBytes, metadata.sharedBytes), success();
  ArithBuilder b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front()));
  FailureOr<runtime::Expression> tree = launchExpression(
      *total ? *total : b.index(metadata.sharedBytes), kernel, "the shared memory's size");
  if (succeeded(tree))
    metadata.dynamicSharedBytes = *tree;
  return tree;
}

/// `trees` are the view's offset, sizes and strides.
static runtime::Parameter recipeFor(TensorMapOp map, ViewOp view,
                                    ArrayRef<runtime::Expression> trees) {
  using runtime::Expression, runtime::Operator;
  std::string name = argumentName(view.getArgument());
  size_t rank = view.getSizes().size();
  runtime::TensorMapRecipe recipe{
      Expression::of(Operator::Add, {Expression::of(Operator::Offset, name), trees[0]}),
      trees.slice(1, rank).vec(),
      trees.take_back(rank).vec(),
      {map.getBox().begin(), map.getBox().end()},
      unsigned(map.getSwizzle()),
      map.getToTf32()};
  return {.kind = runtime::ParameterKind::TensorMap, .argument = name, .tensorMap = recipe};
}

static LogicalResult describe(Operation *op, runtime::Kernel &metadata, TensorMaps &tensorMaps) {
  std::vector<runtime::Expression> trees;
  auto translate = [&](ValueRange values, StringRef what) {
    for (Value value : values) {
      FailureOr<runtime::Expression> tree = launchExpression(value, op, what);
      if (failed(tree))
        return false;
      trees.push_back(*tree);
    }
    return true;
  };
  if (auto launch = dyn_cast<LaunchOp>(op)) {
    if (!translate(launch.getOperands(), "the grid"))
      return failure();
    llvm::move(trees, metadata.grid.begin());
  } else if (auto cluster = dyn_cast<ClusterOp>(op)) {
    if (!isVariant(op))
      return op->emitError("only a variant may leave its cluster to the launch");
    if (!translate(cluster.getBlocks(), "the cluster"))
      return failure();
    metadata.dynamicCluster = trees[0];
  } else if (auto require = dyn_cast<RequireOp>(op)) {
    if (!translate(require.getCondition(), "this condition"))
      return failure();
    auto isSame = [&](const runtime::Precondition &other) { return other.condition == trees[0]; };
    if (llvm::none_of(metadata.preconditions, isSame))
      metadata.preconditions.push_back({trees[0], require.getMessage().str()});
  } else if (auto map = dyn_cast<TensorMapOp>(op)) {
    auto view = map.getView().getDefiningOp<ViewOp>();
    if (!translate(view->getOperands().drop_front(), "this tensor's shape"))
      return failure();
    tensorMaps.push_back({map, recipeFor(map, view, trees)});
  }
  return success();
}

FailureOr<TensorMaps> describeLaunch(func::FuncOp kernel, runtime::Kernel &metadata) {
  for (BlockArgument argument : kernel.getArguments()) {
    if (gridAxisOf(argument))
      continue;
    metadata.arguments.push_back(describe(argument));
    llvm::append_range(metadata.preconditions,
                       runtime::impliedPreconditions(metadata.arguments.back()));
  }
  if (failed(describeSharedMemory(kernel, metadata)))
    return failure();
  for (auto [axis, blocks] : llvm::enumerate(metadata.grid))
    blocks = runtime::Expression::of(runtime::Operator::Grid, "", axis);
  if (!isThreadKernel(kernel) && kernel.getOps<LaunchOp>().empty())
    return kernel.emitError("this kernel has no tile.launch; run map-grid before this pass");
  TensorMaps tensorMaps;
  if (kernel.walk([&](Operation *op) { return WalkResult(describe(op, metadata, tensorMaps)); })
          .wasInterrupted())
    return failure();
  return tensorMaps;
}

} // namespace mlir::tile
