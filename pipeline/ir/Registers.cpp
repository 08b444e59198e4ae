#include "pipeline/ir/Registers.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {

SmallVector<Value> Registers::gather(Bits first, const LinearMap &group) const {
  SmallVector<Value> elements;
  for (Bits number = 0; number < Bits{1} << group.inputBits(); ++number) {
    Bits index = first ^ group(number);
    elements.push_back(at(layout.shape().contains(index) ? index : first));
  }
  return elements;
}

void Registers::scatter(Bits first, const LinearMap &group, ValueRange elements) {
  for (auto [number, element] : llvm::enumerate(elements))
    if (Bits index = first ^ group(number); layout.shape().contains(index))
      set(index, element);
}

void Registers::setAll(ValueRange elements) {
  for (auto [index, element] : llvm::zip_equal(layout.registers(), elements))
    set(index, element);
}

/// A contraction need not be fused, and `contract` tells that to a target whose fma has a drawback.
static Value multiplyAdd(ArithBuilder &b, Value x, Value y, Value sum) {
  if (isa<FloatType>(x.getType()))
    return math::FmaOp::create(b, x, y, sum, arith::FastMathFlags::contract);
  return b.add(b.mul(x, y), sum);
}

/// sum + part x left x right, where the product of the two scales may be out of f32's range though
/// the whole is not. `part` takes as much of the left one as is safe, and the right one takes the
/// rest.
static Value addScaled(ArithBuilder &b, Value sum, Value part, Value left, Value right) {
  if (matchPattern(left, m_OneFloat()) || matchPattern(right, m_OneFloat()))
    return math::FmaOp::create(b, part, b.mul(left, right), sum);
  constexpr double far = 0x1p80;
  Value size = math::AbsFOp::create(b, left);
  auto byRange = [&](double large, double small) {
    return b.select(b.lt(far, size), large,
                    b.select(b.lt(size, 1 / far), b.constant(size.getType(), small), 1));
  };
  // Zero times a huge factor must stay zero, so that factor stays finite. It overflows any other.
  Value rest = b.mul(right, byRange(0x1p47, 0x1p-47));
  rest = b.select(b.eq(rest, std::numeric_limits<double>::infinity()), 0x1p127, rest);
  return math::FmaOp::create(b, b.mul(part, b.mul(left, byRange(0x1p-47, 0x1p47))), rest, sum);
}

static SmallVector<Value> scalesAt(const Registers &scales, const Fragment &fragment,
                                   ArrayRef<int64_t> first) {
  const TileShape &shape = scales.layout.shape();
  return scales.gather(shape.indexOf(first), fragment.elementMap(shape));
}

void accumulateProduct(ArithBuilder &builder, const Target &target,
                       const MatrixInstruction &instruction, const Registers &lhs,
                       const Registers &rhs, Registers &sums, std::optional<ProductScales> scales) {
  const TileShape &left = lhs.layout.shape(), &right = rhs.layout.shape(),
                  &result = sums.layout.shape();
  LinearMap toLeft = operandMap(Side::Left, result, left),
            toRight = operandMap(Side::Right, result, right);
  LinearMap a = instruction.a.elementMap(left), b = instruction.b.elementMap(right);
  LinearMap c = instruction.c.elementMap(result);
  unsigned last = result.rank() - 1;
  auto step = [&](Bits first, int64_t k, ValueRange acc) -> SmallVector<Value> {
    SmallVector<Value> row = lhs.gather(toLeft(first) | left.along(last, k), a);
    SmallVector<Value> column = rhs.gather(toRight(first) | right.along(last - 1, k), b);
    if (instruction.issuer == Issuer::Thread)
      return {multiplyAdd(builder, row[0], column[0], acc[0])};
    if (!scales || !scales->areByInstruction)
      return target.multiply(builder, instruction, {row, column, acc});
    int64_t stretch = k / instruction.scaleStretch;
    return target.multiply(
        builder, instruction,
        {row, column, acc,
         scalesAt(scales->lhs, instruction.aScales, {result.coordinate(first, 0), stretch}),
         scalesAt(scales->rhs, instruction.bScales, {stretch, result.coordinate(first, 1)})});
  };
  int64_t depth = left.size(last);
  SmallVector<Bits> fragments = sums.layout.registers(c.reach());
  if (scales ? scales->areByInstruction : !instruction.promotionDepth) {
    for (int64_t k = 0; k < depth; k += instruction.k)
      for (Bits first : fragments)
        sums.scatter(first, c, step(first, k, sums.gather(first, c)));
    return;
  }

  // Each run of k is summed from zero, and then added to the true sums.
  int64_t stretch = scales ? depth / scales->lhs.layout.shape().size(1) : depth;
  auto addPart = [&](Bits index, int64_t k, Value part) {
    if (!scales)
      return builder.add(sums.at(index), part);
    return addScaled(builder, sums.at(index), part,
                     scales->lhs.at(scales->lhs.layout.shape().indexOf(
                         {result.coordinate(index, 0), k / stretch})),
                     scales->rhs.at(scales->rhs.layout.shape().indexOf(
                         {k / stretch, result.coordinate(index, 1)})));
  };
  Value zero = builder.constant(builder.getF32Type(), 0);
  for (int64_t begin = 0, end = 0; begin < depth; begin = end) {
    end = begin + stretch - begin % stretch;
    if (instruction.promotionDepth)
      end = std::min(end, begin + instruction.promotionDepth);
    for (Bits first : fragments) {
      SmallVector<Value> parts(size_t{1} << c.inputBits(), zero);
      for (int64_t k = begin; k < end; k += instruction.k)
        parts = step(first, k, parts);
      for (auto [number, part] : llvm::enumerate(parts))
        if (Bits index = first ^ c(number); result.contains(index))
          part = addPart(index, begin, part);
      sums.scatter(first, c, parts);
    }
  }
}

} // namespace mlir::tile
