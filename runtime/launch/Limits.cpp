#include "runtime/launch/Limits.h"

#include "runtime/support/Fail.h"

namespace tilec::runtime {

size_t parameterBytes(const Kernel &kernel) {
  return kernel.parameterBufferBytes ? sizeof(DeviceAddress) : kernel.parameterBytes();
}

Kernel withBlock(Kernel kernel, const Arguments &arguments) {
  if (kernel.takesGrid() == arguments.grid.empty())
    fail("kernel '{}' {}", kernel.name,
         kernel.takesGrid() ? "takes its grid from the caller: give it with --grid X,Y,Z"
                            : "computes its own grid: leave out --grid");
  if (arguments.block.empty() && kernel.takesBlock())
    fail("kernel '{}' has no known_block_size: give its block with --block X,Y,Z", kernel.name);
  std::array given{along(arguments.block, 0), along(arguments.block, 1), along(arguments.block, 2)};
  if (kernel.takesBlock())
    kernel.block = given;
  else if (!arguments.block.empty() && given != kernel.block)
    fail("kernel '{}' was compiled for blocks of {}: leave out --block", kernel.name,
         fmt::join(kernel.block, ","));
  return kernel;
}

std::optional<std::string> findExcess(const Kernel &kernel, const Device &device) {
  std::optional<std::string> excess;
  DeviceLimits limits = device.limits();
  auto require = [&](uint64_t needed, unsigned available, std::string_view what,
                     std::string_view remedy) {
    if (!excess && needed > available)
      excess = fmt::format("kernel '{}' needs {} {}, and {} allows {}: {}", kernel.name, needed,
                           what, device.name(), available, remedy);
  };
  uint64_t threads = 1;
  std::string_view fewer =
      kernel.takesGrid() && !kernel.passesGrid() ? "use a smaller block" : "lower tile.warps";
  for (size_t axis = 0; axis < kernel.block.size(); ++axis) {
    require(kernel.block[axis], limits.block[axis], "threads along one axis", fewer);
    threads *= kernel.block[axis];
  }
  require(threads, limits.blockThreads, "threads in a block", fewer);
  require(kernel.sharedBytes, limits.sharedBytes, "bytes of shared memory",
          "compile it with smaller tiles or fewer stages");
  require(parameterBytes(kernel), limits.parameterBytes, "bytes of parameters",
          "give it fewer arguments, or make more sizes static");
  return excess;
}

} // namespace tilec::runtime
