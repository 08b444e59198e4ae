// What a finished code object says.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile::amd {

/// Reads each kernel's registers, LDS and scratch from the notes, and warns of spills.
void readResources(StringRef object, ModuleOp lowered, MutableArrayRef<runtime::Kernel> kernels);

/// Each function's instructions. `object` may be any bytes.
std::string disassemble(StringRef object, StringRef chip);

} // namespace mlir::tile::amd
