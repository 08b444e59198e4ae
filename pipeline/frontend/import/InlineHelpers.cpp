// Upstream's inliner also simplifies, which would delete a one-trip grid and drop hints.
#include "pipeline/frontend/import/InlineHelpers.h"

#include "pipeline/frontend/Passes.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INLINEHELPERS
#include "pipeline/frontend/Passes.h.inc"

/// Helpers that each call the next twice grow without bound. This many ops reach the limits of the
/// later passes in about a second.
constexpr size_t maxInlinedOps = 50'000, maxCallDepth = 256;

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  /// Leaves `kernel` with no calls but those for the state and hidden arguments.
  LogicalResult flatten(func::FuncOp kernel) {
    FailureOr<Size> size = measure(kernel, 0);
    if (failed(size))
      return failure();
    totalOps += size->ops;
    if (totalOps > maxInlinedOps)
      return kernel.emitError() << "with their helpers, the kernels up to this one have "
                                << totalOps << " ops, and the limit is " << maxInlinedOps
                                << "; split the source, or use a loop for what repeats";
    for (func::CallOp call : callsIn(kernel))
      replace(call);
    return success();
  }

private:
  /// Of a function once its helpers are inlined.
  struct Size {
    size_t ops = 0, depth = 0;
  };

  func::FuncOp calleeOf(func::CallOp call) const {
    return symbols.lookup<func::FuncOp>(call.getCallee());
  }

  SmallVector<func::CallOp> callsIn(Operation *root) const {
    SmallVector<func::CallOp> calls;
    root->walk([&](func::CallOp call) {
      if (func::FuncOp callee = calleeOf(call);
          !callee->hasAttr(attr::state) && !callee->hasAttr(attr::hidden))
        calls.push_back(call);
    });
    return calls;
  }

  LogicalResult checkCallee(func::CallOp call) const {
    func::FuncOp callee = calleeOf(call);
    StringRef fault = callee.isExternal() ? "has no body; define it in this source"
                      : callee.isPublic()
                          ? "is a kernel and cannot be called; mark a helper private"
                      : active.contains(callee) ? "calls itself; write the recursion as a loop"
                                                : "";
    return fault.empty() ? success() : call.emitError() << "@" << callee.getName() << " " << fault;
  }

  /// Finds every fault before anything is copied. `depth` calls lead to `function`.
  FailureOr<Size> measure(func::FuncOp function, size_t depth) {
    if (auto known = sizes.find(function); known != sizes.end())
      return known->second;
    active.insert(function);
    Size size;
    for (func::CallOp call : callsIn(function)) {
      if (failed(checkCallee(call)))
        return failure();
      FailureOr<Size> inner = depth < maxCallDepth ? measure(calleeOf(call), depth + 1) : Size();
      if (failed(inner))
        return failure();
      size = {size.ops + inner->ops, std::max(size.depth, inner->depth + 1)};
      if (depth + size.depth > maxCallDepth)
        return call.emitError() << "calls nest more than " << maxCallDepth << " deep here";
      if (size.ops > maxInlinedOps)
        return call.emitError() << "inlining helpers makes more than " << maxInlinedOps
                                << " ops; use a loop in place of repeated calls";
    }
    function.walk([&](Operation *) { ++size.ops; });
    active.erase(function);
    return sizes[function] = size;
  }

  /// The launcher computes what stands before the grid, and views are resolved where they are used.
  static bool staysApart(func::CallOp call, func::FuncOp callee) {
    bool isBeforeGrid = !isThreadKernel(call) && !call->getParentOfType<scf::ForallOp>();
    return (callee.getNoInline() || call.getNoInline()) && targetOf(call)->chip.hasCalls &&
           !isBeforeGrid &&
           llvm::none_of(call.getResultTypes(), llvm::IsaPred<MemRefType, BufferType, QueueType>);
  }

  void replace(func::CallOp call) {
    func::FuncOp callee = calleeOf(call);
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
    SmallVector<func::CallOp> nested;
    for (Operation &original : body.without_terminator()) {
      Operation *copy = b.clone(original, mapping);
      copy->walk([&](Operation *op) { op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc())); });
      llvm::append_range(nested, callsIn(copy));
    }
    auto results = llvm::map_to_vector(body.getTerminator()->getOperands(),
                                       [&](Value x) { return mapping.lookup(x); });
    if (apart)
      scf::YieldOp::create(b, call.getLoc(), results);
    call->replaceAllUsesWith(apart ? ValueRange(apart.getResults()) : ValueRange(results));
    call.erase();
    for (func::CallOp next : nested)
      replace(next);
  }

  SymbolTable symbols;
  DenseSet<Operation *> active;
  DenseMap<Operation *, Size> sizes;
  size_t totalOps = 0;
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

LogicalResult inlineHelpersOf(ArrayRef<func::FuncOp> kernels) {
  Inliner inliner(kernels.front()->getParentOfType<ModuleOp>());
  return success(
      llvm::all_of(kernels, [&](func::FuncOp one) { return succeeded(inliner.flatten(one)); }));
}

} // namespace mlir::tile
