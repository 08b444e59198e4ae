#include "pipeline/ir/Words.h"

#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {

constexpr unsigned wordBytes = 4;

Value byWords(ArithBuilder &b, Value value, function_ref<Value(Value)> move) {
  SmallVector<Value> words = toWords(b, value);
  for (Value &word : words)
    word = b.convert(move(b.convertUnsigned(word, b.getI32Type())), word.getType());
  return fromWords(b, words, value.getType())[0];
}

Value bundle(OpBuilder &b, Location loc, ValueRange scalars) {
  if (scalars.size() == 1)
    return scalars[0];
  Value all = LLVM::PoisonOp::create(
      b, loc, VectorType::get(int64_t(scalars.size()), scalars[0].getType()));
  for (auto [number, scalar] : llvm::enumerate(scalars))
    all = LLVM::InsertElementOp::create(
        b, loc, all, scalar, LLVM::ConstantOp::create(b, loc, b.getI32Type(), int64_t(number)));
  return all;
}

SmallVector<Value> unbundle(OpBuilder &b, Location loc, Value all) {
  auto type = dyn_cast<VectorType>(all.getType());
  if (!type)
    return {all};
  return llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t number) -> Value {
    return LLVM::ExtractElementOp::create(b, loc, all,
                                          LLVM::ConstantOp::create(b, loc, b.getI32Type(), number));
  });
}

SmallVector<Type> wordTypes(Type element, unsigned count) {
  unsigned bytes = count * storageBytes(element);
  return SmallVector<Type>(std::max(1U, bytes / wordBytes),
                           IntegerType::get(element.getContext(), 8 * std::min(bytes, wordBytes)));
}

/// The type in which an element is packed: itself, unless it is an index or narrower than a byte.
static Type storedType(Type element) {
  return isa<FloatType>(element) && bitWidthOf(element) >= 8
             ? element
             : IntegerType::get(element.getContext(), 8 * storageBytes(element));
}

static Value toStored(ArithBuilder &b, Value x) {
  Type stored = storedType(x.getType());
  bool isNibble = isa<FloatType>(x.getType()) && stored != x.getType();
  return b.convertUnsigned(isNibble ? b.bitsOf(x) : x, stored);
}

static Value fromStored(ArithBuilder &b, Value x, Type element) {
  if (isa<FloatType>(element) && x.getType() != element)
    return b.bitcast(b.convert(x, b.getIntegerType(bitWidthOf(element))), element);
  return b.convert(x, element);
}

static SmallVector<Value> regroup(ArithBuilder &b, ValueRange values, Type to) {
  unsigned fromBytes = storageBytes(values[0].getType()), toBytes = storageBytes(to);
  SmallVector<Value> results;
  if (fromBytes < toBytes) {
    for (size_t first = 0, count = toBytes / fromBytes; first < values.size(); first += count)
      results.push_back(b.bitcast(
          b.createOrFold<simt::PackOp>(b.getIntegerType(8 * toBytes), values.slice(first, count)),
          to));
    return results;
  }
  for (Value value : values) {
    SmallVector<Value> parts;
    if (fromBytes == toBytes)
      parts.push_back(b.bitcast(value, to));
    else
      b.createOrFold<simt::UnpackOp>(parts, SmallVector<Type>(fromBytes / toBytes, to),
                                     b.bitcast(value, b.getIntegerType(8 * fromBytes)));
    llvm::append_range(results, parts);
  }
  return results;
}

SmallVector<Value> toWords(ArithBuilder &b, ValueRange elements) {
  Type element = elements[0].getType();
  auto stored = llvm::map_to_vector(elements, [&](Value x) { return toStored(b, x); });
  return regroup(b, stored, wordTypes(element, elements.size())[0]);
}

SmallVector<Value> fromWords(ArithBuilder &b, ValueRange words, Type element) {
  return llvm::map_to_vector(regroup(b, words, storedType(element)),
                             [&](Value x) { return fromStored(b, x, element); });
}

} // namespace mlir::tile
