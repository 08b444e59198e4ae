// A tile as the scalars that one thread holds.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"
#include "pipeline/layout/Layout.h"

#include <map>

namespace mlir::tile {

/// One thread's share of a tile, by the index that each register has in thread 0.
class Registers {
public:
  Registers() = default;
  explicit Registers(Layout layout) : layout(std::move(layout)) {}

  Value at(Bits index) const { return values.at(index); }
  void set(Bits index, Value value) { values[index] = value; }

  /// The registers `first ^ group(0)`, `first ^ group(1)`, ... Padding repeats the first.
  SmallVector<Value> gather(Bits first, const LinearMap &group) const;
  void scatter(Bits first, const LinearMap &group, ValueRange elements);

  /// All the registers, in the order of their indices.
  SmallVector<Value> all() const { return llvm::to_vector(llvm::make_second_range(values)); }
  void setAll(ValueRange elements);

  Layout layout;

private:
  std::map<Bits, Value> values;
};

/// What each stretch of k is multiplied by, for each operand.
struct ProductScales {
  const Registers &lhs, &rhs;
  bool areByInstruction; ///< If not, they are f32.
};

/// Adds lhs x rhs to `sums`, with one instruction for each fragment and each step of k.
void accumulateProduct(ArithBuilder &b, const Target &target, const MatrixInstruction &instruction,
                       const Registers &lhs, const Registers &rhs, Registers &sums,
                       std::optional<ProductScales> scales = std::nullopt);

} // namespace mlir::tile
