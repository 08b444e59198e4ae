#include "driver/Progress.h"

#include "mlir/Pass/Pass.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace mlir::tile {

static spdlog::logger &logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("tilec", std::make_shared<spdlog::sinks::stderr_sink_st>());
    made.set_pattern("%n: %v");
    made.set_level(spdlog::level::off);
    return made;
  }();
  return instance;
}

void showProgress(bool shown) {
  logger().set_level(shown ? spdlog::level::info : spdlog::level::off);
}

Progress::~Progress() {
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  logger().info("{:8.1f} ms  {:<13}  {}", elapsed.count(), phase, step);
}

namespace {
class PassProgress : public PassInstrumentation {
public:
  explicit PassProgress(const Target &target) : steps(target.pipeline()) {}

private:
  void runBeforePass(Pass *pass, Operation *op) override {
    // A pass that only nests others has no name, or names a kind of kernel.
    StringRef name = pass->getArgument();
    if (name.empty() || name.ends_with("-kernels"))
      return;
    const auto *step = llvm::find_if(steps, [&](const PassStep &one) { return one.pass == name; });
    auto kernel = dyn_cast<func::FuncOp>(op);
    current.emplace(step == steps.end() ? "" : step->phase,
                    (name + (kernel ? " @" + kernel.getName().str() : "")).str());
  }
  void runAfterPass(Pass *, Operation *) override { current.reset(); }
  void runAfterPassFailed(Pass *, Operation *) override { current.reset(); }

  SmallVector<PassStep> steps;
  std::optional<Progress> current;
};
} // namespace

std::unique_ptr<PassInstrumentation> passProgress(const Target &target) {
  return std::make_unique<PassProgress>(target);
}

} // namespace mlir::tile
