// Writes the C launcher, from metadata alone. docs/launcher.md has its interface.
//
// What is the same for all kernels is C already, in c/. There PREFIX stands for the launcher's.
#pragma once

#include "runtime/metadata/Object.h"

#include <span>

namespace tilec::runtime {

struct LauncherText {
  std::string header, source;
};

/// With no `headerName`, the header holds it all. Otherwise `source` includes it by that name.
/// Sorts the objects into the order in which they are tried, and throws an Error if they do not go
/// together.
LauncherText generateLauncher(std::span<Object> objects, const std::string &prefix,
                              const std::string &headerName = "");

/// The prefix that goes with a header's name.
std::string prefixFor(const std::string &headerPath);

} // namespace tilec::runtime
