#include "simulator/Program.h"

#include "pipeline/ir/Simt.h"
#include "simulator/models/Models.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::tile::sim {

constexpr uint32_t slotBytes = 8;

uint32_t sizeOf(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * sizeOf(vector.getElementType());
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return array.getNumElements() * sizeOf(array.getElementType());
  if (auto members = dyn_cast<LLVM::LLVMStructType>(type))
    return llvm::sum_of(llvm::map_range(members.getBody(), sizeOf));
  return type.isIntOrFloat() ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8) : 8;
}

/// Whether it is sure to point at what no other thread can write. Each index into that is checked.
static bool isThreadsOwn(Value pointer) {
  return llvm::is_contained({simt::constantSpace, simt::privateSpace}, simt::spaceOf(pointer)) ||
         pointer.getDefiningOp<LLVM::AllocaOp>();
}

/// Whether the host does what a GPU does for this op.
static bool runsNatively(Operation *op, SymbolTableCollection &symbols) {
  using namespace LLVM;
  if (Value pointer = accessedPointer(op))
    return isThreadsOwn(pointer);
  if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
    return !simt::isShared(address);
  if (auto call = dyn_cast<CallOp>(op)) {
    auto callee = dyn_cast_if_present<LLVMFuncOp>(call.resolveCallableInTable(&symbols));
    return callee && !callee.isExternal();
  }
  return isa<LLVMDialect>(op->getDialect()) && !isa<InlineAsmOp, CallIntrinsicOp>(op) &&
         (isa<AllocaOp, AssumeOp>(op) || op->hasTrait<OpTrait::IsTerminator>() ||
          isMemoryEffectFree(op));
}

uint32_t Program::callModel(Operation *original, Operation *copy, Model model, Value frame) {
  Site &site = sites.emplace_back(original, std::move(model));
  ImplicitLocOpBuilder b(copy->getLoc(), copy);
  Type i64 = b.getI64Type();
  auto isNarrow = [](Type type) { return type.isInteger() && type.getIntOrFloatBitWidth() < 64; };
  uint32_t end = 0;
  auto reserve = [&](SmallVector<uint32_t> &offsets, Type type) {
    offsets.push_back(std::exchange(end, end + llvm::alignTo(sizeOf(type), slotBytes)));
    return LLVM::GEPOp::create(b, frame.getType(), b.getI8Type(), frame,
                               ArrayRef<LLVM::GEPArg>{int32_t(offsets.back())});
  };
  for (Value operand : copy->getOperands()) {
    Type type = operand.getType();
    Value stored = isNarrow(type) ? LLVM::ZExtOp::create(b, i64, operand) : operand;
    LLVM::StoreOp::create(b, stored, reserve(site.operands, type), slotBytes);
  }
  Value address = LLVM::ConstantOp::create(b, i64, std::bit_cast<int64_t>(&site));
  LLVM::CallOp::create(b, TypeRange(), HostCode::dispatcher, ValueRange{address, frame});
  for (Value result : copy->getResults()) {
    Type type = result.getType();
    Value stored = LLVM::LoadOp::create(b, isNarrow(type) ? i64 : type, reserve(site.results, type),
                                        slotBytes);
    result.replaceAllUsesWith(isNarrow(type) ? LLVM::TruncOp::create(b, type, stored) : stored);
  }
  return end;
}

LogicalResult Program::instrument(LLVM::LLVMFuncOp function, const IRMapping &copies,
                                  bool countsAccesses) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), copies.lookup(&function.front()));
  auto size = LLVM::ConstantOp::create(b, b.getI32Type(), 0);
  Value frame = LLVM::AllocaOp::create(b, LLVM::LLVMPointerType::get(b.getContext()), b.getI8Type(),
                                       size, slotBytes);
  SymbolTableCollection symbols;
  uint32_t largestFrame = 0;
  for (Operation &op : function.getBody().getOps()) {
    // Unoptimised code gives each value a place on the stack, and some values several.
    for (Type type : op.getResultTypes())
      frameBytes += 4 * llvm::alignTo(sizeOf(type), slotBytes);
    if (auto own = dyn_cast<LLVM::AllocaOp>(op))
      frameBytes += sizeOf(own.getElemType());

    bool isNative = runsNatively(&op, symbols);
    Model model = !isNative        ? findModel(&op)
                  : countsAccesses ? findSkippedAccessModel(&op)
                                   : nullptr;
    Operation *copy = copies.lookup(&op);
    if (!model && !isNative)
      return op.emitError() << "tilec-sim has no model of " << op.getName()
                            << "; docs/tilec-sim.md lists those that it has";
    if (model)
      largestFrame = std::max(largestFrame, callModel(&op, copy, std::move(model), frame));
    if (!isNative)
      copy->erase();
  }
  size.setValueAttr(b.getI32IntegerAttr(int32_t(largestFrame)));
  return success();
}

/// A module with the one entry point that is needed, after the target's last pass.
static OwningOpRef<ModuleOp> lower(ModuleOp module, StringRef symbol) {
  if (module.getOps<func::FuncOp>().empty())
    return module.clone();
  OwningOpRef<ModuleOp> copy = ModuleOp::create(module.getLoc());
  (*copy)->setAttrs(module->getAttrs());
  for (Operation &op : module.getOps())
    if (auto kernel = dyn_cast<func::FuncOp>(op); !kernel || kernel.getName() == symbol)
      copy->push_back(op.clone());
  PassManager passes(module.getContext());
  if (failed(parsePassPipeline(targetOf(module)->loweringPass(), passes)) ||
      failed(passes.run(*copy)))
    return nullptr;
  return copy;
}

std::unique_ptr<Program> Program::compile(ModuleOp source, StringRef kernel, bool countsAccesses) {
  auto program = std::make_unique<Program>();
  program->lowered = lower(source, kernel);
  if (!program->lowered)
    return nullptr;
  ModuleOp module = *program->lowered;
  OwningOpRef<ModuleOp> host = ModuleOp::create(module.getLoc());
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), host->getBody());
  LLVM::LLVMFuncOp::create(
      b, HostCode::dispatcher,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  {b.getI64Type(), LLVM::LLVMPointerType::get(b.getContext())}));
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (global.getAddrSpace() != simt::sharedSpace)
      b.clone(*global);

  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    IRMapping copies;
    // What the target has noted on a function means nothing to the host.
    b.clone(*function, copies)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    if (failed(program->instrument(function, copies, countsAccesses)))
      return nullptr;
  }
  program->code = HostCode::compile(*host, kernel);
  return program->code ? std::move(program) : nullptr;
}

} // namespace mlir::tile::sim
