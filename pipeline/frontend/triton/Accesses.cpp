// Loads, stores and atomics. Each becomes a gather or a scatter, whatever its pointers are.
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile::tt {
namespace {
/// The operands that all the core's accesses have, for a tile of this type.
struct Operands {
  Operands(ArithBuilder &b, const Place &place, Type type)
      : shape(sizesOf(type)), dims(shape.size(), -1), inBounds(shape.size(), true) {
    auto layout = StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, {});
    view = ViewOp::create(b, MemRefType::get({}, getElementTypeOrSelf(type), layout), place.root,
                          place.offset, ValueRange(), ValueRange());
    mask =
        place.mask && !matchPattern(place.mask, m_One()) ? b.broadcast(place.mask, shape) : Value();
  }

  ArrayRef<int64_t> shape;
  SmallVector<int64_t> dims;
  SmallVector<bool> inBounds;
  Value view, mask;
};
} // namespace

Value Place::load(ArithBuilder &b, Value other) const {
  Operands own(b, *this, other.getType());
  Value tile = tile::LoadOp::create(b, b.broadcast(other, own.shape), own.view, ValueRange(),
                                    own.dims, own.inBounds, offsets, own.mask);
  return isTile(other) ? tile : b.scalarOf(tile);
}

void Place::store(ArithBuilder &b, Value value) const {
  Operands own(b, *this, value.getType());
  tile::StoreOp::create(b, b.broadcast(value, own.shape), own.view, ValueRange(), own.dims,
                        own.inBounds, offsets, own.mask);
}

static arith::AtomicRMWKind kindOf(Update update, bool isFloat) {
  using enum arith::AtomicRMWKind;
  switch (update) {
  case Update::And:
    return andi;
  case Update::Or:
    return ori;
  case Update::Xor:
    return xori;
  case Update::Add:
  case Update::FloatAdd:
    return isFloat ? addf : addi;
  case Update::Max:
    return isFloat ? maxnumf : maxs;
  case Update::Min:
    return isFloat ? minnumf : mins;
  case Update::UnsignedMax:
    return maxu;
  case Update::UnsignedMin:
    return minu;
  case Update::Exchange:
    return assign;
  }
  llvm_unreachable("every update has a case");
}

Value Place::update(ArithBuilder &b, Update kind, Value value, Value expected) const {
  // What works on bits takes a float as an integer.
  Type type = getElementTypeOrSelf(value);
  bool isFloat = isa<FloatType>(type);
  if (isFloat &&
      !llvm::is_contained({Update::Add, Update::FloatAdd, Update::Max, Update::Min}, kind))
    return b.bitcast(update(b, kind, b.bitsOf(value), expected ? b.bitsOf(expected) : Value()),
                     type);
  Operands own(b, *this, value.getType());
  Value old =
      tile::AtomicOp::create(b, kindOf(kind, isFloat), b.broadcast(value, own.shape),
                             expected ? b.broadcast(expected, own.shape) : Value(), own.view,
                             ValueRange(), own.dims, own.inBounds, offsets, own.mask);
  return isTile(value) ? old : b.scalarOf(old);
}

static Place placeOf(Importer &b, Value pointers, Value mask = {}, ArrayRef<int32_t> checked = {}) {
  ValueRange parts = b.partsOf(pointers);
  Place place = isBlock(pointers.getType())
                    ? placeOfBlock(b, pointers, checked)
                    : Place{b.root(), parts[0], parts.size() > 1 ? parts[1] : Value()};
  place.mask = b.both(place.mask, b[mask]);
  return place;
}

/// An element that is masked off, with no `other`, may be anything. Zero is what copy engines give.
static Values load(LoadOp op, Importer &b) {
  Type type = b.converted(op.getType());
  bool padsWithNaN = op.getPadding() == Padding::NaN && isa<FloatType>(getElementTypeOrSelf(type));
  Value other = op.getOther() ? b[op.getOther()]
                : padsWithNaN ? b.constant(type, double(NAN))
                              : b.constant(type, 0);
  Place place = placeOf(b, op.getPointers(), op.getMask(), op.getBoundaryCheck());
  if (!isVolatile(op))
    return {place.load(b, other)};
  // An atomic is made once for each element, so all the block's threads agree on what it saw.
  Value seen = place.update(b, Update::Or, b.constant(type, 0));
  return {place.mask ? b.select(place.mask, seen, other) : seen};
}

static Values store(StoreOp op, Importer &b) {
  placeOf(b, op.getPointers(), op.getMask(), op.getBoundaryCheck()).store(b, b[op.getValue()]);
  return {};
}

static Values atomic(AtomicOp op, Importer &b) {
  return {placeOf(b, op.getPointers(), op.getMask()).update(b, op.getUpdate(), b[op.getValue()])};
}

static Values exchange(ExchangeOp op, Importer &b) {
  return {placeOf(b, op.getPointers())
              .update(b, Update::Exchange, b[op.getValue()], b[op.getExpected()])};
}

void addAccessRules(Rules &rules) { rules.add(load, store, atomic, exchange); }

} // namespace mlir::tile::tt
