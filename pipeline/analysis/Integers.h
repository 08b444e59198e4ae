// The one analysis of integers, and of tiles of them.
//
// It answers five questions, each on demand and once for each value. In this kernel,
//
//   tile.grid(%count) { ^bb0(%p: index):            where %count is at most 100
//     %row = arith.muli %p, %c64
//     %rows = %row + vector.step                    a tile of 4
//     %offsets = %rows * %pitch
//
//   question     of        answer                   used for
//   affine       %rows     64 %p + 1 b0 + 2 b1      runs of a gather, loop splitting, immediates
//   polynomial   %offsets  64 %p %pitch             the strides and bounds of an access
//                          + %pitch b0 + 2 %pitch b1
//   range        %rows     0 to 6339                32-bit offsets, signs, casts that lose nothing
//   zeroBits     %row      6                        alignment
//   isUniform    %row      yes                      scalar registers, convergence
//
// b0 and b1 are the bits of an element's index in its tile (layout/LinearMap.h). The affine form
// describes any value, if need be with an unknown part, and wraps as the value's type does. The
// polynomial also multiplies unknowns, and is the value's exact signed worth or does not exist.
//
// No question recurses, and each costs time linear in the values that its answer depends on. New
// ops leave the answers valid. After erasing or changing an op, start a new analysis.
#pragma once

#include "pipeline/analysis/Polynomial.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "llvm/ADT/MapVector.h"

#include <list>

namespace mlir::tile {

/// The element at index i is `constant`, plus each scalar term times its factor, plus the weight of
/// each bit that i has, plus perhaps something unknown.
struct Affine {
  void add(const Affine &other, int64_t factor);
  /// The least and the greatest of the weights' sums over a tile.
  std::pair<int64_t, int64_t> spread(const TileShape &shape) const;
  int64_t weight(Bits bit) const { return weights.lookup(bit); }

  int64_t constant = 0;
  llvm::SmallMapVector<Value, int64_t, 4> terms;
  llvm::SmallMapVector<Bits, int64_t, 8> weights;
  /// If there is an unknown part: the index bits that it depends on.
  std::optional<Bits> unknown;
};

/// The signed values from `least` to `greatest`. A bound that is not known is that of int64_t.
struct Interval {
  bool isWithin(int64_t low, int64_t high) const { return low <= least && greatest <= high; }

  int64_t least, greatest;
};

class IntegerAnalysis {
public:
  /// Affine forms do not take apart the scalars for which `isTerm` holds.
  explicit IntegerAnalysis(std::function<bool(Value)> isTerm = {}) : isTerm(std::move(isTerm)) {}

  /// Looks through casts, and so takes for granted that each of `narrowValues()` fits its type.
  Affine affine(Value integer);
  /// The values of fewer than 64 bits that affine forms have taken apart so far.
  ArrayRef<Value> narrowValues() const { return narrow; }

  /// A scalar always has a polynomial, if only itself. A tile may have none.
  std::optional<Polynomial> polynomial(Value integer);
  /// Also looks through arithmetic of 32 bits that may wrap, so only the low 32 bits are right.
  std::optional<Polynomial> polynomialModulo32(Value integer);

  /// Holds every element, if `integer` is a tile.
  ConstantIntRanges range(Value integer);
  Interval interval(Value integer);
  Interval interval(const Polynomial &sum);

  /// How many low bits of a scalar, or of each element of a tile, are known to be zero, up to
  /// `allZeroBits`.
  unsigned zeroBits(Value integer);
  static constexpr unsigned allZeroBits = 32;

  /// Whether all threads of a block agree on a value, of any type, in per-thread code. The first
  /// call answers for the whole kernel as it then stands.
  bool isUniform(Value value);

private:
  /// The answers to one question, in which a value's answer follows from its operands'.
  template <typename Answer>
  class Answers {
  public:
    /// Applies `rule` to `root`, and first to whatever it asks for through `of`.
    Answer solve(Value root, function_ref<Answer(Value)> rule) {
      SmallVector<Value> stack{root};
      while (!stack.empty()) {
        Value value = stack.back();
        if (known.contains(value)) {
          stack.pop_back();
          continue;
        }
        Answer answer = rule(value);
        if (missing.empty())
          known[value] = &kept.emplace_back(std::move(answer));
        stack.append(missing.rbegin(), missing.rend());
        missing.clear();
      }
      return *known.at(root);
    }

    /// For a rule: an operand's answer. If there is none yet, the rule gets `standIn`, and is
    /// applied again later.
    Answer of(Value operand, Answer standIn = {}) {
      auto found = known.find(operand);
      if (found != known.end())
        return *found->second;
      missing.push_back(operand);
      return standIn;
    }
    bool isRuleComplete() const { return missing.empty(); }

  private:
    std::list<Answer> kept; ///< They are too large to move each time that the table grows.
    DenseMap<Value, const Answer *> known;
    SmallVector<Value> missing;
  };

  std::optional<Affine> takeApart(Operation *op);
  Affine opaque(Value value);
  using Polynomials = Answers<std::optional<Polynomial>>;
  std::optional<Polynomial> expand(Value integer, Polynomials &answers, bool mayWrap);
  std::optional<Polynomial> expand(Operation *op, Polynomials &answers, bool mayWrap);
  bool isExact(Operation *op);
  ConstantIntRanges inferRange(Value integer);

  std::function<bool(Value)> isTerm;
  SmallVector<Value> narrow;
  Answers<Affine> affineForms;
  Polynomials polynomials, wrappedPolynomials;
  Answers<ConstantIntRanges> ranges;
  DenseMap<Value, unsigned> zeros;
  std::optional<DenseSet<Value>> varying;
};

} // namespace mlir::tile
