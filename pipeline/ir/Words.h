// Elements travel through memory, shuffles and loops as words: i32, or one i8 or i16.
#pragma once

#include "pipeline/ir/Builder.h"

namespace mlir::tile {

/// The words that hold these scalars of one type, side by side as in memory.
SmallVector<Value> toWords(ArithBuilder &b, ValueRange elements);
SmallVector<Value> fromWords(ArithBuilder &b, ValueRange words, Type element);
SmallVector<Type> wordTypes(Type element, unsigned count);
/// Moves a scalar of any type by moving each of its words as an i32.
Value byWords(ArithBuilder &b, Value value, function_ref<Value(Value)> move);

/// One value of LLVM's vector type, or of the scalar's own if there is just one.
Value bundle(OpBuilder &b, Location loc, ValueRange scalars);
SmallVector<Value> unbundle(OpBuilder &b, Location loc, Value all);

} // namespace mlir::tile
