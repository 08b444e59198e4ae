#include "pipeline/frontend/threads/ImportThreads.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {

static bool isHint(NamedAttribute attribute) {
  return attribute.getName().strref().starts_with("tile.");
}

static void copyHints(Operation *from, Operation *to) {
  for (NamedAttribute hint : llvm::make_filter_range(from->getDiscardableAttrs(), isHint))
    to->setAttr(hint.getName(), hint.getValue());
}

/// What launches or holds a kernel is dropped before `check-source` could judge its hints.
static WalkResult refuseLostHints(Operation *op) {
  auto hint = llvm::find_if(op->getAttrs(), isHint);
  if (hint == op->getAttrs().end() || isa<ModuleOp>(op))
    return WalkResult::advance();
  if (isa<gpu::LaunchOp, gpu::GPUFuncOp>(op))
    return op->hasAttr(attr::threads)
               ? op->emitError() << attr::threads << " is not a hint; a block comes from "
                                 << "known_block_size, or from the sizes of a gpu.launch"
               : WalkResult::advance();
  auto isLaunch = [](Operation *nested) {
    return WalkResult(failure(isa<gpu::LaunchOp, gpu::LaunchFuncOp, gpu::GPUModuleOp>(nested)));
  };
  if (!op->walk(isLaunch).wasInterrupted())
    return WalkResult::advance();
  return op->emitError() << hint->getName().strref() << " has no effect on this " << op->getName()
                         << "; a thread kernel's hints belong on its gpu.func or gpu.launch";
}

static void nameArguments(gpu::GPUFuncOp kernel, ValueRange originals,
                          function_ref<StringRef(Value)> nameOf) {
  for (auto [number, original] : llvm::enumerate(originals))
    if (StringRef name = nameOf(original); !name.empty())
      kernel.setArgAttr(number, attr::name, StringAttr::get(kernel.getContext(), name));
}

/// Where the launch asks for a constant amount of dynamic shared memory, the caller need not.
static void fixDynamicMemory(gpu::LaunchOp launch) {
  Value size = launch.getDynamicSharedMemorySize();
  std::optional<int64_t> bytes = size ? getConstantIntValue(size) : std::nullopt;
  if (bytes > 0)
    launch.walk([&](gpu::DynamicSharedMemoryOp op) { setInteger(op, attr::sharedBytes, *bytes); });
}

/// An object states its cluster. `check-source` refuses the 0 that stands for one that is not
/// constant.
static LogicalResult takeCluster(gpu::GPUFuncOp kernel, Operation *launch,
                                 gpu::KernelDim3 cluster) {
  SmallVector<int32_t> blocks;
  for (Value extent : {cluster.x, cluster.y, cluster.z})
    blocks.push_back(int32_t(getConstantIntValue(extent).value_or(0)));
  if (std::optional<ArrayRef<int32_t>> known = kernel.getKnownClusterSize())
    return *known == ArrayRef(blocks) || llvm::is_contained(blocks, 0)
               ? success()
               : launch->emitError("this kernel has another cluster elsewhere; give each a kernel");
  kernel.setKnownClusterSize(blocks);
  return success();
}

static LogicalResult takeClusters(ModuleOp module) {
  SymbolTableCollection symbols;
  auto take = [&](gpu::LaunchFuncOp launch) -> WalkResult {
    auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(launch, launch.getKernel());
    return kernel && launch.hasClusterSize()
               ? takeCluster(kernel, launch, launch.getClusterSizeOperandValues())
               : success();
  };
  return failure(module.walk(take).wasInterrupted());
}

static LogicalResult outline(gpu::LaunchOp launch, SymbolTable &symbols,
                             function_ref<StringRef(Value)> nameOf) {
  auto isKnown = [](Operation *op) {
    auto global = dyn_cast<memref::GetGlobalOp>(op);
    auto definition =
        global ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, global.getNameAttr())
               : nullptr;
    return matchPattern(op, m_Constant()) ||
           (definition && (definition.getConstant() || global.getType().getMemorySpace()));
  };
  if (failed(sinkOperationsIntoLaunchOp(launch, isKnown)))
    return failure();
  fixDynamicMemory(launch);
  auto host = launch->getParentOfType<SymbolOpInterface>();
  std::string name = launch.getFunction()               ? launch.getFunction()->str()
                     : host && !host.isOptionalSymbol() ? (host.getName() + "_kernel").str()
                                                        : "kernel";
  SmallVector<Value> operands;
  gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name, operands);
  nameArguments(kernel, operands, nameOf);
  copyHints(launch, kernel);
  symbols.insert(kernel);
  return launch.hasClusterSize()
             ? takeCluster(kernel, launch, *launch.getClusterSizeOperandValues())
             : success();
}

/// Moves a gpu.module's symbols to the top. One whose name is taken there gets the module's before
/// it.
static LogicalResult unwrap(gpu::GPUModuleOp inner, SymbolTable &symbols) {
  auto members = llvm::to_vector(inner.getOps<SymbolOpInterface>());
  for (SymbolOpInterface member : members) {
    std::string name = member.getName().str();
    if (!symbols.lookup(name))
      continue;
    for (name = (inner.getName() + "_" + name).str();
         symbols.lookup(name) || inner.lookupSymbol(name);)
      name += "_";
    StringAttr fresh = StringAttr::get(inner.getContext(), name);
    if (failed(SymbolTable::replaceAllSymbolUses(member, fresh, inner)))
      return member->emitError("this name is taken in another module; rename one of the two");
    member.setName(fresh);
  }
  for (SymbolOpInterface member : members) {
    member->remove();
    member.setPrivate();
    symbols.insert(member);
  }
  return success();
}

static bool isTileKernel(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  auto isLaunch = [](Operation *nested) {
    return WalkResult(failure(isa<gpu::LaunchOp, gpu::LaunchFuncOp>(nested)));
  };
  return function && function.isPublic() && !function.getOps<scf::ForallOp>().empty() &&
         !function.walk(isLaunch).wasInterrupted();
}

static bool isKernel(Operation *op) {
  auto function = dyn_cast<gpu::GPUFuncOp>(op);
  return function ? function.isKernel() : isTileKernel(op);
}

/// Leaves the kernels and what they reach.
static void dropHostCode(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::SetVector<Operation *> kept;
  kept.insert_range(llvm::make_filter_range(llvm::make_pointer_range(module.getOps()), isKernel));
  for (size_t next = 0; next < kept.size(); ++next)
    for (const SymbolTable::SymbolUse &use :
         SymbolTable::getSymbolUses(kept[next]).value_or(SymbolTable::UseRange({})))
      if (Operation *used = symbols.lookup(use.getSymbolRef().getRootReference());
          used && kept.insert(used))
        SymbolTable::setSymbolVisibility(used, SymbolTable::Visibility::Private);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*module.getBody())))
    if (!kept.contains(&op)) {
      op.dropAllUses();
      op.erase();
    }
}

static LogicalResult becomeFunction(gpu::GPUFuncOp kernel) {
  OpBuilder b(kernel);
  auto function =
      func::FuncOp::create(b, kernel.getLoc(), kernel.getName(), kernel.getFunctionType());
  if (ArrayAttr hints = kernel.getArgAttrsAttr())
    function.setAllArgAttrs(hints);
  copyHints(kernel, function);
  DenseI32ArrayAttr block = kernel.getKnownBlockSizeAttr()
                                ? kernel.getKnownBlockSizeAttr()
                                : spirv::lookupLocalWorkGroupSize(kernel);
  function->setAttr(attr::threads, block ? block : b.getDenseI32ArrayAttr({0, 0, 0}));
  if (DenseI32ArrayAttr cluster = kernel.getKnownClusterSizeAttr())
    function->setAttr(attr::cluster, cluster);

  b.setInsertionPointToStart(&kernel.front());
  for (auto [space, attributions] : {std::pair(Space::Shared, kernel.getWorkgroupAttributions()),
                                     std::pair(Space::Private, kernel.getPrivateAttributions())})
    for (auto [number, memory] : llvm::enumerate(attributions)) {
      auto asked = dyn_cast_if_present<IntegerAttr>(
          space == Space::Shared ? kernel.getWorkgroupAttributionAttr(number, "llvm.align")
                                 : kernel.getPrivateAttributionAttr(number, "llvm.align"));
      auto own = MemoryOp::create(
          b, memory.getLoc(), memory.getType(), space, stringifySpace(space),
          std::max<int64_t>(maxAccessBytes, asked ? asked.getInt() : 0), Value(), nullptr, nullptr);
      Value(memory).replaceAllUsesWith(own);
      if (failed(own.verify()))
        return failure();
    }
  kernel.front().eraseArguments(function.getNumArguments(),
                                kernel.front().getNumArguments() - function.getNumArguments());
  function.getBody().takeBody(kernel.getBody());
  kernel.erase();
  function.walk([&](gpu::ReturnOp end) {
    b.setInsertionPoint(end);
    func::ReturnOp::create(b, end.getLoc());
    end.erase();
  });
  return success();
}

/// Branches between blocks become scf.if and scf.while.
static WalkResult structure(Operation *op) {
  if (!isa<func::FuncOp, scf::ExecuteRegionOp>(op) || op->getRegion(0).getBlocks().size() < 2)
    return WalkResult::advance();
  IRRewriter rewriter(op);
  (void)eraseUnreachableBlocks(rewriter, op->getRegion(0));
  ControlFlowToSCFTransformation toScf;
  DominanceInfo dominance(op);
  return LogicalResult(transformCFGToSCF(op->getRegion(0), toScf, dominance));
}

LogicalResult importThreadKernels(ModuleOp module, function_ref<StringRef(Value)> nameOf) {
  SmallVector<gpu::LaunchOp> launches;
  SmallVector<gpu::GPUModuleOp> modules;
  module.walk([&](Operation *op) {
    if (auto launch = dyn_cast<gpu::LaunchOp>(op))
      launches.push_back(launch);
    else if (auto inner = dyn_cast<gpu::GPUModuleOp>(op))
      modules.push_back(inner);
    else if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op); kernel && kernel.isKernel())
      nameArguments(kernel,
                    kernel.getArguments().take_front(kernel.getFunctionType().getNumInputs()),
                    nameOf);
  });
  if (launches.empty() && modules.empty())
    return success();
  module.getContext()
      ->loadDialect<arith::ArithDialect, scf::SCFDialect, ub::UBDialect, func::FuncDialect>();

  if (module.walk(refuseLostHints).wasInterrupted() || failed(takeClusters(module)))
    return failure();
  SymbolTable symbols(module);
  for (gpu::LaunchOp launch : launches)
    if (failed(outline(launch, symbols, nameOf)))
      return failure();
  // The host's names, and the modules', go first, so that they take none from a kernel.
  OwningOpRef<ModuleOp> aside = ModuleOp::create(module.getLoc());
  for (gpu::GPUModuleOp inner : modules)
    inner->moveBefore(aside->getBody(), aside->getBody()->end());
  dropHostCode(module);
  SymbolTable remaining(module);
  for (gpu::GPUModuleOp inner : modules)
    if (failed(unwrap(inner, remaining)))
      return failure();
  dropHostCode(module);

  for (gpu::GPUFuncOp kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>()))
    if (failed(becomeFunction(kernel)))
      return failure();
  module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  return failure(module.walk(structure).wasInterrupted());
}

} // namespace mlir::tile
