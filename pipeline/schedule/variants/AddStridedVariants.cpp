// Offsets of 32 bits may wrap, so no analysis can show that a matrix of them has strides. Almost no
// launch does wrap. So the kernel gets a variant that assumes as much, and which is then the one
// that matters: the later variants are made from it, and --explain speaks of it. The kernel itself
// stays for the other launches, with the schedule that is quickest to compile.
//
// Nor can a Triton kernel say that its pointers do not overlap. Where that holds a product up, a
// second variant assumes it, and takes the lead from the first.
#include "pipeline/frontend/Passes.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/variants/Apart.h"
#include "pipeline/schedule/variants/FlatLoops.h"
#include "pipeline/schedule/variants/IdleLanes.h"
#include "pipeline/schedule/variants/SmallIndices.h"
#include "pipeline/schedule/variants/Variant.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DEF_ADDSTRIDEDVARIANTS
#include "pipeline/schedule/Passes.h.inc"

/// Of the matrices that it reads and writes, how many are gathered, and how many masked. A row is
/// as fast either way.
static std::pair<unsigned, unsigned> irregularAccessesOf(func::FuncOp kernel) {
  std::pair<unsigned, unsigned> counts;
  kernel.walk([&](AccessOpInterface access) {
    if (llvm::count_if(access.getTileType().getShape(), [](int64_t size) { return size > 1; }) > 1)
      counts.first += bool(access.getOffsets()), counts.second += bool(access.getMask());
  });
  return counts;
}

static void leaveAsFallback(func::FuncOp kernel) {
  Builder b(kernel);
  ScheduleAttr given = scheduleOrEmpty(kernel);
  RoleAttr consumers = RoleAttr::get(b.getContext(), {}, {}, {}, {}, {});
  attr::schedule.set(kernel, ScheduleAttr::get(b.getContext(), consumers, {}, {}, {},
                                               given.getGrid(), b.getBoolAttr(false), {}, {}, {},
                                               {}, {}, b.getBoolAttr(false)));
  kernel.walk([&](Operation *op) {
    op->setLoc(withoutRemarks(op->getLoc()));
    if (isa<scf::ForOp>(op) && !op->hasAttr(attr::lastStage))
      op->setAttr(attr::stages, b.getI64IntegerAttr(1));
  });
}

namespace {
struct AddStridedVariantsPass : impl::AddStridedVariantsBase<AddStridedVariantsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!takesPointers(kernel))
        continue;
      FailureOr<func::FuncOp> leader = addStrided(kernel, symbols);
      if (failed(leader) || failed(addApart(*leader, symbols)))
        return signalPassFailure();
    }
  }

  /// Other kernels have indices of 64 bits, or else the launcher's checks on their memrefs' sizes.
  static bool takesPointers(func::FuncOp kernel) {
    auto isPointer = [&](BlockArgument x) {
      return kernel.getArgAttr(x.getArgNumber(), attr::pointer);
    };
    return !isVariant(kernel) && gridOf(kernel) && llvm::any_of(kernel.getArguments(), isPointer) &&
           !isOff(scheduleOrEmpty(kernel).getVariants());
  }

  LogicalResult normalize(func::FuncOp variant) {
    OpPassManager again(func::FuncOp::getOperationName());
    again.addPass(createNormalize());
    again.addPass(createCSEPass());
    return runPipeline(again, variant);
  }

  /// Gives the entry point that leads.
  FailureOr<func::FuncOp> addStrided(func::FuncOp kernel, SymbolTable &symbols) {
    func::FuncOp variant = irregularAccessesOf(kernel) == std::pair(0U, 0U)
                               ? nullptr
                               : addVariant(kernel, "strided", kernel, symbols);
    if (!variant)
      return kernel;
    if (nestFlatLoops(variant) && failed(normalize(variant)))
      return failure();
    assumeSmallIndices(variant);
    if (failed(normalize(variant)) || (maskIdleLanes(variant) && failed(normalize(variant))))
      return failure();
    if (irregularAccessesOf(variant) >= irregularAccessesOf(kernel))
      return symbols.erase(variant), kernel;
    attr::leads.set(variant, UnitAttr::get(&getContext()));
    leaveAsFallback(kernel);
    return variant;
  }

  LogicalResult addApart(func::FuncOp leader, SymbolTable &symbols) {
    func::FuncOp variant =
        hasOperandBehindWrite(leader) ? addVariant(leader, "apart", leader, symbols) : nullptr;
    if (!variant)
      return success();
    if (failed(assumeOperandsApart(variant)))
      return symbols.erase(variant), success();
    attr::leads.set(variant, UnitAttr::get(&getContext()));
    leader->removeAttr(attr::leads);
    if (!isVariant(leader))
      leaveAsFallback(leader);
    return normalize(variant);
  }
};
} // namespace
} // namespace mlir::tile
