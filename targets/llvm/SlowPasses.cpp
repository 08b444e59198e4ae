#include "targets/llvm/SlowPasses.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

namespace mlir::tile {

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
    // 3.5 s for 20,000 instructions of PTX.
    if (longestBlockOf(function) > 4096)
      skip({"machine-sink"});
    // It is meant for addresses, and takes 100 s for a chain of 200 exponentials.
    if (sumsOfFloatBitsOf(function) > 64)
      skip({"slsr"});
    // Without these, 200 sines take a quarter of the time on gfx942, and 200 loops two thirds.
    if (function.getInstructionCount() > 12'000 || loopsOf(function) > 128) {
      skip({"LoopRotatePass", "ConstraintEliminationPass", "slsr", "nary-reassociate",
            "codegenprepare", "sink", "machine-sink", "si-form-memory-clauses"});
      huge.push_back(function.getName().str());
    }
    // These walk up all the branches above an instruction: 30 s for 4,000 masked loads.
    if (function.size() > 6'000)
      skip({"InstCombinePass", "GVNPass", "EarlyCSEPass", "early-cse"});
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

bool SlowPasses::shouldRunPass(llvm::StringRef pass, llvm::StringRef subject) const {
  return !(subject.consume_front("function (") && subject.consume_back(")") &&
           skips(pass, subject));
}

} // namespace mlir::tile
