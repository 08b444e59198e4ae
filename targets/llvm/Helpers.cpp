#include "targets/llvm/Helpers.h"

#include "pipeline/ir/Annotations.h"

#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {

/// A function that is in no module yet. `arguments` gets what to call it with.
static OwningOpRef<func::FuncOp> functionOf(scf::ExecuteRegionOp helper,
                                            SmallVectorImpl<Value> &arguments) {
  OpBuilder b(helper.getContext());
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(helper.getRegion(), used);
  Block &body = helper.getRegion().front();
  b.setInsertionPointToStart(&body);
  for (Value value : used) {
    bool isConstant = matchPattern(value, m_Constant());
    if (!isConstant)
      arguments.push_back(value);
    Value own = isConstant ? b.clone(*value.getDefiningOp())->getResult(0)
                           : Value(body.addArgument(value.getType(), value.getLoc()));
    replaceAllUsesInRegionWith(value, own, helper.getRegion());
  }
  Operation *yield = body.getTerminator();
  b.setInsertionPoint(yield);
  func::ReturnOp::create(b, yield->getLoc(), yield->getOperands());
  yield->erase();
  auto function = func::FuncOp::create(
      helper.getLoc(), "", b.getFunctionType(body.getArgumentTypes(), helper.getResultTypes()));
  function.getBody().takeBody(helper.getRegion());
  function.setPrivate();
  function->setAttr("llvm.linkage",
                    LLVM::LinkageAttr::get(b.getContext(), LLVM::Linkage::Internal));
  // It may hold barriers and shuffles.
  function->setAttr("passthrough", b.getStrArrayAttr({"noinline", "convergent"}));
  return function;
}

void outlineHelpers(ModuleOp module) {
  SymbolTable symbols(module);
  for (func::FuncOp kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<func::FuncOp> made;
    kernel.walk([&](scf::ExecuteRegionOp helper) {
      auto name = helper->getAttrOfType<StringAttr>(attr::helper);
      if (!name)
        return;
      SmallVector<Value> arguments;
      OwningOpRef<func::FuncOp> function = functionOf(helper, arguments);
      auto *same = llvm::find_if(made, [&](func::FuncOp other) {
        return OperationEquivalence::isRegionEquivalentTo(&other.getBody(), &function->getBody(),
                                                          OperationEquivalence::IgnoreLocations);
      });
      func::FuncOp callee = same == made.end() ? made.emplace_back(function.release()) : *same;
      if (!callee->getBlock()) {
        std::string symbol = kernel.getName().str() + "_";
        for (char c : name.strref())
          symbol += llvm::isAlnum(c) ? c : '_';
        callee.setName(symbol);
        symbols.insert(callee, kernel->getIterator());
      }
      OpBuilder b(helper);
      helper.replaceAllUsesWith(func::CallOp::create(b, helper.getLoc(), callee, arguments));
      helper.erase();
    });
  }
}

} // namespace mlir::tile
