// The matrix instructions of NVIDIA's chips.
#pragma once

#include "pipeline/layout/MatrixLayout.h"

namespace mlir::tile::nvidia {

/// Whose instructions tilec uses on a chip. Code for plain `Blackwell` runs on later chips too, and
/// so has none of those that only the data centre's chips, or only the workstations', have.
enum class Generation : uint8_t { Ampere, Ada, Hopper, Blackwell, Sm100a, Sm120a };

/// Those that are faster come first.
std::vector<MatrixInstruction> matrixInstructions(Generation generation);

} // namespace mlir::tile::nvidia
