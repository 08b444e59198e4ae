// From a spirv.module to its words, and from words to text.
#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::tile::spv {

FailureOr<std::string> serialize(spirv::ModuleOp module, bool withLines);

/// `object` may be any bytes.
std::string disassemble(StringRef object);

} // namespace mlir::tile::spv
