// Gives tile kernels and thread kernels their own lists of passes.
#include "pipeline/frontend/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::tile {

#define GEN_PASS_DEF_TILEKERNELS
#define GEN_PASS_DEF_THREADKERNELS
#include "pipeline/frontend/Passes.h.inc"

namespace {

template <typename Base, bool forThreads>
struct KindPass : Base {
  using Base::Base;

  LogicalResult initializeOptions(StringRef options,
                                  function_ref<LogicalResult(const Twine &)> report) override {
    std::string problem;
    llvm::raw_string_ostream problems(problem);
    if (failed(Base::initializeOptions(options, report)))
      return failure();
    return succeeded(parsePassPipeline(this->passes, list, problems)) ? success() : report(problem);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    list.getDependentDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp kernel = this->getOperation();
    if (isThreadKernel(kernel) == forThreads && failed(this->runPipeline(list, kernel)))
      this->signalPassFailure();
  }

  OpPassManager list{func::FuncOp::getOperationName()};
};

struct TileKernelsPass : KindPass<impl::TileKernelsBase<TileKernelsPass>, false> {
  using KindPass::KindPass;
};

struct ThreadKernelsPass : KindPass<impl::ThreadKernelsBase<ThreadKernelsPass>, true> {
  using KindPass::KindPass;
};

} // namespace

} // namespace mlir::tile
