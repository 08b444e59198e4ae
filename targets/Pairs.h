// Conversions of two numbers at once, by arithmetic on the halves of a word.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Gives the results of a conversion for which the chip has an instruction, and otherwise none.
using OwnConversion = function_ref<SmallVector<Value>(ArithBuilder &, simt::ConvertPairOp)>;

/// Replaces every simt.convert_pair.
void expandPairs(ModuleOp module, OwnConversion own = nullptr);

/// The word of two f16 that equal the small floats in the high bits of each half of `pair`.
Value widenHighBits(ArithBuilder &b, Value pair, Type element);

} // namespace mlir::tile
