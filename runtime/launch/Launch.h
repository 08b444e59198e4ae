// From a kernel's metadata and its arguments to a grid and packed parameters, for any device.
#pragma once

#include "runtime/launch/Arguments.h"
#include "runtime/launch/Device.h"

namespace tilec::runtime {

/// `kernel` with the block that is to run. Throws an Error unless the caller gives just what it
/// must.
Kernel withBlock(Kernel kernel, const Arguments &arguments);

/// Throws an Error if a block of `kernel` needs more than the device has.
void checkLimits(const Kernel &kernel, const Device &device);

/// The entry point that these arguments take: the first variant that fits the device and whose
/// preconditions hold, or else `kernel` itself.
const Kernel &chooseEntryPoint(const Kernel &kernel, const Arguments &arguments,
                               std::span<const DeviceAddress> addresses, Device &device);

/// Checks the preconditions, evaluates the grid and packs the parameters. `addresses` says where
/// each of the arguments' buffers lies. An empty grid gives no launch.
std::optional<Launch> planLaunch(const Kernel &kernel, const Arguments &arguments,
                                 std::span<const DeviceAddress> addresses, Device &device);

/// The bytes that a launch passes to the kernel.
size_t parameterBytes(const Kernel &kernel);

} // namespace tilec::runtime
