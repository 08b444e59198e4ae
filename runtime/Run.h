// One run of a kernel on arrays from files: copy in, launch, check, copy out, save.
#pragma once

#include "runtime/Arguments.h"
#include "runtime/Device.h"

namespace tilec::runtime {

/// Launches once, and leaves the results in the arguments' buffers.
void runKernel(Device &device, const std::string &object, const Kernel &kernel,
               Arguments &arguments);

/// As runKernel, but then launches for about a second more. Returns the seconds that each of those
/// launches took, least first, and none for an empty grid.
std::vector<double> benchmarkKernel(Device &device, const std::string &object, const Kernel &kernel,
                                    Arguments &arguments);

/// Throws an Error unless each of `saves` names a memref and a file of its own.
void checkSaves(const Arguments &arguments, std::span<const Assignment> saves);

/// Writes each named memref's elements to its file, in row-major order. If one cannot be written,
/// none is.
void saveArguments(const Arguments &arguments, std::span<const Assignment> saves);

} // namespace tilec::runtime
