// What `-v` prints: each step of a compilation, and its time.
#pragma once

#include "pipeline/ir/Target.h"

#include "mlir/Pass/PassInstrumentation.h"

#include <chrono>
#include <memory>
#include <string>

namespace mlir::tile {

/// Sends progress to standard error, or nowhere.
void showProgress(bool shown);

/// Reports a step when it goes out of scope.
class Progress {
public:
  Progress(StringRef phase, StringRef step) : phase(phase), step(step) {}
  Progress(const Progress &) = delete;
  ~Progress();

private:
  std::string phase, step;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

/// Reports each pass.
std::unique_ptr<PassInstrumentation> passProgress(const Target &target);

} // namespace mlir::tile
