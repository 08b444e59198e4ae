#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "targets/Pairs.h"
#include "targets/Targets.h"
#include "targets/llvm/Lowering.h"
#include "targets/llvm/Shuffles.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERTONVVM
#include "targets/Passes.h.inc"

/// A lane that is not among the first `width` must stay away from a shfl.sync that leaves it out.
static Value exchangeBetweenLanes(ArithBuilder &b, const Shuffle &shuffle) {
  using enum gpu::ShuffleMode;
  using Kind = NVVM::ShflKind;
  gpu::ShuffleOp op = shuffle.op;
  // The instruction takes five bits of an offset, so any other must name its source outright.
  bool fits = llvm::isUInt<5>(getConstantIntValue(op.getOffset()).value_or(-1));
  gpu::ShuffleMode mode = fits ? op.getMode() : IDX;
  Value offset = fits ? op.getOffset() : shuffle.source;
  auto among = [&](Value members) -> Value {
    // The last operand is the furthest lane that may be a source.
    return NVVM::ShflOp::create(b, op.getValue().getType(), members, op.getValue(), offset,
                                b.i32(mode == UP ? 0 : 31),
                                mode == XOR    ? Kind::bfly
                                : mode == UP   ? Kind::up
                                : mode == DOWN ? Kind::down
                                               : Kind::idx,
                                UnitAttr());
  };
  if (matchPattern(shuffle.takesPart, m_One()))
    return among(b.i32(-1));
  auto inSegment = [&] { return among(b.shiftRightUnsigned(-1, b.sub(32, shuffle.width))); };
  return b.branch(shuffle.takesPart, op.getValue().getType(), inSegment,
                  [&] { return op.getValue(); });
}

static void addPatterns(LLVMTypeConverter &types, RewritePatternSet &patterns,
                        ConversionTarget &target) {
  MLIRContext *context = patterns.getContext();
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalDialect("hopper");
  // These come last, because some of them turn plain arithmetic into calls of libdevice.
  populateGpuToNVVMConversionPatterns(types, patterns, /*benefit=*/0);
  patterns.add<ApproximateLowering<math::Exp2Op>>(context, "llvm.nvvm.ex2.approx.ftz");
  patterns.add<ApproximateLowering<math::Log2Op>>(context, "llvm.nvvm.lg2.approx.ftz.f");
  patterns.add<ApproximateLowering<math::RsqrtOp>>(context, "llvm.nvvm.rsqrt.approx.ftz.f");
}

/// The first use of a tensor map would otherwise wait for memory, and a store's comes last.
static void prefetchTensorMaps(func::FuncOp kernel) {
  auto maps = llvm::filter_to_vector(kernel.getArguments(), [&](BlockArgument x) {
    return bool(kernel.getArgAttr(x.getArgNumber(), "llvm.byval"));
  });
  if (maps.empty())
    return;
  ArithBuilder b(&kernel.front().front());
  Value last = b.eq(gpu::ThreadIdOp::create(b, gpu::Dimension::x), threadsOf(kernel) - 1);
  b.setInsertionPoint(scf::IfOp::create(b, last).thenYield());
  for (Value map : maps)
    NVVM::PrefetchOp::create(b, nullptr, nullptr, map, Value(), /*tensormap=*/true);
}

/// Registers can move between roles only if ptxas knows how many each thread starts with. Untold,
/// it may also spill in a loop of products, to fit more blocks than that needs. Small blocks serve
/// kernels that wait for memory, where more of them do pay, if shared memory has room. For a
/// stencil it would take more registers than leave room for enough blocks.
static bool fixesResidentBlocks(func::FuncOp kernel) {
  constexpr int64_t leastThreads = 128;
  ScheduleAttr schedule = scheduleOf(kernel);
  const Chip &chip = targetOf(kernel)->chip;
  int64_t withAllRegisters =
      chip.registers / chip.threadRegisters / std::max(1U, threadsOf(kernel));
  bool gainsByMore =
      threadsOf(kernel) < leastThreads &&
      getInteger(kernel, attr::sharedBytes).value_or(0) * withAllRegisters < chip.sharedBytes;
  return kernel->hasAttr(attr::roleWarps) || (schedule && isOn(schedule.getStencil())) ||
         (schedule && !schedule.getProducts().empty() && !gainsByMore);
}

namespace {
/// The driver prints the message, and fails the launch. It gets no file or line, so that moving a
/// source changes no code.
static void reportAssertions(ModuleOp module) {
  DenseMap<Operation *, unsigned> textsInKernel;
  branchOnAssertions(module, [&](ImplicitLocOpBuilder &b, StringRef message) {
    auto kernel = b.getInsertionBlock()->getParentOp()->getParentOfType<func::FuncOp>();
    Type pointer = LLVM::LLVMPointerType::get(b.getContext()), i32 = b.getI32Type(),
         i64 = b.getI64Type();
    auto text = [&](StringRef contents) {
      std::string name =
          ("__tilec_text_" + kernel.getName() + "_" + Twine(textsInKernel[kernel]++)).str();
      return LLVM::createGlobalString(b.getLoc(), b, name, contents.str() + '\0',
                                      LLVM::Linkage::Internal);
    };
    Value said = text(message), where = text(kernel.getName());
    Value line = LLVM::ConstantOp::create(b, i32, 0),
          characterBytes = LLVM::ConstantOp::create(b, i64, 1);
    LLVM::CallOp::create(b,
                         *LLVM::lookupOrCreateFn(b, module, "__assertfail",
                                                 {pointer, pointer, i32, pointer, i64},
                                                 LLVM::LLVMVoidType::get(b.getContext())),
                         ValueRange{said, where, line, where, characterBytes});
  });
}

/// Much of NVVM becomes text that only the driver reads, where it is too late to name a line.
static LogicalResult refuseNewerInstructions(ModuleOp module) {
  const Chip &chip = targetOf(module)->chip;
  const std::pair<llvm::Regex, bool> families[] = {
      {llvm::Regex("wgmma"), chip.matrixInstructions.front().name.starts_with("wgmma")},
      {llvm::Regex("setmaxregister"), chip.registerTrade.has_value()},
      {llvm::Regex("cluster|cp.async.bulk|stmatrix|elect|expect_tx|try_wait|fence.proxy|mapa"),
       chip.maxClusterBlocks > 1},
      {llvm::Regex("tcgen05"), chip.tensorColumns > 0}};
  llvm::SmallDenseSet<OperationName> seen;
  auto check = [&](Operation *op) -> WalkResult {
    if (isa_and_present<NVVM::NVVMDialect>(op->getDialect()) && seen.insert(op->getName()).second)
      for (const auto &[names, isOffered] : families)
        if (!isOffered && names.match(op->getName().getStringRef()))
          return op->emitError() << chip.name << " has no instruction for " << op->getName()
                                 << "; compile for a chip that has";
    return WalkResult::advance();
  };
  return failure(module.walk(check).wasInterrupted());
}

struct LowerToNvvmPass : impl::LowerToNvvmBase<LowerToNvvmPass> {
  void runOnOperation() override {
    // This verifies the module, so it comes before the attributes that only an LLVM function may
    // have.
    OpPassManager vendor(ModuleOp::getOperationName());
    vendor.addPass(createConvertNVGPUToNVVMPass());
    if (uses(getOperation(), "nvgpu") && failed(runPipeline(vendor, getOperation())))
      return signalPassFailure();
    Builder b(&getContext());
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      FailureOr<BlockShape> block = blockOf(kernel);
      if (failed(block))
        return signalPassFailure();
      prefetchTensorMaps(kernel);
      kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
      auto extents = [&](ArrayRef<unsigned> all) {
        return b.getDenseI32ArrayAttr(llvm::to_vector_of<int32_t>(all));
      };
      if (threadsOf(kernel))
        kernel->setAttr(NVVM::NVVMDialect::getReqntidAttrName(), extents(launchedBlockOf(kernel)));
      if (fixesResidentBlocks(kernel))
        kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                        b.getI32IntegerAttr(int32_t(residentBlocksOf(kernel))));
      if (kernel->hasAttr(attr::cluster))
        kernel->setAttr(NVVM::NVVMDialect::getClusterDimAttrName(), extents(clusterOf(kernel)));
    }
    reportAssertions(getOperation());
    expandShuffles(getOperation(), exchangeBetweenLanes);
    expandPairs(getOperation(), nvidia::convertPair);
    if (failed(refuseNewerInstructions(getOperation())) ||
        failed(lowerToLlvm(getOperation(), {"device", 0, addPatterns})))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<LLVM::LLVMFuncOp>())
      for (unsigned number = 0; number < kernel.getNumArguments(); ++number)
        if (kernel.getArgAttr(number, LLVM::LLVMDialect::getByValAttrName()))
          kernel.setArgAttr(number, NVVM::NVVMDialect::getGridConstantAttrName(), b.getUnitAttr());
  }
};
} // namespace
} // namespace mlir::tile
