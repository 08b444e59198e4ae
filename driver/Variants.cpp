#include "driver/Variants.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Pass/Pass.h"

namespace mlir::tile {
namespace {

class VariantWatcher : public PassInstrumentation {
public:
  explicit VariantWatcher(UnbuiltVariants &unbuilt) : unbuilt(unbuilt) {}

private:
  /// A pass that is running on a variant, or on a module that has some.
  struct Run {
    Pass *pass;
    SmallVector<std::pair<std::string, Location>> suspects;
    std::string error;
    std::optional<ScopedDiagnosticHandler> handler;
  };

  void runBeforePass(Pass *pass, Operation *op) override {
    // One that only nests others has no name, or names a kind of kernel.
    if (pass->getArgument().empty() || pass->getArgument().ends_with("-kernels") || running)
      return;
    auto kernel = dyn_cast<func::FuncOp>(op);
    SmallVector<func::FuncOp> variants =
        llvm::filter_to_vector(kernel ? SmallVector<func::FuncOp>{kernel}
                                      : llvm::to_vector(op->getRegion(0).getOps<func::FuncOp>()),
                               isVariant);
    if (variants.empty())
      return;
    running = std::make_unique<Run>(pass);
    for (func::FuncOp variant : variants)
      running->suspects.emplace_back(names.try_emplace(variant, variant.getName()).first->second,
                                     variant.getLoc());
    bool holdsBack = kernel && isSideVariant(kernel) && pass->getArgument() != "explain-choices";
    running->handler.emplace(op->getContext(), [this, holdsBack](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error && running->error.empty())
        running->error = diagnostic.str();
      return success(holdsBack);
    });
  }

  void runAfterPass(Pass *pass, Operation *) override {
    if (running && running->pass == pass)
      running.reset();
  }

  /// A pass on the module does not say whose fault it was. If the kernel's, it will fail again.
  void runAfterPassFailed(Pass *pass, Operation *) override {
    if (!running || running->pass != pass)
      return;
    for (const auto &[name, loc] : running->suspects)
      unbuilt.try_emplace(name, loc, running->error);
    running.reset();
  }

  UnbuiltVariants &unbuilt;
  std::unique_ptr<Run> running;
  DenseMap<Operation *, std::string> names; ///< As they were before `lower-abi` changed them.
};

} // namespace

std::unique_ptr<PassInstrumentation> watchVariants(UnbuiltVariants &unbuilt) {
  return std::make_unique<VariantWatcher>(unbuilt);
}

void abandonVariants(ModuleOp module, const UnbuiltVariants &unbuilt) {
  for (func::FuncOp kernel : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (isVariant(kernel) && unbuilt.contains(kernel.getName().str()))
      kernel.erase();
  std::vector<std::string> &names =
      module.getContext()->getLoadedDialect<TileDialect>()->abandonedVariants;
  names.clear();
  for (const auto &[name, variant] : unbuilt) {
    names.push_back(name);
    explainMiss(variant.loc, "the variant " + name + " is left out",
                {RemarkId::UnbuiltVariant, variant.error});
  }
}

} // namespace mlir::tile
