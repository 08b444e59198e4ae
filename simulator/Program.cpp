#include "simulator/Program.h"

#include "pipeline/Builder.h"
#include "pipeline/dialect/Annotations.h"
#include "pipeline/dialect/Simt.h"
#include "simulator/machine/Cluster.h"
#include "simulator/models/Models.h"
#include "targets/llvm/Lowering.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::tile::sim {

constexpr StringLiteral dispatcherName = "tilec.execute", entryName = "tilec.kernel";
constexpr uint32_t slotBytes = 8;

uint32_t sizeOf(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * sizeOf(vector.getElementType());
  if (auto members = dyn_cast<LLVM::LLVMStructType>(type))
    return llvm::sum_of(llvm::map_range(members.getBody(), sizeOf));
  // What is neither a number nor a pointer belongs to an op that has no model.
  return type.isIntOrIndexOrFloat() ? storageBytes(type) : 8;
}

/// Whether the host does what a GPU does for this op.
static bool runsNatively(Operation *op) {
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op))
    return op->getOperands().back().getDefiningOp<LLVM::AllocaOp>();
  // No other thread can see private or constant memory, and each index into it has been checked.
  if (isa<simt::LoadOp, simt::StoreOp, simt::AtomicOp, simt::CompareExchangeOp>(op))
    return !simt::isGlobal(op->getOperand(0)) && !simt::isShared(op->getOperand(0));
  return llvm::is_contained({"arith", "func", "math", "scf"},
                            op->getName().getDialectNamespace()) ||
         isa<simt::PrivateMemoryOp, simt::ConstantMemoryOp, simt::AddressOp, simt::LowBitsOp,
             simt::PackOp, simt::UnpackOp, LLVM::AllocaOp, LLVM::AddrSpaceCastOp, LLVM::BitcastOp,
             LLVM::ConstantOp, LLVM::PoisonOp, LLVM::ExtractElementOp, LLVM::InsertElementOp,
             LLVM::ExtractValueOp, LLVM::InsertValueOp>(op);
}

static Value placeIn(ArithBuilder &b, Value bytes, uint32_t offset) {
  return LLVM::GEPOp::create(b, bytes.getType(), b.getI8Type(), bytes,
                             ArrayRef<LLVM::GEPArg>{int32_t(offset)});
}

LogicalResult Program::instrument(Operation *original, Operation *copy, Value frame) {
  Site &site = sites.emplace_back(original, findModel(original));
  if (!site.model)
    return original->emitError() << "tilec-sim has no model of " << original->getName()
                                 << "; docs/tilec-sim.md lists those that it has";
  ArithBuilder b(copy);
  uint32_t end = 0;
  auto reserve = [&](SmallVector<uint32_t> &offsets, Type type) {
    offsets.push_back(std::exchange(end, end + llvm::alignTo(sizeOf(type), slotBytes)));
    return placeIn(b, frame, offsets.back());
  };
  for (Value operand : copy->getOperands()) {
    Type type = operand.getType();
    Value stored = type.isIntOrIndex() ? b.convertUnsigned(operand, b.getI64Type()) : operand;
    LLVM::StoreOp::create(b, stored, reserve(site.operands, type), slotBytes);
  }
  Value address = b.constant(b.getI64Type(), std::bit_cast<int64_t>(&site));
  LLVM::CallOp::create(b, TypeRange(), dispatcherName, ValueRange{address, frame});
  for (Value result : copy->getResults()) {
    Type type = result.getType();
    Value stored = LLVM::LoadOp::create(b, type.isIntOrIndex() ? b.getI64Type() : type,
                                        reserve(site.results, type), slotBytes);
    result.replaceAllUsesWith(type.isIntOrIndex() ? b.convert(stored, type) : stored);
  }
  copy->erase();
  largestFrame = std::max(largestFrame, end);
  return success();
}

/// Makes the kernel take one pointer, to its parameters as the launcher packs them.
static LogicalResult unpackParameters(func::FuncOp kernel) {
  ArithBuilder b(&kernel.front().front());
  unsigned count = kernel.getNumArguments();
  (void)kernel.insertArgument(count, LLVM::LLVMPointerType::get(b.getContext()), {}, b.getLoc());
  for (unsigned number : llvm::seq(count)) {
    auto offset = kernel.getArgAttrOfType<IntegerAttr>(number, attr::byteOffset);
    if (!offset)
      return kernel.emitError("this kernel has no parameters yet; the pipeline must run lower-abi");
    Value argument = kernel.getArgument(number);
    Value place = placeIn(b, kernel.getArgument(count), offset.getInt());
    argument.replaceAllUsesWith(kernel.getArgAttr(number, LLVM::LLVMDialect::getByValAttrName())
                                    ? place
                                    : LLVM::LoadOp::create(b, argument.getType(), place, 1));
  }
  return kernel.eraseArguments(llvm::BitVector(count + 1).set(0, count));
}

Program::~Program() = default;

std::unique_ptr<Program> Program::compile(ModuleOp module, StringRef kernel) {
  auto original = module.lookupSymbol<func::FuncOp>(kernel);
  if (!original)
    return module.emitError(
               "tilec-sim runs the code that enters the last pass; leave that pass out"),
           nullptr;
  OwningOpRef<ModuleOp> host = ModuleOp::create(module.getLoc());
  ArithBuilder b(module.getLoc(), OpBuilder::atBlockEnd(host->getBody()));
  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  LLVM::LLVMFuncOp::create(b, dispatcherName,
                           LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                                       {b.getI64Type(), pointer}));
  IRMapping copies;
  auto copy = cast<func::FuncOp>(b.clone(*original, copies));
  copy.setName(entryName);
  b.setInsertionPointToStart(&copy.front());
  auto frame = LLVM::AllocaOp::create(b, pointer, b.getI8Type(), b.i32(0), slotBytes);

  auto program = std::make_unique<Program>();
  WalkResult walk = original.walk([&](Operation *op) -> WalkResult {
    // Unoptimised code gives each value a place on the stack, and some values several.
    for (Type type : op->getResultTypes())
      program->frameBytes += 4 * llvm::alignTo(sizeOf(type), slotBytes);
    if (auto own = dyn_cast<simt::PrivateMemoryOp>(op))
      program->frameBytes += own.getBytes();
    return runsNatively(op) ? success() : program->instrument(op, copies.lookup(op), frame);
  });
  b.setInsertionPoint(frame);
  frame.getArraySizeMutable().set(b.i32(program->largestFrame));
  if (walk.wasInterrupted() || failed(unpackParameters(copy)) ||
      failed(program->generate(*host, entryName)))
    return nullptr;
  return program;
}

static void execute(const Site *site, std::byte *frame) { Thread::running().execute(*site, frame); }

/// LLVM calls this to round to bf16, and not every C runtime has it. Its result travels in the low
/// bits of a float's register.
static float roundToBf16(float x) {
  APFloat value(x);
  bool inexact = false;
  value.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &inexact);
  return std::bit_cast<float>(uint32_t(value.bitcastToAPInt().getZExtValue()));
}

LogicalResult Program::generate(ModuleOp module, StringRef kernel) {
  using namespace llvm::orc;

  if (failed(lowerToLlvm(module, {})))
    return failure();
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, *context);
  if (!code)
    return failure();
  auto check = [&](llvm::Error error) -> LogicalResult {
    if (!error)
      return success();
    return module.emitError() << "cannot compile for this processor: "
                              << toString(std::move(error));
  };

  // A thread spends its time in the models, so optimising its own code would not pay.
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  JITTargetMachineBuilder machine{llvm::Triple(llvm::sys::getProcessTriple())};
  machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  if (failed(check(LLJITBuilder().setJITTargetMachineBuilder(machine).create().moveInto(jit))))
    return failure();
  SymbolMap symbols{
      {jit->mangleAndIntern(dispatcherName), ExecutorSymbolDef::fromPtr(execute)},
      {jit->mangleAndIntern("__truncsfbf2"), ExecutorSymbolDef::fromPtr(roundToBf16)}};
  ExecutorAddr address;
  if (failed(check(jit->getMainJITDylib().define(absoluteSymbols(std::move(symbols))))) ||
      failed(check(jit->addIRModule({std::move(code), std::move(context)}))) ||
      failed(check(jit->lookup(kernel).moveInto(address))))
    return failure();
  entry = address.toPtr<decltype(entry)>();
  return success();
}

} // namespace mlir::tile::sim
