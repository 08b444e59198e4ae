#pragma once

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::tile {

/// Links a relocatable object into a code object that the runtime can load, with lld in process.
FailureOr<std::string> linkCodeObject(StringRef object, Location loc);

} // namespace mlir::tile
