#include "simulator/models/Matrix.h"

#include "simulator/machine/Call.h"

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
    : bytes(sizeOf(element)), values(element.isF32() ? nullptr : valuesOf(element)) {}

double ElementReader::operator()(const std::byte *place, unsigned index) const {
  return !values      ? read<float>(place, index)
         : bytes == 2 ? values[read<uint16_t>(place, index)]
                      : values[read<uint8_t>(place, index)];
}

uint32_t Product::addTo(uint32_t accumulator, bool isFloat, unsigned row, unsigned column) const {
  const double *x = &left[row * depth], *y = &right[column * depth];
  double sum =
      std::inner_product(x, x + depth, y, isFloat ? std::bit_cast<float>(accumulator) : 0.0);
  return isFloat ? std::bit_cast<uint32_t>(float(sum)) : accumulator + uint32_t(int64_t(sum));
}

} // namespace mlir::tile::sim
