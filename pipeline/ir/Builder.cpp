#include "pipeline/ir/Builder.h"

#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <bit>
#include <map>

namespace mlir::tile {

Type ArithBuilder::withElement(Type type, Type element) {
  auto tile = dyn_cast<VectorType>(type);
  return tile ? tile.clone(element) : element;
}

Value ArithBuilder::constant(Type type, Term term) {
  if (auto *value = std::get_if<Value>(&term.content))
    return *value;
  Type element = getElementTypeOrSelf(type);
  auto *integer = std::get_if<int64_t>(&term.content);
  TypedAttr scalar;
  if (isa<FloatType>(element))
    scalar = getFloatAttr(element, integer ? double(*integer) : std::get<double>(term.content));
  else
    scalar = getIntegerAttr(element,
                            APInt(64, std::get<int64_t>(term.content)).trunc(bitWidthOf(element)));
  auto tile = dyn_cast<VectorType>(type);
  return arith::ConstantOp::create(*this,
                                   tile ? DenseElementsAttr::get(tile, Attribute(scalar)) : scalar);
}

std::pair<Value, Value> ArithBuilder::unify(Term x, Term y) {
  Type type = std::get<Value>((std::holds_alternative<Value>(x.content) ? x : y).content).getType();
  Value lhs = constant(type, x);
  return {lhs, constant(type, y)};
}

Value ArithBuilder::compare(Int ints, Float floats, Term x, Term y) {
  auto [lhs, rhs] = unify(x, y);
  return isa<FloatType>(getElementTypeOrSelf(lhs)) ? createOrFold<arith::CmpFOp>(floats, lhs, rhs)
                                                   : createOrFold<arith::CmpIOp>(ints, lhs, rhs);
}

Value ArithBuilder::select(Value condition, Term x, Term y) {
  auto [lhs, rhs] = unify(x, y);
  return createOrFold<arith::SelectOp>(condition, lhs, rhs);
}

Value ArithBuilder::branch(Value condition, Type type, function_ref<Value()> whenTrue,
                           function_ref<Value()> whenFalse) {
  auto choice = scf::IfOp::create(*this, type, condition, /*withElseRegion=*/true);
  setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(*this, whenTrue());
  setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(*this, whenFalse());
  setInsertionPointAfter(choice);
  return choice.getResult(0);
}

Value ArithBuilder::convert(Value x, Type element) {
  Type from = getElementTypeOrSelf(x), to = withElement(x.getType(), element);
  if (from == element)
    return x;
  if (from.isIndex() || element.isIndex())
    return createOrFold<arith::IndexCastOp>(to, x);
  unsigned fromWidth = from.getIntOrFloatBitWidth(), toWidth = element.getIntOrFloatBitWidth();
  if (!isa<FloatType>(from))
    return fromWidth < toWidth ? createOrFold<arith::ExtSIOp>(to, x)
                               : createOrFold<arith::TruncIOp>(to, x);
  if (fromWidth == toWidth)
    return convert(convert(x, getF32Type()), element);
  if (!isFoldable(element))
    return fromWidth < toWidth ? Value(arith::ExtFOp::create(*this, to, x))
                               : arith::TruncFOp::create(*this, to, x);
  return fromWidth < toWidth ? createOrFold<arith::ExtFOp>(to, x)
                             : createOrFold<arith::TruncFOp>(to, x);
}

Value ArithBuilder::convertUnsigned(Value x, Type element) {
  Type from = getElementTypeOrSelf(x), to = withElement(x.getType(), element);
  if (from.isIndex() != element.isIndex())
    return createOrFold<arith::IndexCastUIOp>(to, x);
  if (!from.isIndex() && from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return createOrFold<arith::ExtUIOp>(to, x);
  return convert(x, element);
}

Value ArithBuilder::bitcast(Value x, Type element) {
  if (getElementTypeOrSelf(x) == element)
    return x;
  return createOrFold<arith::BitcastOp>(withElement(x.getType(), element), x);
}

Value ArithBuilder::bitsOf(Value x) { return bitcast(x, getIntegerType(bitWidthOf(x.getType()))); }

Value ArithBuilder::apply(const LinearMap &map, Value x) {
  // The bits that move equally far move together: one mask and one shift for each distance.
  std::map<int, Bits> byDistance;
  for (auto [bit, image] : llvm::enumerate(map.getImages()))
    for (Bits target : splitBits(image))
      byDistance[std::countr_zero(target) - int(bit)] |= Bits{1} << bit;
  Value result = constant(x.getType(), 0);
  for (auto [distance, mask] : byDistance) {
    Value bits = bitAnd(x, mask);
    result = bitXor(result,
                    distance < 0 ? shiftRightUnsigned(bits, -distance) : shiftLeft(bits, distance));
  }
  return result;
}

Value ArithBuilder::broadcast(Value x, ArrayRef<int64_t> shape) {
  return createOrFold<vector::BroadcastOp>(VectorType::get(shape, getElementTypeOrSelf(x)), x);
}

Value ArithBuilder::broadcast(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq<int64_t>(dims.size()));
  llvm::sort(order, [&](int64_t i, int64_t j) { return dims[i] < dims[j]; });
  SmallVector<int64_t> spread(shape.size(), 1);
  for (int64_t dim : dims)
    spread[dim] = shape[dim];
  return broadcast(reshape(transpose(x, order), spread), shape);
}

Value ArithBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  auto type = VectorType::get(shape, getElementTypeOrSelf(tile));
  return type == tile.getType() ? tile : vector::ShapeCastOp::create(*this, type, tile);
}

Value ArithBuilder::transpose(Value tile, ArrayRef<int64_t> permutation) {
  return isIdentityPermutation(permutation) ? tile
                                            : vector::TransposeOp::create(*this, tile, permutation);
}

Value ArithBuilder::iota(ArrayRef<int64_t> shape, int64_t dim) {
  Value step = vector::StepOp::create(*this, VectorType::get(shape[dim], getIndexType()));
  return broadcast(convert(step, getI32Type()), shape, dim);
}

Value ArithBuilder::scalarOf(Value tile) {
  return vector::ExtractOp::create(*this, tile, SmallVector<int64_t>(shapeOf(tile).rank(), 0));
}

} // namespace mlir::tile
