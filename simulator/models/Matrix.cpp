#include "simulator/models/Matrix.h"

#include "simulator/models/Models.h"

#include <map>
#include <numeric>

namespace mlir::tile::sim {

static const float *valuesOf(Type element) {
  auto type = dyn_cast<FloatType>(element);
  const llvm::fltSemantics *semantics = type ? &type.getFloatSemantics() : nullptr;
  static std::map<const llvm::fltSemantics *, std::vector<float>> tables;
  std::vector<float> &values = tables[semantics];
  unsigned width = element.getIntOrFloatBitWidth();
  for (uint64_t bits = values.size(); bits < uint64_t{1} << width; ++bits)
    values.push_back(type ? APFloat(*semantics, APInt(width, bits)).convertToFloat()
                          : int8_t(bits));
  return values.data();
}

ElementReader::ElementReader(Type element)
    : bytes(element.isTF32() ? 4 : sizeOf(element)), isFloat(isa<FloatType>(element)),
      leastExponent(
          isFloat ? APFloat::semanticsMinExponent(cast<FloatType>(element).getFloatSemantics())
                  : 0),
      values(bytes >= 4 ? nullptr : valuesOf(element)),
      keptBits(element.isTF32() ? ~0x1FFFU : ~0U) {}

double ElementReader::operator()(const std::byte *place, unsigned index) const {
  return bytes == 8   ? read<double>(place, index)
         : bytes == 4 ? std::bit_cast<float>(read<uint32_t>(place, index) & keptBits)
         : bytes == 2 ? values[read<uint16_t>(place, index)]
                      : values[read<uint8_t>(place, index)];
}

// Exponents that stay apart from all others when two are added.
constexpr int16_t zeroExponent = -4000, specialExponent = 12000;
constexpr int doubleBias = 1023, doubleFraction = 52, leastF32Exponent = -126;

/// As a float stores it, so that a subnormal has the `least`.
static int16_t exponentOf(double x, int least) {
  int stored = int(std::bit_cast<uint64_t>(x) >> doubleFraction & 0x7FF) - doubleBias;
  return int16_t(x == 0             ? zeroExponent
                 : std::isfinite(x) ? std::max(stored, least)
                                    : specialExponent);
}

static double powerOfTwo(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + doubleBias) << doubleFraction);
}

void Product::set(Operand &operand, size_t index, double x) const {
  if (adder.flushes && std::abs(x) < powerOfTwo(type.leastExponent))
    x = 0;
  operand.values[index] = x;
  operand.exponents[index] = exponentOf(x, type.leastExponent);
}

double Product::addExactly(double sum, size_t inLeft, size_t inRight, unsigned count) const {
  const double *x = &left.values[inLeft];
  return std::inner_product(x, x + count, &right.values[inRight], sum);
}

float Product::addAligned(float sum, size_t inLeft, size_t inRight) const {
  // A product's exponent is the sum of its factors', whatever their fractions come to.
  int16_t largest = exponentOf(sum, leastF32Exponent);
  for (unsigned k = 0; k < adder.products; ++k)
    largest = std::max(largest, int16_t(left.exponents[inLeft + k] + right.exponents[inRight + k]));
  if (largest > specialExponent / 2)
    return float(addExactly(sum, inLeft, inRight, adder.products));
  if (largest < zeroExponent / 2)
    return 0;

  double units = powerOfTwo(adder.termBits - largest);
  int64_t total = int32_t(sum * units);
  for (unsigned k = 0; k < adder.products; ++k)
    total += int32_t(left.values[inLeft + k] * right.values[inRight + k] * units);
  if (!total)
    return 0;
  double exact = double(total) / units;
  double unit = powerOfTwo(exponentOf(exact, leastF32Exponent) - adder.sumBits);
  return float(double(int32_t(exact / unit)) * unit);
}

uint32_t Product::addTo(uint32_t accumulator, unsigned row, unsigned column) const {
  size_t inLeft = row * depth, inRight = column * depth;
  if (!type.isFloat)
    return accumulator + uint32_t(int64_t(addExactly(0, inLeft, inRight, depth)));
  auto sum = std::bit_cast<float>(accumulator);
  if (adder.products)
    for (unsigned k = 0; k < depth; k += adder.products)
      sum = addAligned(sum, inLeft + k, inRight + k);
  else if (adder.flushes)
    sum = flushed(float(addExactly(flushed(sum), inLeft, inRight, depth)));
  else
    sum = float(addExactly(sum, inLeft, inRight, depth));
  return std::bit_cast<uint32_t>(sum);
}

void Product::addTo(std::byte *sum, unsigned index, unsigned row, unsigned column) const {
  if (type.bytes < 8)
    return write(sum, addTo(read<uint32_t>(sum, index), row, column), index);
  for (unsigned k = 0; k < depth; ++k)
    write(sum,
          std::fma(left.values[row * depth + k], right.values[column * depth + k],
                   read<double>(sum, index)),
          index);
}

} // namespace mlir::tile::sim
