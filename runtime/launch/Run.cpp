#include "runtime/launch/Run.h"

#include "runtime/launch/DeviceCopies.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <chrono>

namespace tilec::runtime {
namespace {

/// A kernel and its arguments on a device, ready to launch.
class Execution {
public:
  Execution(Device &device, const Object &object, const Routine &routine, Arguments &arguments)
      : device(device), buffers(arguments.buffers), copies(device, buffers),
        loaded(LoadedRoutine::of(device, object, routine)),
        prepared(loaded->prepare(arguments, copies.addresses())) {
    if (arguments.printsEntryPoint)
      for (const PreparedLaunch &launch : prepared.launches)
        print(launch.entry->symbol + "\n");
  }

  void run() {
    prepared.enqueue({});
    device.finish({});
  }

  /// Each launch starts from the same inputs, so the last leaves the results of a single one.
  std::vector<double> timeRepeatedly() {
    using Clock = std::chrono::steady_clock;
    constexpr size_t fewest = 5, most = 200;
    Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    std::vector<double> seconds;
    while (!prepared.isEmpty() && seconds.size() < (Clock::now() < deadline ? most : fewest))
      seconds.push_back(copies.time(prepared));
    std::ranges::sort(seconds);
    return seconds;
  }

  /// Reads back even what the kernel should not have written, so that a stray write can be seen.
  void collect() {
    for (size_t i = 0; i < buffers.size(); ++i)
      copies.read(i, buffers[i].array.data);
  }

private:
  Device &device;
  std::vector<HostBuffer> &buffers;
  DeviceCopies copies;
  std::unique_ptr<LoadedRoutine> loaded;
  PreparedCall prepared;
};

} // namespace

void runRoutine(Device &device, const Object &object, const Routine &routine,
                Arguments &arguments) {
  Execution execution(device, object, routine, arguments);
  execution.run();
  execution.collect();
}

std::vector<double> benchmarkRoutine(Device &device, const Object &object, const Routine &routine,
                                     Arguments &arguments) {
  Execution execution(device, object, routine, arguments);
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
    View view = memref.given.value_or(memref.view);
    files.push_back({save.text, serializeNpy({.type = whole.type,
                                              .shape = view.sizes,
                                              .data = view.gather(whole.data, whole.type.bytes)})});
  }
  writer.write(files);
}

} // namespace tilec::runtime
