// Upstream's inliner also simplifies, which would delete a one-trip grid and drop hints.
#include "pipeline/Passes.h"
#include "pipeline/Target.h"
#include "pipeline/dialect/Annotations.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INLINEHELPERS
#include "pipeline/Passes.h.inc"

/// Helpers that each call the next twice grow without bound.
constexpr size_t maxInlinedOps = 200'000;

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  /// Leaves `function` with no calls but those for the state and hidden arguments.
  LogicalResult flatten(func::FuncOp function) {
    active.insert(function);
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee->hasAttr(attr::state) || callee->hasAttr(attr::hidden))
        continue;
      if (callee.isExternal())
        return call.emitError() << "@" << callee.getName()
                                << " has no body; define it in this source";
      if (callee.isPublic())
        return call.emitError() << "@" << callee.getName()
                                << " is a kernel and cannot be called; mark a helper private";
      if (active.contains(callee))
        return call.emitError() << "@" << callee.getName()
                                << " calls itself; write the recursion as a loop";
      if (failed(flatten(callee)) || failed(replace(call, callee)))
        return failure();
    }
    active.erase(function);
    return success();
  }

private:
  /// The launcher computes what stands before the grid, and views are resolved where they are used.
  static bool staysApart(func::CallOp call, func::FuncOp callee) {
    auto caller = call->getParentOfType<func::FuncOp>();
    bool isBeforeGrid =
        caller.isPublic() && !isThreadKernel(caller) && !call->getParentOfType<scf::ForallOp>();
    return (callee.getNoInline() || call.getNoInline()) && targetOf(call)->chip.hasCalls &&
           !isBeforeGrid &&
           llvm::none_of(call.getResultTypes(), llvm::IsaPred<MemRefType, BufferType, QueueType>);
  }

  LogicalResult replace(func::CallOp call, func::FuncOp callee) {
    Block &body = callee.front();
    OpBuilder b(call);
    scf::ExecuteRegionOp apart;
    if (staysApart(call, callee)) {
      apart =
          scf::ExecuteRegionOp::create(b, call.getLoc(), call.getResultTypes(), /*no_inline=*/true);
      apart->setAttr(attr::helper, callee.getNameAttr());
      b.createBlock(&apart.getRegion());
    }
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getOperands());
    for (Operation &original : body.without_terminator())
      b.clone(original, mapping)->walk([&](Operation *op) {
        op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc()));
        ++inlinedOps;
      });
    if (inlinedOps > maxInlinedOps)
      return call.emitError() << "inlining helpers makes more than " << maxInlinedOps
                              << " ops; use a loop in place of repeated calls";
    auto results = llvm::map_to_vector(body.getTerminator()->getOperands(),
                                       [&](Value x) { return mapping.lookup(x); });
    if (apart)
      scf::YieldOp::create(b, call.getLoc(), results);
    call->replaceAllUsesWith(apart ? ValueRange(apart.getResults()) : ValueRange(results));
    call.erase();
    return success();
  }

  SymbolTable symbols;
  DenseSet<Operation *> active;
  size_t inlinedOps = 0;
};

struct InlineHelpersPass : impl::InlineHelpersBase<InlineHelpersPass> {
  void runOnOperation() override {
    if (!targetOf(getOperation()))
      return signalPassFailure();
    Inliner inliner(getOperation());
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions)
      if (function.isPublic() && failed(inliner.flatten(function)))
        return signalPassFailure();
    for (func::FuncOp function : functions)
      if (!function.isPublic() && !function.isExternal())
        function.erase();
  }
};
} // namespace
} // namespace mlir::tile
