// Upstream's inliner also simplifies, which would delete a one-trip grid and drop hints.
#include "pipeline/Passes.h"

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

  /// Leaves `function` with no calls.
  LogicalResult flatten(func::FuncOp function) {
    active.insert(function);
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee.isExternal())
        return call.emitError() << "@" << callee.getName()
                                << " has no body; define it in this source";
      if (callee.isPublic())
        return call.emitError() << "@" << callee.getName()
                                << " is a kernel and cannot be called; mark a helper private";
      if (active.contains(callee))
        return call.emitError() << "@" << callee.getName()
                                << " calls itself; write the recursion as a loop";
      if (failed(flatten(callee)) || failed(replace(call, callee.getBody().front())))
        return failure();
    }
    active.erase(function);
    return success();
  }

private:
  LogicalResult replace(func::CallOp call, Block &body) {
    OpBuilder b(call);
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
    for (auto [result, value] : llvm::zip(call.getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
    return success();
  }

  SymbolTable symbols;
  DenseSet<Operation *> active;
  size_t inlinedOps = 0;
};

struct InlineHelpersPass : impl::InlineHelpersBase<InlineHelpersPass> {
  void runOnOperation() override {
    Inliner inliner(getOperation());
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions)
      if (function.isPublic() && failed(inliner.flatten(function)))
        return signalPassFailure();
    for (func::FuncOp function : functions)
      if (!function.isPublic())
        function.erase();
  }
};
} // namespace
} // namespace mlir::tile
