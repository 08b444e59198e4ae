#include "targets/amd/Descriptors.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace mlir::tile::amd {

static bool isUnbounded(llvm::Instruction &one) {
  namespace ir = llvm::PatternMatch;
  return ir::match(&one, ir::m_Intrinsic<llvm::Intrinsic::amdgcn_make_buffer_rsrc>(
                             ir::m_Value(), ir::m_Zero(), ir::m_SpecificInt(unboundedBytes),
                             ir::m_ConstantInt()));
}

/// The base takes the low 48 bits of the first half, and a true address leaves the rest of it zero.
/// The size and the flags take the second.
static void carry(llvm::Instruction *descriptor, const llvm::Loop &loop, llvm::Value *start,
                  llvm::Value *step) {
  llvm::IRBuilder<> b(loop.getLoopPredecessor()->getTerminator());
  uint64_t flags = cast<llvm::ConstantInt>(descriptor->getOperand(3))->getZExtValue();
  // Two descriptors that visibly shared their second half would copy it on every trip.
  auto *identity = llvm::FunctionType::get(b.getInt64Ty(), b.getInt64Ty(), /*isVarArg=*/false);
  llvm::Value *own =
      b.CreateCall(llvm::InlineAsm::get(identity, "", "=s,0", /*hasSideEffects=*/true),
                   b.getInt64(flags << 32 | unboundedBytes));
  llvm::Value *first = b.CreateInsertElement(b.CreateVectorSplat(2, own),
                                             b.CreatePtrToInt(start, b.getInt64Ty()), uint64_t{0});
  b.SetInsertPoint(loop.getHeader()->begin());
  llvm::PHINode *halves = b.CreatePHI(first->getType(), 2);
  b.SetInsertPoint(loop.getLoopLatch()->getTerminator());
  llvm::Value *base = b.CreateAdd(b.CreateExtractElement(halves, uint64_t{0}), step);
  halves->addIncoming(first, loop.getLoopPredecessor());
  halves->addIncoming(b.CreateInsertElement(halves, base, uint64_t{0}), loop.getLoopLatch());
  b.SetInsertPoint(descriptor);
  descriptor->replaceAllUsesWith(
      b.CreateIntToPtr(b.CreateBitCast(halves, b.getInt128Ty()), descriptor->getType()));
  descriptor->eraseFromParent();
}

static void carryDescriptors(llvm::Function &function) {
  auto descriptors = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(llvm::instructions(function), isUnbounded)));
  if (descriptors.empty())
    return;
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::AssumptionCache assumptions(function);
  llvm::TargetLibraryInfoImpl noLibrary(function.getParent()->getTargetTriple());
  llvm::TargetLibraryInfo library(noLibrary);
  llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  llvm::SCEVExpander expander(evolution, "base", /*PreserveLCSSA=*/false);
  for (llvm::Instruction *descriptor : descriptors) {
    const llvm::Loop *loop = loops.getLoopFor(descriptor->getParent());
    const auto *base = dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(descriptor->getOperand(0)));
    if (!base || base->getLoop() != loop || !base->isAffine() || !loop->getLoopPredecessor() ||
        !loop->getLoopLatch())
      continue;
    llvm::Instruction *before = loop->getLoopPredecessor()->getTerminator();
    const llvm::SCEV *start = base->getStart(), *step = base->getStepRecurrence(evolution);
    if (expander.isSafeToExpandAt(start, before) && expander.isSafeToExpandAt(step, before)) {
      llvm::Value *first = expander.expandCodeFor(start, start->getType(), before);
      carry(descriptor, *loop, first, expander.expandCodeFor(step, step->getType(), before));
    }
  }
}

void carryDescriptors(llvm::Module &module) {
  for (llvm::Function &function : module)
    carryDescriptors(function);
}

} // namespace mlir::tile::amd
