// A kernel on a device, for any number of launches.
#pragma once

#include "runtime/launch/LoadedRoutine.h"
#include "runtime/launch/Planner.h"

namespace tilec::runtime {

/// Each entry point is loaded when a launch first takes it.
class LoadedKernel final : public LoadedRoutine {
public:
  /// All three must outlive it.
  LoadedKernel(Device &device, const Object &object, const Kernel &kernel)
      : device(device), object(object), planner(kernel, device) {}

  bool accepts(const Arguments &arguments, std::span<const DeviceAddress> addresses) {
    planner.take(arguments, addresses);
    return planner.accepts();
  }
  /// For the arguments that `accepts` has just seen. Throws an Error if it refused them.
  PreparedLaunch prepareAccepted(const Arguments &arguments);
  PreparedCall prepare(const Arguments &arguments,
                       std::span<const DeviceAddress> addresses) override;

private:
  struct Entry {
    Kernel withBlock;
    std::unique_ptr<Function> function;
  };

  Device &device;
  const Object &object;
  Planner planner;
  /// By the entry point, whether the caller gives a grid, and the block that the caller gives.
  std::map<std::tuple<const Kernel *, bool, std::vector<unsigned>>, Entry> entries;
};

} // namespace tilec::runtime
