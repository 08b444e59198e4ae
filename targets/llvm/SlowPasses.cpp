#include "targets/llvm/SlowPasses.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Pass.h"

namespace mlir::tile {

/// A block with more instructions than this is given to the back end in pieces.
constexpr size_t longestWholeBlock = 8192;

static size_t longestBlockOf(const llvm::Function &function) {
  size_t longest = 0;
  for (const llvm::BasicBlock &block : function)
    longest = std::max(longest, block.size());
  return longest;
}

static size_t loopsOf(const llvm::Function &function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> edges;
  llvm::FindFunctionBackedges(function, edges);
  return edges.size();
}

/// The integer sums and shifts that work on the bits of floats, as `math` functions' do.
static size_t sumsOfFloatBitsOf(const llvm::Function &function) {
  using llvm::Instruction;
  llvm::DenseSet<const llvm::Value *> bits;
  size_t sums = 0;
  for (const Instruction &one : llvm::instructions(function)) {
    if (!one.getType()->isIntegerTy())
      continue;
    if (llvm::isa<llvm::BitCastInst>(one) && one.getOperand(0)->getType()->isFloatingPointTy())
      bits.insert(&one);
    if (!one.isBinaryOp() ||
        !(bits.contains(one.getOperand(0)) || bits.contains(one.getOperand(1))))
      continue;
    bits.insert(&one);
    sums += one.getOpcode() == Instruction::Add || one.getOpcode() == Instruction::Shl;
  }
  return sums;
}

SlowPasses::SlowPasses(const llvm::Module &module) {
  for (const llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    auto skip = [&](std::initializer_list<llvm::StringRef> passes) {
      skipped[function.getName()].append(passes);
    };
    size_t longestBlock = longestBlockOf(function), loops = loopsOf(function);
    // 3.5 s for 20,000 instructions of PTX.
    if (longestBlock > 4096)
      skip({"machine-sink"});
    // On AMD these take 5 s for a chain of 40,000 instructions, and 7 s for 2,000 buffer accesses.
    if (longestBlock > longestWholeBlock)
      skip({"postmisched", "machine-cp"});
    // A third of what then remains of that chain's time.
    if (longestBlock > 2 * longestWholeBlock)
      skip({"machine-scheduler", "machine-cse"});
    // 3 s of the 10 s that 500 loops in a row take on sm_80.
    if (loops > 128)
      skip({"IndVarSimplifyPass", "Loop Strength Reduction"});
    // It is meant for addresses, and takes 100 s for a chain of 200 exponentials.
    if (sumsOfFloatBitsOf(function) > 64)
      skip({"slsr"});
    // Without these, 200 sines take a quarter of the time on gfx942, and 200 loops two thirds.
    if (function.getInstructionCount() > 12'000 || loops > 128) {
      skip({"LoopRotatePass", "ConstraintEliminationPass", "slsr", "nary-reassociate",
            "codegenprepare", "machine-sink", "si-form-memory-clauses"});
      huge.push_back(function.getName().str());
    }
    // It moves a chain of sums down to its last use, so all the terms stay live across the
    // branches between. AMD's register allocator then takes 4 s for 500 scalar atomics.
    if (function.size() > 900)
      skip({"sink"});
    // These walk up all the branches above an instruction: 30 s for 4,000 masked loads.
    if (function.size() > 6'000)
      skip({"InstCombinePass", "GVNPass", "EarlyCSEPass", "early-cse", "machine-cse"});
    someFunctionSinks |= !skips("sink", function.getName());
  }
}

bool SlowPasses::skips(llvm::StringRef pass, llvm::StringRef function) const {
  auto found = skipped.find(function);
  return found != skipped.end() && llvm::is_contained(found->second, pass);
}

void SlowPasses::guardOptimizer(llvm::PassInstrumentationCallbacks &callbacks) const {
  if (!isEnabled())
    return;
  callbacks.registerShouldRunOptionalPassCallback([this](llvm::StringRef pass, llvm::Any code) {
    if (const auto *loop = llvm::any_cast<const llvm::Loop *>(&code))
      return !skips(pass, (*loop)->getHeader()->getParent()->getName());
    const auto *function = llvm::any_cast<const llvm::Function *>(&code);
    return !function || !skips(pass, (*function)->getName());
  });
}

std::unique_ptr<llvm::legacy::PassManager> SlowPasses::makePassManager() const {
  struct WithoutSink : llvm::legacy::PassManager {
    void add(llvm::Pass *pass) override {
      if (pass->getPassName() == "Code sinking")
        delete pass;
      else
        PassManager::add(pass);
    }
  };
  if (someFunctionSinks)
    return std::make_unique<llvm::legacy::PassManager>();
  return std::make_unique<WithoutSink>();
}

bool SlowPasses::shouldRunPass(llvm::StringRef pass, llvm::StringRef subject) const {
  // A loop pass does not name its function. The back end finishes one function before it starts the
  // next, so that is the last one that was named.
  if (subject.consume_front("function (") && subject.consume_back(")"))
    currentFunction = subject;
  else if (subject != "loop")
    return true;
  return !skips(pass, currentFunction);
}

void splitLongBlocks(llvm::Module &module) {
  constexpr size_t pieceLength = 1024;
  for (llvm::Function &function : module)
    for (llvm::BasicBlock &block : llvm::make_early_inc_range(function)) {
      if (block.size() <= longestWholeBlock)
        continue;
      llvm::SmallVector<llvm::Instruction *> starts;
      size_t length = 0;
      for (llvm::Instruction &one : llvm::reverse(block)) {
        // An alloca outside the entry block would be a dynamic one.
        if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(one))
          break;
        if (++length % pieceLength == 0)
          starts.push_back(&one);
      }
      for (llvm::Instruction *start : starts)
        block.splitBasicBlock(start);
    }
}

} // namespace mlir::tile
