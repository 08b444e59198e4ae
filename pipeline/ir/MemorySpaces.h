// Upstream's spellings of where a memref lies.
#pragma once

#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

inline Space spaceOf(MemRefType type) {
  Attribute space = type.getMemorySpace();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Workgroup ? Space::Shared
           : named.getValue() == gpu::AddressSpace::Private ? Space::Private
                                                            : Space::Global;
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return symbolizeSpace(number.getValue().getLimitedValue(UINT32_MAX)).value_or(Space::Foreign);
  return space ? Space::Foreign : Space::Global;
}

} // namespace mlir::tile
