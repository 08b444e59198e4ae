// The instructions of sm_89 and later that convert two f8 at once.
#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Words.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::nvidia {

static Value callIntrinsic(ArithBuilder &b, const Twine &name, Type result, ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr("llvm.nvvm." + name), operands)
      .getResults();
}

/// Whether `x` rounds to more than the format's largest number. A tie does if that one is odd.
static Value overflows(ArithBuilder &b, Value x, const FloatFormat &format) {
  double tie =
      format.largest + std::ldexp(1.0, std::ilogb(format.largest) - format.fractionBits - 1);
  Value size = math::AbsFOp::create(b, x);
  return format.overflow % 2 ? b.lt(tie, size) : b.le(tie, size);
}

SmallVector<Value> convertF8Pair(ArithBuilder &b, simt::ConvertPairOp op) {
  auto isF8 = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  Type from = op.getFirst().getType(), to = op.getLow().getType();
  if (isF8(from)) {
    Value halves = callIntrinsic(b, ptxTypeOf(from) + "x2.to.f16x2.rn", VectorType::get(2, to),
                                 toWords(b, op.getOperands()));
    return fromWords(b, LLVM::BitcastOp::create(b, b.getI32Type(), halves).getResult(), to);
  }
  if (!isF8(to))
    return {};
  Value codes = callIntrinsic(b, "ff.to." + ptxTypeOf(to) + "x2.rn", b.getI16Type(),
                              {op.getSecond(), op.getFirst()});
  // The instruction saturates, and the code after the largest is that of an overflow.
  if (!op.getMaySaturate())
    for (auto [byte, x] : llvm::enumerate(op.getOperands()))
      codes = b.select(overflows(b, x, FloatFormat(to)), b.add(codes, 1 << 8 * byte), codes);
  return fromWords(b, codes, to);
}

} // namespace mlir::tile::nvidia
