#include "targets/Fields.h"

#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
namespace {
/// For each bit of a value, from the lowest up: the bit of `whole` that it equals.
struct Origins {
  static constexpr int zero = -1;

  Value whole;
  SmallVector<int, 32> bits;
};
} // namespace

static Origins itself(Value value) {
  return {value, llvm::to_vector<32>(llvm::seq(int(bitWidthOf(value.getType()))))};
}

static Origins originsOf(Value value, unsigned depth = 0) {
  using namespace arith;
  constexpr unsigned mostDepth = 12;
  Operation *op = value.getDefiningOp();
  int width = int(bitWidthOf(value.getType()));
  bool isCast = isa_and_present<BitcastOp, ExtUIOp, ExtSIOp, TruncIOp, simt::UnpackOp>(op);
  std::optional<int64_t> constant = isa_and_present<AndIOp, ShLIOp, ShRUIOp, ShRSIOp>(op)
                                        ? getConstantIntValue(op->getOperand(1))
                                        : std::nullopt;
  if (depth == mostDepth || !(isCast || constant) || bitWidthOf(op->getOperand(0).getType()) > 32 ||
      (constant && !isa<AndIOp>(op) && uint64_t(*constant) >= uint64_t(width)))
    return itself(value);

  Origins source = originsOf(op->getOperand(0), depth + 1), result{source.whole};
  int first = isa<ShLIOp>(op)             ? -int(*constant)
              : isa<ShRUIOp, ShRSIOp>(op) ? int(*constant)
                                          : int(cast<OpResult>(value).getResultNumber()) * width;
  int above = isa<ExtSIOp, ShRSIOp>(op) ? source.bits.back() : Origins::zero;
  for (int bit = first; bit < first + width; ++bit)
    result.bits.push_back(bit < 0 || (isa<AndIOp>(op) && !(*constant >> bit & 1)) ? Origins::zero
                          : bit < int(source.bits.size())                         ? source.bits[bit]
                                                                                  : above);
  return result;
}

static std::optional<Field> fieldIn(const Origins &origins, bool isSigned) {
  ArrayRef<int> bits = origins.bits;
  if (bits[0] == Origins::zero)
    return std::nullopt;
  unsigned width = 1;
  while (width < bits.size() && bits[width] == bits[width - 1] + 1)
    ++width;
  ArrayRef<int> above = bits.drop_front(width);
  auto areAll = [&](int origin) { return size_t(llvm::count(above, origin)) == above.size(); };
  if (isSigned && areAll(bits[width - 1]))
    return Field{origins.whole, unsigned(bits[0]), width, /*isSigned=*/true};
  if (areAll(Origins::zero))
    return Field{origins.whole, unsigned(bits[0]), width, /*isSigned=*/false};
  return std::nullopt;
}

Field Field::of(Value number, bool isSigned) {
  unsigned width = bitWidthOf(number.getType());
  Operation *op = number.getDefiningOp();
  if (std::optional<int64_t> term = isa_and_present<arith::AddIOp, arith::SubIOp>(op)
                                        ? getConstantIntValue(op->getOperand(1))
                                        : std::nullopt;
      term && isSigned)
    if (std::optional<Field> inner = fieldIn(originsOf(op->getOperand(0)), isSigned)) {
      inner->addend = isa<arith::SubIOp>(op) ? -*term : *term;
      int64_t least = inner->addend + (inner->isSigned ? llvm::minIntN(inner->width) : 0);
      if (llvm::isIntN(width, least) &&
          llvm::isIntN(width, least + int64_t(llvm::maxUIntN(inner->width))))
        return *inner; // The sum does not wrap.
    }
  return fieldIn(originsOf(number), isSigned).value_or(Field{number, 0, width, isSigned});
}

Value Field::word(ArithBuilder &b) const {
  return b.convertUnsigned(b.bitsOf(whole), b.getI32Type());
}

} // namespace mlir::tile
