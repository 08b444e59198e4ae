// The intrinsics have no operand for the immediate. The back end takes it from an addition to the
// lane's offset, in the same block, which the optimizer would push into a mask's select or hoist
// out of a loop. So while that runs, the constant waits in unused bits of the instruction's flags.

#include "targets/amd/Immediates.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

namespace mlir::tile::amd {

using namespace llvm;
using namespace llvm::PatternMatch;

/// The bits between the cache policy and the mark of a volatile access.
constexpr unsigned firstSpareBit = 8, spareMask = (1 << 23) - 1;

/// Both intrinsics end with the lane's offset, the uniform one and the flags.
static void
forEachAccess(Module &module,
              function_ref<void(IRBuilder<> &, Use &lane, Use &flags, uint32_t bits)> visit) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
          call && is_contained({Intrinsic::amdgcn_raw_ptr_buffer_load,
                                Intrinsic::amdgcn_raw_ptr_buffer_store},
                               call->getIntrinsicID())) {
        IRBuilder<> b(call);
        Use &flags = call->getArgOperandUse(call->arg_size() - 1);
        visit(b, call->getArgOperandUse(call->arg_size() - 3), flags,
              cast<ConstantInt>(flags)->getZExtValue());
      }
}

void keepImmediates(Module &module, function_ref<void()> optimize) {
  forEachAccess(module, [](IRBuilder<> &b, Use &lane, Use &flags, uint32_t bits) {
    llvm::Value *rest = nullptr;
    if (const APInt *immediate = nullptr;
        match(lane.get(), m_NUWAdd(m_Value(rest), m_APInt(immediate))) &&
        immediate->ule(spareMask)) {
      lane = rest;
      flags = b.getInt32(bits | immediate->getZExtValue() << firstSpareBit);
    }
  });
  optimize();
  forEachAccess(module, [](IRBuilder<> &b, Use &lane, Use &flags, uint32_t bits) {
    if (uint32_t immediate = bits >> firstSpareBit & spareMask) {
      lane = b.CreateNUWAdd(lane, b.getInt32(immediate));
      flags = b.getInt32(bits ^ immediate << firstSpareBit);
    }
  });
}

} // namespace mlir::tile::amd
