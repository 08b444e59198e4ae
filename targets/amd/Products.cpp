// A lane's elements of either operand run along k, and a sum does not care in which order it takes
// them. So they may be shuffled, or dealt out to several instructions, if both are treated alike.
#include "targets/amd/Products.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Words.h"
#include "targets/Fields.h"
#include "targets/Pairs.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile::amd {

constexpr unsigned nibbleBits = 4, wordNibbles = 8;

static SmallVector<Value> wordsOfNibbles(ArithBuilder &b, ValueRange elements) {
  SmallVector<Value> words;
  for (size_t first = 0; first < elements.size(); first += wordNibbles)
    words.push_back(simt::PackOp::create(b, b.getI32Type(), elements.slice(first, wordNibbles)));
  return words;
}

/// The intrinsics take bytes as words, or as one i64. All but the newest take bf16 as i16.
static Value matrixOperand(ArithBuilder &b, ValueRange elements, bool isMfma) {
  Type element = elements[0].getType();
  auto count = int64_t(elements.size());
  if (storageBytes(element) >= 4)
    return bundle(b, b.getLoc(), elements);
  Value words = bundle(
      b, b.getLoc(), bitWidthOf(element) == 4 ? wordsOfNibbles(b, elements) : toWords(b, elements));
  if (storageBytes(element) == 1)
    return isMfma && count == 8 ? LLVM::BitcastOp::create(b, b.getI64Type(), words) : words;
  bool isNative = element.isF16() || (isMfma && count == 8);
  return LLVM::BitcastOp::create(b, VectorType::get(count, isNative ? element : b.getI16Type()),
                                 words);
}

/// Widens f8 to f16, two at a time.
static SmallVector<Value> widenToF16(ArithBuilder &b, ValueRange elements) {
  SmallVector<Value> pairs;
  for (Value word : toWords(b, elements))
    for (Value pair : {b.shiftLeft(word, 8), word})
      pairs.push_back(widenHighBits(b, pair, elements[0].getType()));
  return fromWords(b, pairs, b.getF16Type());
}

/// An operand's scale, after the number of its byte in that word. With none, it is 1.
static std::array<Value, 2> scaleOperands(ArithBuilder &b, ValueRange scales) {
  constexpr int64_t one = 127;
  return {b.i32(0),
          scales.empty() ? b.i32(one) : b.convertUnsigned(b.bitsOf(scales[0]), b.getI32Type())};
}

SmallVector<Value> issueMatrix(ArithBuilder &b, const Row &row,
                               const MatrixInstruction &instruction, const Fragments &fragments) {
  ValueRange lhs = fragments.lhs;
  const Encoding &encoding = row.encodings.at(instruction.name);
  StringRef name = encoding.op;
  bool isMfma = row.isa == Isa::Cdna;
  size_t each = lhs.size() / encoding.repeats;
  // The operands are swapped, as Chips.cpp explains.
  std::array<SmallVector<Value>, 2> operands{fragments.rhs, lhs};
  if (encoding.widensToF16)
    for (SmallVector<Value> &elements : operands)
      elements = widenToF16(b, elements);
  if (instruction.flushesSubnormals && !mayFlushSubnormals(&*b.getInsertionPoint())) {
    name = mfmaF32;
    each = 1;
    for (Value &element : llvm::concat<Value>(operands[0], operands[1]))
      element = b.convert(element, b.getF32Type());
  }

  Value sums = bundle(b, b.getLoc(), fragments.acc);
  for (size_t first = 0; first < lhs.size(); first += each) {
    OperationState state(b.getLoc(), ("rocdl." + name).str());
    for (ValueRange elements : operands)
      state.addOperands(matrixOperand(b, elements.slice(first, each), isMfma));
    state.addOperands(sums);
    state.addTypes(sums.getType());
    if (encoding.format) {
      state.addOperands(SmallVector<Value>(2, b.i32(*encoding.format)));
      for (ValueRange scales : {fragments.rhsScales, fragments.lhsScales})
        state.addOperands(ArrayRef<Value>(scaleOperands(b, scales)));
    } else if (isMfma)
      state.addOperands(SmallVector<Value>(3, b.i32(0))); // No broadcasts.
    else if (lhs[0].getType().isInteger())
      state.addAttributes({b.getNamedAttr("signA", b.getBoolAttr(true)),
                           b.getNamedAttr("signB", b.getBoolAttr(true))});
    sums = b.OpBuilder::create(state)->getResult(0);
  }
  return unbundle(b, b.getLoc(), sums);
}

void packNibbles(ModuleOp module) {
  module.walk([](simt::PackOp op) {
    if (bitWidthOf(op.getParts()[0].getType()) != nibbleBits)
      return;
    ArithBuilder b(op);
    // The nibbles that come from one word, and move by one distance, move together.
    llvm::MapVector<std::pair<Value, int>, uint32_t> moves;
    for (auto [number, part] : llvm::enumerate(op.getParts())) {
      Field field = Field::of(part, /*isSigned=*/false);
      auto place = int(number * nibbleBits);
      moves[{field.whole, place - int(field.offset)}] |=
          llvm::maskTrailingOnes<uint32_t>(field.width) << place;
    }
    Value word = b.i32(0);
    for (auto [move, kept] : moves) {
      auto [whole, distance] = move;
      Value bits = b.convertUnsigned(b.bitsOf(whole), b.getI32Type());
      bits = distance < 0 ? b.shiftRightUnsigned(bits, -distance) : b.shiftLeft(bits, distance);
      word = b.bitOr(word, b.bitAnd(bits, int32_t(kept)));
    }
    op.replaceAllUsesWith(b.convert(word, op.getType()));
    op.erase();
  });
}

} // namespace mlir::tile::amd
