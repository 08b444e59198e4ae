// Assembles PTX with the toolkit's ptxas, and reads what that says of each entry point.
#include "pipeline/ir/Remarks.h"
#include "targets/EntryPoints.h"
#include "targets/nvidia/common/NvidiaTarget.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile::nvidia {

/// The number that comes just before `what`, or 0.
static unsigned figureBefore(StringRef what, StringRef text) {
  SmallVector<StringRef, 2> match;
  unsigned figure = 0;
  if (llvm::Regex(("([0-9]+) " + what).str()).match(text, &match))
    match[1].getAsInteger(10, figure);
  return figure;
}

/// Where a call is to blame, the log names the function that is called.
static bool isSerialized(Operation *function, StringRef log) {
  SetVector<Operation *> reached;
  reached.insert(function);
  for (size_t i = 0; i < reached.size(); ++i) {
    std::string name = llvm::Regex::escape(SymbolTable::getSymbolName(reached[i]));
    if (llvm::Regex("serialized[^\n]*'" + name + "'").match(log))
      return true;
    reached[i]->walk([&](CallOpInterface call) {
      if (Operation *callee = call.resolveCallable())
        reached.insert(callee);
    });
  }
  return false;
}

static void describeEntryPoint(runtime::Kernel &entry, StringRef log, ModuleOp lowered) {
  constexpr StringLiteral heading = "Compiling entry function ";
  std::string quoted = "'" + entry.symbol + "'";
  StringRef own = log.split(heading.str() + quoted).second.split(heading).first;
  entry.resources = {.vectorRegisters = figureBefore("registers", own),
                     .scratchBytes = figureBefore("bytes stack frame", own),
                     .sharedBytes = entry.sharedBytes};
  Operation *function = lowered.lookupSymbol(entry.symbol);
  Location loc = function->getLoc();
  if (unsigned bytes = figureBefore("bytes spill stores", own))
    explainMiss(loc, llvm::formatv("each thread of {0} spills {1} bytes", entry.symbol, bytes),
                {RemarkId::Spill, "use smaller tiles, fewer stages or more warps"});
  if (isSerialized(function, log))
    explainMiss(loc, "the products of " + entry.symbol + " run one at a time",
                {RemarkId::SerializedProducts,
                 "use smaller tiles, and keep calls and prints out of the loop"});
}

FailureOr<std::string> NvidiaTarget::assemble(StringRef ptx, StringRef ptxas, ModuleOp lowered,
                                              const EmitOptions &options,
                                              MutableArrayRef<runtime::Kernel> kernels) const {
  auto refuse = [&](const Twine &why) -> LogicalResult {
    return emitError(UnknownLoc::get(lowered.getContext()), "cannot make a cubin: " + why);
  };
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(ptxas);
  if (!program || !llvm::sys::fs::can_execute(*program))
    return refuse("there is no program " + ptxas + "; give --ptxas the CUDA toolkit's bin/ptxas");
  std::vector<runtime::Kernel *> entries = entryPointsOf(kernels);
  SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("tilec", folder))
    return refuse("no temporary folder can be made: " + error.message());
  llvm::scope_exit cleanUp([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.ptx").str(), output = (folder + "/kernels.cubin").str();
  std::string logPath = (folder + "/log").str();
  if (llvm::Error error = llvm::writeToOutput(
          input, [&](raw_ostream &stream) { return stream << ptx, llvm::Error::success(); }))
    return refuse(toString(std::move(error)));

  std::string problem;
  auto run = [&](ArrayRef<StringRef> words) {
    return llvm::sys::ExecuteAndWait(*program, words, std::nullopt, {"", logPath, logPath},
                                     /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  };
  SmallVector<StringRef> words{"ptxas", "-v", "-arch", chip.name, input, "-o", output};
  if (options.lineInfo)
    words.push_back("-lineinfo");
  // It gives the same cubin, from a thread for each entry point. CUDA 12.4 lacks the option.
  constexpr StringLiteral inParallel = "--split-compile=0";
  if (entries.size() > 1 && !run({"ptxas", inParallel, "--version"}))
    words.push_back(inParallel);
  int status = run(words);
  auto log = llvm::MemoryBuffer::getFile(logPath), cubin = llvm::MemoryBuffer::getFile(output);
  StringRef said = log ? (*log)->getBuffer() : "";
  if (status || !cubin || (*cubin)->getBuffer().empty())
    return refuse(ptxas + " has failed; this object needs that of CUDA " +
                  versionFor(lowered).cuda + " or later\n" + problem + said.rtrim());
  for (runtime::Kernel *entry : entries)
    describeEntryPoint(*entry, said, lowered);
  return (*cubin)->getBuffer().str();
}

} // namespace mlir::tile::nvidia
