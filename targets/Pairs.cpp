#include "targets/Pairs.h"

#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Target.h"
#include "pipeline/ir/Tile.h"
#include "pipeline/ir/Words.h"
#include "targets/Fields.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {

static int32_t inBothHalves(int64_t half) { return int32_t(half | half << 16); }

/// Without them the arithmetic is scalar, and it is for the driver to pair it.
static bool hasLlvmVectors(ArithBuilder &b) {
  return llvm::is_contained(targetOf(&*b.getInsertionPoint())->chip.dialects, "llvm");
}

/// Applies `Op` to a word of two floats and two constants.
template <typename Op>
static Value applyToHalves(ArithBuilder &b, Value word, Type element,
                           std::array<double, 2> constants) {
  auto halves = VectorType::get(2, element);
  std::array<Attribute, 2> both{b.getFloatAttr(element, constants[0]),
                                b.getFloatAttr(element, constants[1])};
  Value other = LLVM::ConstantOp::create(b, halves, DenseElementsAttr::get(halves, both));
  return LLVM::BitcastOp::create(b, b.getI32Type(),
                                 Op::create(b, LLVM::BitcastOp::create(b, halves, word), other));
}

Value widenHighBits(ArithBuilder &b, Value pair, Type element) {
  constexpr int halfExponentBits = 5, halfBias = 15;
  FloatFormat format(element);
  int gap = halfExponentBits - (format.width - 1 - format.fractionBits);
  int64_t signBit = 0x8000, sizeBits = signBit - (0x10000 >> format.width);
  if (!gap)
    return b.bitAnd(pair, inBothHalves(signBit | sizeBits));
  // With a longer exponent and its own bias, a number is a power of two short of its value.
  Value size = b.bitAnd(b.shiftRightUnsigned(pair, gap), inBothHalves(sizeBits >> gap));
  if (format.hasNaN && format.hasNegativeZero) {
    // Only the NaN, whose bits are all set, carries into the new bit. That makes it an f16's NaN.
    size = b.bitOr(size, b.bitAnd(b.add(size, inBothHalves(0x0080)), inBothHalves(0x4000)));
  } else if (format.hasNaN) {
    // The NaN has a sign, and is the only such code whose size does not carry into it.
    Value carries = b.add(size, inBothHalves(signBit - 1));
    Value isNaN = b.bitAnd(b.bitAnd(pair, b.bitXor(carries, -1)), inBothHalves(signBit));
    size = b.bitOr(size, b.sub(isNaN, b.shiftRightUnsigned(isNaN, 15)));
  }
  double scale = std::ldexp(1.0, halfBias - format.bias);
  return applyToHalves<LLVM::FMulOp>(b, b.bitOr(size, b.bitAnd(pair, inBothHalves(signBit))),
                                     b.getF16Type(), {scale, scale});
}

namespace {
struct Byte {
  Value word;
  unsigned number;
  bool isAlone; ///< Whether it was read by itself.
};
} // namespace

/// A word whose halves each hold one of the bytes, as their byte `place`. Its other bits are
/// unspecified.
static Value spread(ArithBuilder &b, Byte low, Byte high, unsigned place) {
  if (low.isAlone && high.isAlone)
    return b.bitOr(b.shiftLeft(low.word, 8 * place), b.shiftLeft(high.word, 16 + 8 * place));
  if (!hasLlvmVectors(b)) {
    auto moved = [&](Byte byte, unsigned to) {
      return byte.number < to ? b.shiftLeft(byte.word, 8 * (to - byte.number))
                              : b.shiftRightUnsigned(byte.word, 8 * (byte.number - to));
    };
    return b.bitOr(b.bitAnd(moved(low, place), 0xFFFF), b.bitAnd(moved(high, 2 + place), ~0xFFFF));
  }
  // Both vendors have an instruction that picks any four bytes of two words.
  auto bytesOf = [&](Byte byte) {
    return LLVM::BitcastOp::create(b, VectorType::get(4, b.getI8Type()), byte.word);
  };
  auto first = int32_t(low.number), second = int32_t(4 + high.number);
  Value picked = LLVM::ShuffleVectorOp::create(b, bytesOf(low), bytesOf(high),
                                               ArrayRef{first, first, second, second});
  return LLVM::BitcastOp::create(b, b.getI32Type(), picked);
}

/// The byte that holds `field`, once that has moved to start at its bit `place`.
static Byte byteWith(ArithBuilder &b, const Field &field, unsigned place) {
  unsigned own = field.offset % 8;
  Value word = field.word(b);
  return {own < place ? b.shiftLeft(word, place - own) : b.shiftRightUnsigned(word, own - place),
          field.offset / 8, bitWidthOf(field.whole.getType()) <= 8};
}

static SmallVector<Value> widenFloats(ArithBuilder &b, simt::ConvertPairOp op) {
  Type element = op.getFirst().getType();
  unsigned width = bitWidthOf(element);
  auto byteOf = [&](Value x) {
    Field field = Field::of(x, /*isSigned=*/false);
    bool isWhole = field.width == width && field.offset % 8 + width <= 8;
    return byteWith(b, isWhole ? field : Field{x, 0, width}, 8 - width);
  };
  Byte low = byteOf(op.getFirst()), high = byteOf(op.getSecond());
  return fromWords(b, widenHighBits(b, spread(b, low, high, 1), element), b.getF16Type());
}

/// An integer in the fraction of a large float adds itself to that, so one subtraction converts it.
static SmallVector<Value> convertFields(ArithBuilder &b, std::array<Field, 2> fields,
                                        Type element) {
  FloatFormat format(element);
  auto room = unsigned(std::min(8, format.fractionBits));
  std::array<Byte, 2> bytes{};
  std::array<double, 2> excess{};
  uint32_t kept = 0, flipped = 0;
  for (auto [half, field] : llvm::enumerate(fields)) {
    unsigned place = field.offset % 8 + field.width <= room ? field.offset % 8 : 0;
    bytes[half] = byteWith(b, field, place);
    int exponent = format.fractionBits - int(place);
    uint32_t sign = field.isSigned ? 1U << (field.width - 1) : 0;
    kept |= ((1U << field.width) - 1) << place << 16 * half;
    flipped |= (uint32_t(exponent + format.bias) << format.fractionBits | sign << place)
               << 16 * half;
    excess[half] = double((1 << exponent) + int64_t{sign} - field.addend);
  }
  Value large =
      b.bitXor(b.bitAnd(spread(b, bytes[0], bytes[1], 0), int32_t(kept)), int32_t(flipped));
  if (hasLlvmVectors(b))
    return fromWords(b, applyToHalves<LLVM::FSubOp>(b, large, element, excess), element);
  SmallVector<Value> halves = fromWords(b, large, element);
  return {b.sub(halves[0], excess[0]), b.sub(halves[1], excess[1])};
}

static SmallVector<Value> convertIntegers(ArithBuilder &b, simt::ConvertPairOp op) {
  Type element = op.getLow().getType();
  std::array fields{Field::of(op.getFirst(), !op.getIsUnsigned()),
                    Field::of(op.getSecond(), !op.getIsUnsigned())};
  // What is subtracted must be exact too.
  auto fitIn = [&](unsigned width, int64_t addend) {
    return llvm::all_of(fields, [&](const Field &one) {
      return one.width <= width && std::abs(one.addend) <= addend;
    });
  };
  if (element.isF16() ? fitIn(8, 512) : fitIn(7, 64))
    return convertFields(b, fields, element);
  if (fitIn(8, 512))
    return llvm::map_to_vector(convertFields(b, fields, b.getF16Type()),
                               [&](Value half) { return b.convert(half, element); });
  return llvm::map_to_vector(op.getOperands(), [&](Value x) {
    return b.convert(op.getIsUnsigned() ? Value(arith::UIToFPOp::create(b, b.getF32Type(), x))
                                        : arith::SIToFPOp::create(b, b.getF32Type(), x),
                     element);
  });
}

void expandPairs(ModuleOp module, OwnConversion own) {
  module.walk([&](simt::ConvertPairOp op) {
    ArithBuilder b(op);
    SmallVector<Value> results = own ? own(b, op) : SmallVector<Value>();
    if (results.empty())
      results = op.getFirst().getType().isInteger() ? convertIntegers(b, op) : widenFloats(b, op);
    op->replaceAllUsesWith(results);
    op.erase();
  });
}

} // namespace mlir::tile
