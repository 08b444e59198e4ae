#include "pipeline/Builder.h"
#include "pipeline/Target.h"
#include "pipeline/dialect/Annotations.h"
#include "targets/Targets.h"
#include "targets/llvm/Lowering.h"
#include "targets/nvidia/Hopper.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERTONVVM
#include "targets/Passes.h.inc"

/// "$first, ..." for `count` operands.
static std::string operandList(size_t first, size_t count) {
  return llvm::join(llvm::map_range(llvm::seq(first, first + count),
                                    [](size_t number) { return "$" + std::to_string(number); }),
                    ", ");
}

/// Replaces `op` with PTX that updates `accs` in place. Those are $0 and on; `inputs` follow them.
static LogicalResult replaceWithPtx(Operation *op, ValueRange accs, ValueRange inputs,
                                    const std::string &ptx, PatternRewriter &b,
                                    bool readsAccs = true) {
  auto letterOf = [](Value x) {
    return x.getType().isF32() ? "f" : x.getType().isInteger(64) ? "l" : "r";
  };
  SmallVector<std::string> constraints;
  for (Value acc : accs)
    constraints.push_back(std::string("=") + letterOf(acc));
  llvm::append_range(constraints, llvm::map_range(inputs, letterOf));
  ValueRange read = readsAccs ? accs : ValueRange();
  for (size_t tied = 0; tied < read.size(); ++tied)
    constraints.push_back(std::to_string(tied));
  constraints.push_back("~{memory}");

  SmallVector<Type> type;
  if (!accs.empty())
    type.push_back(
        LLVM::LLVMStructType::getLiteral(b.getContext(), llvm::to_vector(accs.getTypes())));
  auto call = LLVM::InlineAsmOp::create(b, op->getLoc(), type,
                                        llvm::to_vector(llvm::concat<Value>(inputs, read)), ptx,
                                        llvm::join(constraints, ","), /*has_side_effects=*/true,
                                        false, LLVM::TailCallKind::None, {}, {});
  b.replaceOp(op,
              llvm::map_to_vector(llvm::seq<int64_t>(accs.size()), [&](int64_t member) -> Value {
                return LLVM::ExtractValueOp::create(b, op->getLoc(), call.getRes(), member);
              }));
  return success();
}

static LogicalResult lowerWgmma(hopper::WgmmaOp op, PatternRewriter &b) {
  Type element = op.getOperandType();
  size_t accs = op.getAccs().size(), words = op.getA().size();
  StringRef name = element.isF16()                ? "f16"
                   : element.isBF16()             ? "bf16"
                   : element.isInteger()          ? "s8"
                   : isa<Float8E5M2Type>(element) ? "e5m2"
                                                  : "e4m3";
  std::string a = words == 1 ? operandList(accs, 1) : "{" + operandList(accs, words) + "}";
  // Floats take a sign for each operand. Those of 16 bits take a transpose for each in shared
  // memory.
  std::string modifiers = element.isInteger() ? "" : ", 1, 1";
  bool transposes = element.getIntOrFloatBitWidth() == 16;
  if (transposes && words == 1)
    modifiers += op.getTransposedA() ? ", 1" : ", 0";
  if (transposes)
    modifiers += op.getTransposedB() ? ", 1" : ", 0";
  std::string ptx = llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {{{4}}, {5}, ${6}, {8}{7};", 2 * accs,
      256 / element.getIntOrFloatBitWidth(), element.isInteger() ? "s32" : "f32", name,
      operandList(0, accs), a, accs + words, modifiers, op.getOverwrites() ? 0 : 1);
  SmallVector<Value> inputs = op.getA();
  inputs.push_back(op.getB());
  return replaceWithPtx(op, op.getAccs(), inputs, ptx, b, !op.getOverwrites());
}

static LogicalResult lowerWait(hopper::WaitOp op, PatternRewriter &b) {
  return replaceWithPtx(op, op.getAccs(), {},
                        llvm::formatv("wgmma.wait_group.sync.aligned {0};", op.getPending()), b);
}

static LogicalResult lowerFence(hopper::FenceOp op, PatternRewriter &b) {
  return replaceWithPtx(op, op.getAccs(), {}, "wgmma.fence.sync.aligned;", b);
}

static LogicalResult lowerBarrier(hopper::BarrierOp op, PatternRewriter &b) {
  b.replaceOpWithNewOp<NVVM::BarrierOp>(op, Type(), op.getBarrierId(), op.getNumberOfThreads(),
                                        nullptr, Value());
  return success();
}

static void addPatterns(LLVMTypeConverter &types, RewritePatternSet &patterns,
                        ConversionTarget &target) {
  MLIRContext *context = patterns.getContext();
  target.addDynamicallyLegalDialect<NVVM::NVVMDialect>([](Operation *op) {
    auto printed = dyn_cast<NVVM::BasicPtxBuilderInterface>(op);
    return !printed || printed.hasIntrinsic();
  });
  populateGpuToNVVMConversionPatterns(types, patterns);
  populateNVVMToLLVMConversionPatterns(patterns);
  patterns.add(lowerWgmma).add(lowerWait).add(lowerFence).add(lowerBarrier);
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

namespace {
/// The driver prints the message, and fails the launch. It gets no file or line, so that moving a
/// source changes no code.
static void reportAssertion(ImplicitLocOpBuilder &b, StringRef message) {
  auto kernel = b.getInsertionBlock()->getParentOp()->getParentOfType<func::FuncOp>();
  auto module = kernel->getParentOfType<ModuleOp>();
  Type pointer = LLVM::LLVMPointerType::get(b.getContext()), i32 = b.getI32Type(),
       i64 = b.getI64Type();
  auto text = [&](StringRef contents) {
    std::string name = ("__tilec_text_" + kernel.getName()).str();
    while (module.lookupSymbol(name))
      name += "_";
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
}

/// Much of NVVM becomes text that only the driver reads, where it is too late to name a line.
static LogicalResult refuseNewerInstructions(ModuleOp module) {
  const Chip &chip = targetOf(module)->chip;
  const std::pair<llvm::Regex, bool> families[] = {
      {llvm::Regex("wgmma|setmaxregister"), chip.hasTensorCopies},
      {llvm::Regex("cluster|cp.async.bulk|stmatrix|elect|expect_tx|try_wait|fence.proxy|mapa"),
       chip.maxClusterBlocks > 1},
      {llvm::Regex("tcgen05"), false}};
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
      // Registers can move between roles only if ptxas knows how many each thread starts with.
      if (kernel->hasAttr(attr::producerWarps))
        kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                        b.getI32IntegerAttr(int32_t(residentBlocksOf(kernel))));
      if (kernel->hasAttr(attr::cluster))
        kernel->setAttr(NVVM::NVVMDialect::getClusterDimAttrName(), extents(clusterOf(kernel)));
    }
    branchOnAssertions(getOperation(), reportAssertion);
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
