#include "runtime/launch/Run.h"

#include "runtime/launch/GuardedBuffer.h"
#include "runtime/launch/Launch.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <chrono>

namespace tilec::runtime {
namespace {

/// A kernel and its arguments on a device, ready to launch.
class Execution {
public:
  Execution(Device &device, const std::string &object, const Kernel &described,
            Arguments &arguments)
      : device(device), hostBuffers(arguments.buffers) {
    std::vector<DeviceAddress> addresses;
    addresses.reserve(hostBuffers.size());
    for (const HostBuffer &host : hostBuffers) {
      addresses.push_back(deviceBuffers.emplace_back(device, host.array.data).address());
      device.confine(addresses.back(), host.array.data.size(), host.path.string());
    }
    Kernel kernel = withBlock(chooseEntryPoint(described, arguments, addresses, device), arguments);
    checkLimits(kernel, device);
    if (arguments.printsEntryPoint)
      print(kernel.symbol + "\n");
    launch = planLaunch(kernel, arguments, addresses, device);
    device.load(object, kernel);
  }

  void run() {
    if (launch)
      device.launch(*launch);
  }

  /// Each launch starts from the same inputs, so the last leaves the results of a single one.
  std::vector<double> timeRepeatedly() {
    using Clock = std::chrono::steady_clock;
    constexpr size_t fewest = 5, most = 200;
    Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    std::vector<double> seconds;
    while (launch && seconds.size() < (Clock::now() < deadline ? most : fewest)) {
      for (size_t i = 0; i < hostBuffers.size(); ++i)
        if (hostBuffers[i].read && hostBuffers[i].written)
          device.write(deviceBuffers[i].address(), hostBuffers[i].array.data);
      seconds.push_back(device.time(*launch));
    }
    std::ranges::sort(seconds);
    return seconds;
  }

  /// Reads back even what the kernel should not have written, so that a stray write can be seen.
  void collect() {
    for (size_t i = 0; i < hostBuffers.size(); ++i) {
      concerning(hostBuffers[i].path.string(), [&] { deviceBuffers[i].checkGuards(); });
      device.read(deviceBuffers[i].address(), hostBuffers[i].array.data);
    }
  }

private:
  Device &device;
  std::vector<HostBuffer> &hostBuffers;
  std::vector<GuardedBuffer> deviceBuffers;
  std::optional<Launch> launch;
};

} // namespace

void runKernel(Device &device, const std::string &object, const Kernel &kernel,
               Arguments &arguments) {
  Execution execution(device, object, kernel, arguments);
  execution.run();
  execution.collect();
}

std::vector<double> benchmarkKernel(Device &device, const std::string &object, const Kernel &kernel,
                                    Arguments &arguments) {
  Execution execution(device, object, kernel, arguments);
  execution.run();
  std::vector<double> seconds = execution.timeRepeatedly();
  execution.collect();
  return seconds;
}

void addSaves(Writer &writer, const Arguments &arguments, std::span<const Assignment> saves) {
  for (const Assignment &save : saves) {
    if (!arguments.memrefs.contains(save.name))
      fail("cannot save '{}': the kernel has no memref argument of that name", save.name);
    writer.addOutput(save.text, fmt::format("the saved '{}'", save.name));
  }
}

void saveArguments(const Writer &writer, const Arguments &arguments,
                   std::span<const Assignment> saves) {
  std::vector<Output> files;
  for (const Assignment &save : saves) {
    const BoundMemref &memref = arguments.memrefs.at(save.name);
    const NpyArray &whole = arguments.buffers[memref.buffer].array;
    files.push_back(
        {save.text, serializeNpy({.type = whole.type,
                                  .shape = memref.view.sizes,
                                  .data = memref.view.gather(whole.data, whole.type.bytes)})});
  }
  writer.write(files);
}

} // namespace tilec::runtime
