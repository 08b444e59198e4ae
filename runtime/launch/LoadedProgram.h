// A program on a device. Each step is a launch of one of the object's kernels.
#pragma once

#include "runtime/launch/LoadedKernel.h"

namespace tilec::runtime {

class LoadedProgram final : public LoadedRoutine {
public:
  /// All three must outlive it.
  LoadedProgram(Device &device, const Object &object, const Program &program);

  PreparedCall prepare(const Arguments &arguments,
                       std::span<const DeviceAddress> addresses) override;

private:
  void checkOverlaps(const Arguments &arguments, std::span<const DeviceAddress> addresses) const;
  /// The buffer after the caller's is the object's constants.
  Arguments argumentsOf(const Step &step, const Kernel &kernel, const Arguments &given,
                        size_t constants, const LeafEvaluator &leafValue) const;

  Device &device;
  const Object &object;
  const Program &program;
  std::map<const Kernel *, LoadedKernel> kernels;
  /// For each step, the kernels that it may take. The last takes what the others refuse.
  std::vector<std::vector<const Kernel *>> choices;
};

/// What a program needs for these arguments, which need not include its results or its workspace.
int64_t workspaceBytesOf(const Program &program, const Arguments &arguments);
std::vector<int64_t> sizesOf(const Result &result, const Program &program,
                             const Arguments &arguments);

} // namespace tilec::runtime
