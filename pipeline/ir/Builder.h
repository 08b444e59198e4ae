// A builder for arithmetic that reads like the arithmetic.
#pragma once

#include "pipeline/layout/LinearMap.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

#include <concepts>
#include <variant>

namespace mlir::tile {

/// A value, or a literal that takes the type of the operand beside it.
struct Term {
  Term(std::convertible_to<Value> auto value) : content(Value(value)) {}
  Term(std::integral auto literal) : content(int64_t(literal)) {}
  Term(double literal) : content(literal) {}
  std::variant<Value, int64_t, double> content;
};

/// Each method takes scalars or tiles, of integers or of floats where that has a meaning, and
/// folds what it can. Integers are signed unless the name says otherwise.
class ArithBuilder : public ImplicitLocOpBuilder {
public:
  /// Builds before `op`, at its location.
  explicit ArithBuilder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}
  ArithBuilder(Location loc, const OpBuilder &builder) : ImplicitLocOpBuilder(loc, builder) {}

  Value constant(Type type, Term term);
  Value index(int64_t value) { return constant(getIndexType(), value); }
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value boolean(bool value) { return constant(getI1Type(), value); }

  Value add(Term x, Term y) { return either<arith::AddIOp, arith::AddFOp>(x, y); }
  Value sub(Term x, Term y) { return either<arith::SubIOp, arith::SubFOp>(x, y); }
  Value mul(Term x, Term y) { return either<arith::MulIOp, arith::MulFOp>(x, y); }
  Value div(Term x, Term y) { return either<arith::DivSIOp, arith::DivFOp>(x, y); }
  Value min(Term x, Term y) { return binary<arith::MinSIOp>(x, y); }
  Value max(Term x, Term y) { return binary<arith::MaxSIOp>(x, y); }
  Value clamp(Value x, Term low, Term high) { return min(max(x, low), high); }
  // The caller knows that these do not wrap, as unsigned numbers.
  Value addExactly(Term x, Term y) {
    return binary<arith::AddIOp>(x, y, arith::IntegerOverflowFlags::nuw);
  }
  Value mulExactly(Term x, Term y) {
    return binary<arith::MulIOp>(x, y, arith::IntegerOverflowFlags::nuw);
  }
  Value divUnsigned(Term x, Term y) { return binary<arith::DivUIOp>(x, y); }
  Value remUnsigned(Term x, Term y) { return binary<arith::RemUIOp>(x, y); }
  Value bitAnd(Term x, Term y) { return binary<arith::AndIOp>(x, y); }
  Value bitOr(Term x, Term y) { return binary<arith::OrIOp>(x, y); }
  Value bitXor(Term x, Term y) { return binary<arith::XOrIOp>(x, y); }
  Value shiftLeft(Term x, Term y) { return binary<arith::ShLIOp>(x, y); }
  Value shiftRight(Term x, Term y) { return binary<arith::ShRSIOp>(x, y); }
  Value shiftRightUnsigned(Term x, Term y) { return binary<arith::ShRUIOp>(x, y); }

  // A NaN is unequal to everything, and neither less nor greater.
  Value eq(Term x, Term y) { return compare(Int::eq, Float::OEQ, x, y); }
  Value ne(Term x, Term y) { return compare(Int::ne, Float::UNE, x, y); }
  Value lt(Term x, Term y) { return compare(Int::slt, Float::OLT, x, y); }
  Value le(Term x, Term y) { return compare(Int::sle, Float::OLE, x, y); }
  Value ltUnsigned(Term x, Term y) { return compare(Int::ult, Float::OLT, x, y); }
  /// The conjunction of two conditions, where a null one is true.
  Value both(Value x, Value y) { return x && y ? bitAnd(x, y) : x ? x : y; }
  Value select(Value condition, Term x, Term y);
  /// What `whenTrue` builds where the condition holds, and what `whenFalse` builds elsewhere.
  Value branch(Value condition, Type type, function_ref<Value()> whenTrue,
               function_ref<Value()> whenFalse);

  /// `x` with another element type of its own kind, or as an index. Floats round to nearest.
  Value convert(Value x, Type element);
  Value convertUnsigned(Value x, Type element);
  Value bitcast(Value x, Type element);
  /// A float as an integer of its width.
  Value bitsOf(Value x);
  /// The image of the integer `x` under `map`.
  Value apply(const LinearMap &map, Value x);

  Value broadcast(Value x, ArrayRef<int64_t> shape);
  /// A tile of `shape` in which x's dimension d becomes `dims[d]`.
  Value broadcast(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  Value reshape(Value tile, ArrayRef<int64_t> shape);
  Value transpose(Value tile, ArrayRef<int64_t> permutation);
  /// The i32 tile whose elements are their own coordinate along `dim`.
  Value iota(ArrayRef<int64_t> shape, int64_t dim);
  /// The only element of a tile.
  Value scalarOf(Value tile);

  /// `type`, a scalar or a tile, with `element` in place of its own.
  static Type withElement(Type type, Type element);

private:
  using Int = arith::CmpIPredicate;
  using Float = arith::CmpFPredicate;

  std::pair<Value, Value> unify(Term x, Term y);
  Value compare(Int ints, Float floats, Term x, Term y);

  template <typename Op>
  Value binary(Term x, Term y, auto... flags) {
    auto [lhs, rhs] = unify(x, y);
    // Folders expect a commutative op's constant on the right.
    if (Op::template hasTrait<OpTrait::IsCommutative>() && lhs.getDefiningOp<arith::ConstantOp>())
      std::swap(lhs, rhs);
    return createOrFold<Op>(lhs, rhs, flags...);
  }
  template <typename IntOp, typename FloatOp>
  Value either(Term x, Term y) {
    auto [lhs, rhs] = unify(x, y);
    return isa<FloatType>(getElementTypeOrSelf(lhs)) ? binary<FloatOp>(lhs, rhs)
                                                     : binary<IntOp>(lhs, rhs);
  }
};

/// (counter + ahead) mod slots, where both are less than `slots`.
inline Value rotated(ArithBuilder &b, Value counter, unsigned ahead, unsigned slots) {
  if (!ahead)
    return counter;
  Value sum = b.add(counter, ahead);
  if (llvm::isPowerOf2_32(slots))
    return b.bitAnd(sum, slots - 1);
  return b.select(b.lt(sum, slots), sum, b.sub(sum, slots));
}

} // namespace mlir::tile
