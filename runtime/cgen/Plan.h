#pragma once

#include "runtime/cgen/CText.h"

namespace tilec::runtime::c {

/// The statements that check one variant's preconditions, and then fill `launch` for it. They
/// return a status: PREFIX_refused if another variant should be tried.
std::string planOf(const Kernel &kernel, bool isOpaque);

} // namespace tilec::runtime::c
