// The rules that only a thread kernel needs, where a thread holds all of each vector.

#include "pipeline/ir/MemorySpaces.h"
#include "pipeline/ir/Words.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

void distributeOp(TakeOp op, Distributor &d) {
  const Registers &source = d[op.getSource()];
  for (Bits index : d.layoutOf(op).registers()) {
    Value place = d[op.getPlaces()].at(index), chosen = source.at(0);
    if (std::optional<int64_t> known = getConstantIntValue(place))
      chosen = uint64_t(*known) <= source.layout.shape().allBits() &&
                       source.layout.shape().contains(*known)
                   ? source.at(*known)
                   : chosen;
    else
      for (Bits candidate : source.layout.registers())
        chosen = d.b.select(d.b.eq(place, candidate), source.at(candidate), chosen);
    d[op].set(index, chosen);
  }
}

// A vendor's op gets its operands as upstream's conversion to LLVM would give them, behind casts
// that cancel against that conversion's own.

static Value cast(ArithBuilder &b, Value value, Type type) {
  return value.getType() == type ? value
                                 : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

/// Of a scalar, or of a vector, which is arrays around a vector of one dimension.
static Type llvmTypeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return type.isIndex() || (isa<FloatType>(type) && storageBytes(type) == 1)
               ? IntegerType::get(type.getContext(), 8 * storageBytes(type))
               : type;
  Type nested = VectorType::get(vector.getRank() ? vector.getShape().back() : 1,
                                llvmTypeOf(vector.getElementType()));
  for (int64_t size : llvm::reverse(vector.getShape().drop_back(vector.getRank() > 0)))
    nested = LLVM::LLVMArrayType::get(nested, size);
  return nested;
}

static Value assemble(ArithBuilder &b, Type type, ArrayRef<Value> &elements) {
  Value whole = LLVM::PoisonOp::create(b, type);
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    for (int64_t row : llvm::seq<int64_t>(array.getNumElements()))
      whole = LLVM::InsertValueOp::create(b, whole, assemble(b, array.getElementType(), elements),
                                          ArrayRef(row));
    return whole;
  }
  auto vector = mlir::cast<VectorType>(type);
  for (int64_t place : llvm::seq(vector.getNumElements())) {
    Value element = elements.consume_front();
    element = isa<FloatType>(element.getType()) ? b.bitcast(element, vector.getElementType())
                                                : b.convert(element, vector.getElementType());
    whole = LLVM::InsertElementOp::create(b, whole, element, b.i32(place));
  }
  return whole;
}

static void takeApart(ArithBuilder &b, Value whole, Type element,
                      SmallVectorImpl<Value> &elements) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(whole.getType())) {
    for (int64_t row : llvm::seq<int64_t>(array.getNumElements()))
      takeApart(b, LLVM::ExtractValueOp::create(b, whole, row), element, elements);
    return;
  }
  for (Value one : unbundle(b, b.getLoc(), whole))
    elements.push_back(isa<FloatType>(element) ? b.bitcast(one, element) : b.convert(one, element));
}

/// The members of a memref's descriptor: two pointers, an offset, the sizes and the strides.
static LLVM::LLVMStructType descriptorTypeOf(MemRefType type) {
  MLIRContext *context = type.getContext();
  Type pointer =
           LLVM::LLVMPointerType::get(context, type.getMemorySpace() ? unsigned(spaceOf(type)) : 0),
       i64 = IntegerType::get(context, 64);
  SmallVector<Type> members{pointer, pointer, i64};
  if (type.getRank())
    members.append(2, LLVM::LLVMArrayType::get(i64, type.getRank()));
  return LLVM::LLVMStructType::getLiteral(context, members);
}

static Value descriptorOf(ArithBuilder &b, ViewOp view) {
  LLVM::LLVMStructType type = descriptorTypeOf(view.getType());
  // A type that fixes the offset is served by moving the pointer.
  int64_t offset = view.getType().getStridesAndOffset().second;
  offset = ShapedType::isStatic(offset) ? offset : 0;
  Value pointer = movedBy(b, pointerTo(b, view.getArgument()),
                          b.mul(b.sub(view.getOffset(), offset), storageBytes(view.getType())));
  if (pointer.getType() != type.getBody()[0])
    pointer = LLVM::AddrSpaceCastOp::create(b, type.getBody()[0], pointer);
  Value whole = LLVM::PoisonOp::create(b, type);
  auto put = [&](Value member, ArrayRef<int64_t> place) {
    whole = LLVM::InsertValueOp::create(
        b, whole, member.getType().isIndex() ? b.convert(member, b.getI64Type()) : member, place);
  };
  put(pointer, 0), put(pointer, 1), put(b.index(offset), 2);
  for (int64_t dim : llvm::seq(view.getType().getRank()))
    put(view.getSizes()[dim], {3, dim}), put(view.getStrides()[dim], {4, dim});
  return cast(b, whole, view.getType());
}

Value pointerOfForeign(ArithBuilder &b, Value memref) {
  Value whole = cast(b, memref, descriptorTypeOf(mlir::cast<MemRefType>(memref.getType())));
  Value offset = b.convert(LLVM::ExtractValueOp::create(b, whole, 2), b.getIndexType());
  return movedBy(b, LLVM::ExtractValueOp::create(b, whole, 1),
                 b.mul(offset, storageBytes(memref.getType())));
}

void distributeForeignOp(Operation *op, Distributor &d) {
  ArithBuilder &b = d.b;
  IRMapping operands;
  for (Value operand : op->getOperands())
    if (auto view = operand.getDefiningOp<ViewOp>()) {
      operands.map(operand, descriptorOf(b, view));
    } else if (isTile(operand)) {
      SmallVector<Value> all = d[operand].all();
      ArrayRef<Value> elements = all;
      operands.map(operand, cast(b, assemble(b, llvmTypeOf(operand.getType()), elements),
                                 operand.getType()));
    }
  for (auto [old, made] : llvm::zip(op->getResults(), b.clone(*op, operands)->getResults())) {
    if (!isTile(old)) {
      old.replaceAllUsesWith(made);
      continue;
    }
    SmallVector<Value> elements;
    takeApart(b, cast(b, made, llvmTypeOf(made.getType())), getElementTypeOrSelf(made), elements);
    d[old].setAll(elements);
  }
}

} // namespace mlir::tile
