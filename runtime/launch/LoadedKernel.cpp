#include "runtime/launch/LoadedKernel.h"

#include "runtime/launch/Limits.h"
#include "runtime/support/Error.h"

namespace tilec::runtime {

PreparedCall LoadedKernel::prepare(const Arguments &arguments,
                                   std::span<const DeviceAddress> addresses) {
  planner.take(arguments, addresses);
  return {{prepareAccepted(arguments)}};
}

PreparedLaunch LoadedKernel::prepareAccepted(const Arguments &arguments) {
  const Kernel &chosen = planner.chooseEntryPoint();
  std::tuple key(&chosen, !arguments.grid.empty(), arguments.block);
  auto found = entries.find(key);
  if (found == entries.end()) {
    Kernel sized = withBlock(chosen, arguments);
    if (std::optional<std::string> excess = findExcess(sized, device))
      throw Refusal(*excess);
    found = entries.emplace(key, Entry{std::move(sized)}).first;
  }
  Entry &entry = found->second;
  std::optional<Launch> launch = planner.plan(chosen);
  if (!entry.function)
    entry.function = device.load(object, entry.withBlock);
  return {&entry.withBlock, entry.function.get(), std::move(launch)};
}

} // namespace tilec::runtime
