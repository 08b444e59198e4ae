// The phases of infer-layouts that follow its preferences. InferLayouts.cpp has their order.
#pragma once

#include "pipeline/transforms/layouts/Assignment.h"
#include "pipeline/transforms/layouts/Costs.h"

namespace mlir::tile {

/// Gives each op a layout. Its steps come last op first.
Assignment proposeLayouts(func::FuncOp kernel, const Preferences &preferences,
                          const Target &target);

/// Changes the layouts of the ops around each conversion, wherever that lowers the whole cost.
void moveConversions(Assignment &assignment, const Preferences &preferences, const Costs &costs);

/// Writes the layouts into the IR, with a second op or a conversion where a use needs another.
void applyLayouts(Assignment &assignment, const Costs &costs);

} // namespace mlir::tile
