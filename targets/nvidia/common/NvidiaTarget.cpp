#include "targets/nvidia/common/NvidiaTarget.h"

#include "targets/Pipelines.h"
#include "targets/llvm/CodeGen.h"
#include "targets/nvidia/common/InlinePtx.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

namespace mlir::tile::nvidia {

/// LLVM puts the function's number into its labels, though PTX keeps them apart anyway. A kernel's
/// code should not change with the kernels before it.
static std::string withLocalLabels(StringRef ptx) {
  constexpr StringLiteral label = "$L__BB";
  std::string text;
  for (size_t at = 0; (at = ptx.find(label)) != StringRef::npos;
       ptx = ptx.drop_front(at + label.size()).drop_while(llvm::isDigit))
    text += ptx.take_front(at + label.size());
  return text + ptx.str();
}

/// Each piece has the same heading, and declares what it uses on a line of its own.
static std::string joinModules(ArrayRef<std::string> pieces) {
  std::string text;
  llvm::StringSet<> declared;
  for (StringRef piece : pieces) {
    if (!text.empty())
      piece = piece.split(".address_size 64\n\n").second;
    while (!piece.empty()) {
      auto [line, rest] = piece.split('\n');
      bool isRepeated = line.starts_with(".extern ") && !declared.insert(line).second;
      if (!isRepeated)
        text.append(line).push_back('\n');
      piece = isRepeated ? rest.ltrim('\n') : rest;
    }
  }
  return text;
}

SmallVector<PassStep> NvidiaTarget::pipeline() const {
  return plainPipeline(chip, "lower-to-nvvm");
}

void NvidiaTarget::loadDialects(MLIRContext &context) const {
  context.loadDialect<NVVM::NVVMDialect>();
}

std::optional<LogicalResult> NvidiaTarget::distribute(Operation *op, Distributor &d) const {
  using Result = std::optional<LogicalResult>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](QueueOp queue) -> Result {
        if (queue.getType().getEngine() == Engine::Threads)
          return success();
        return queue.emitError() << chip.name << " has no TMA; use a queue of threads";
      })
      .Case([&](CopyAsyncOp copy) { return copyByThreads(copy, d); })
      .Case<CommitOp, AwaitOp>([&](auto op) { return signalThreadCopies(op, d), success(); })
      .Case([&](PrefetchOp hint) { return prefetchLines(hint, d), success(); })
      .Case([&](LoadSharedOp load) { return loadMatrices(load, d) ? Result(success()) : Result(); })
      .Default(Result());
}

SmallVector<Value> NvidiaTarget::multiply(ImplicitLocOpBuilder &b,
                                          const MatrixInstruction &instruction,
                                          const Fragments &operands) const {
  return issueMma(b, instruction, operands);
}

runtime::Requirements NvidiaTarget::requirements(ModuleOp module) const {
  return {
      .api = "cuda", .apiVersion = versionFor(module).cuda.str(), .architecture = chip.name.str()};
}

PtxVersion NvidiaTarget::versionFor(ModuleOp module) const {
  PtxVersion version = ptx;
  module.walk([&](LLVM::CallIntrinsicOp call) {
    StringRef name = call.getIntrin();
    if (!name.contains("e4m3") && !name.contains("e5m2"))
      return;
    if (name.contains(".mma."))
      version = std::max(version, PtxVersion{"+ptx84", "12.4"});
    else if (chip.maxClusterBlocks == 1) // sm_89 got its conversions later than sm_90.
      version = std::max(version, PtxVersion{"+ptx81", "12.1"});
  });
  // An older fence also waits for the thread's writes, which makes a lock a fifth slower.
  module.walk([&](LLVM::FenceOp fence) {
    if (fence.getOrdering() == LLVM::AtomicOrdering::acquire && chip.maxClusterBlocks > 1)
      version = std::max(version, PtxVersion{"+ptx86", "12.7"});
  });
  return version;
}

LogicalResult NvidiaTarget::printInlinePtx(ModuleOp module) const {
  return printAsInlinePtx(module);
}

FailureOr<std::string> NvidiaTarget::emit(ModuleOp module, const EmitOptions &options) const {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // Shared addresses have 32 bits. The back end takes that only as an option.
  *static_cast<llvm::cl::opt<bool> *>(llvm::cl::getRegisteredOptions()["nvptx-short-ptr"]) = true;
  StringRef feature = versionFor(module).feature;
  if (failed(printInlinePtx(module)))
    return failure();
  EmitOptions text = options; // The object is PTX, which the driver assembles.
  if (text.kind == OutputKind::Object)
    text.kind = OutputKind::Assembly;
  FailureOr<std::string> code =
      generateCode(module, {"nvptx64-nvidia-cuda", chip.name, feature, nullptr, joinModules}, text);
  return succeeded(code) && text.kind == OutputKind::Assembly ? withLocalLabels(*code) : code;
}

} // namespace mlir::tile::nvidia
