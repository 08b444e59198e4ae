#include "driver/Progress.h"

#include "driver/Pipeline.h"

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
  void runBeforePass(Pass *pass, Operation *op) override {
    // The passes that only nest others have no name.
    if (pass->getArgument().empty())
      return;
    auto kernel = dyn_cast<func::FuncOp>(op);
    current.emplace(phaseOf(pass->getArgument()),
                    (pass->getArgument() + (kernel ? " @" + kernel.getName().str() : "")).str());
  }
  void runAfterPass(Pass *, Operation *) override { current.reset(); }
  void runAfterPassFailed(Pass *, Operation *) override { current.reset(); }

  std::optional<Progress> current;
};
} // namespace

std::unique_ptr<PassInstrumentation> passProgress() { return std::make_unique<PassProgress>(); }

} // namespace mlir::tile
