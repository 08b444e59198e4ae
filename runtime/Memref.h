// Whether an array can be passed as a memref of a given type.
#pragma once

#include "runtime/ElementType.h"
#include "runtime/Metadata.h"
#include "runtime/Npy.h"
#include "runtime/View.h"

namespace tilec::runtime {

/// Throws an Error unless `array` holds elements of `type`.
void checkElements(const NpyArray &array, const ElementType &type);

/// Throws an Error unless `view` has the rank, sizes and strides that `shape` fixes. Strides that
/// lead to no element are free, so the result has those that the kernel assumes in their place.
View fitView(View view, const MemrefShape &shape);

} // namespace tilec::runtime
