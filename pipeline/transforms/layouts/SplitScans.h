// A scan across warps, as scans within them.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

/// Each warp scans its own runs, and then, for itself, the totals of all of them. `converted` is
/// told of each conversion that this makes, and of its two layouts.
void splitScan(ScanOp op, const Layout &layout,
               function_ref<void(ConvertLayoutOp, const Layout &, const Layout &)> converted);

} // namespace mlir::tile
