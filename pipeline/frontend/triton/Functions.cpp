#include "pipeline/frontend/triton/Functions.h"

#include "pipeline/frontend/triton/Triton.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile::tt {

/// Triton names a value after the last variable that was assigned it, even if it is an argument.
/// The name in the signature is then the innermost of its location.
static void restoreArgumentNames(func::FuncOp function) {
  SmallVector<StringRef> names;
  bool isRenamed = false;
  for (BlockArgument argument : function.getArguments()) {
    StringRef &name = names.emplace_back();
    for (auto loc = dyn_cast<NameLoc>(argument.getLoc()); loc;
         loc = dyn_cast<NameLoc>(loc.getChildLoc())) {
      isRenamed |= !name.empty() && name != loc.getName();
      name = loc.getName();
    }
  }
  for (auto [number, name] : llvm::enumerate(names)) {
    // The parts of a tuple share one.
    bool isFirst = !llvm::is_contained(ArrayRef(names).take_front(number), name);
    if (isRenamed && !name.empty())
      function.setArgAttr(
          number, attr::name,
          StringAttr::get(function.getContext(),
                          isFirst ? name.str() : name.str() + "_" + std::to_string(number)));
  }
}

static func::FuncOp respell(FuncOp old) {
  IRRewriter b(old);
  auto function = func::FuncOp::create(b, old.getLoc(), old.getName(), old.getFunctionType());
  function.setVisibility(old.getVisibility());
  function.setArgAttrsAttr(old.getArgAttrsAttr());
  for (NamedAttribute hint : old->getDiscardableAttrs())
    if (hint.getName().strref().starts_with("tile."))
      function->setAttr(hint.getName(), hint.getValue());
  attr::triton.set(function, b.getUnitAttr());
  function.getBody().takeBody(old.getBody());
  old.erase();
  if (!function.isExternal())
    restoreArgumentNames(function);
  function.walk([&](Operation *op) {
    b.setInsertionPoint(op);
    if (auto call = dyn_cast<CallOp>(op))
      b.replaceOpWithNewOp<func::CallOp>(op, call.getCalleeAttr(), op->getResultTypes(),
                                         op->getOperands());
    else if (isa<ReturnOp>(op))
      b.replaceOpWithNewOp<func::ReturnOp>(op, op->getOperands());
  });
  return function;
}

/// An early return leaves branches between blocks, which become `scf.if`.
static LogicalResult structure(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  (void)eraseUnreachableBlocks(rewriter, function.getBody());
  ControlFlowToSCFTransformation toScf;
  DominanceInfo dominance(function);
  return transformCFGToSCF(function.getBody(), toScf, dominance);
}

LogicalResult respellFunctions(ModuleOp module) {
  auto functions = llvm::map_to_vector(llvm::to_vector(module.getOps<FuncOp>()), respell);
  if (functions.empty())
    return success();
  // Upstream's ops check what their calls and returns pass.
  return success(succeeded(mlir::verify(module)) && llvm::all_of(functions, [](func::FuncOp one) {
                   return succeeded(structure(one));
                 }));
}

} // namespace mlir::tile::tt
