// Which loops are reductions, whose terms may be combined in any order.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/programs/Importer.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::program {

using vector::CombiningKind;

static std::optional<CombiningKind> combinerOf(Expr step) {
  return step->kind == Kind::Apply ? combiningKindOf(step->name.value()) : std::nullopt;
}

/// Narrow floats are summed, and their products made, in f32.
static Expr reduceFrom(Formulas &f, CombiningKind kind, Expr term, Expr initial,
                       ArrayRef<Expr> axes) {
  Type type = term->type;
  if (!isa<FloatType>(type) || (kind != CombiningKind::ADD && kind != CombiningKind::MUL))
    return f.reduce(kind, term, initial, axes);
  Type wide = type.isF64() ? type : Float32Type::get(f.context());
  auto widen = [&](Expr x) {
    auto constant = x->kind == Kind::Constant ? cast<FloatAttr>(x->attribute) : nullptr;
    return constant ? f.constant(wide, constant.getValueAsDouble()) : f.convert(x, wide);
  };
  bool isSum = kind == CombiningKind::ADD;
  term = isSum && term->applies<arith::MulFOp>()
             ? f.apply<arith::MulFOp>({widen(term->operands[0]), widen(term->operands[1])})
             : widen(term);
  if (!isSum || initial->kind == Kind::Constant)
    return f.convert(f.reduce(kind, term, widen(initial), axes), type);
  // A bias is better added last: the loop can then start at once, and be split.
  Expr sum = f.reduce(kind, term, f.constant(wide, -0.0), axes);
  return f.convert(f.apply<arith::AddFOp>({sum, widen(initial)}), type);
}

/// Null unless `next` combines its own carried value with a term that has none.
static Expr asReduction(Formulas &f, FoldParts parts, size_t number) {
  Expr next = parts.next[number], own = parts.carried[number];
  auto isTerm = [&](Expr x) { return !x->dependsOnAny(parts.carried); };
  auto reduce = [&](CombiningKind kind, Expr term) {
    return isTerm(term) ? reduceFrom(f, kind, term, parts.initial[number], parts.axes) : nullptr;
  };
  if (next == own)
    return parts.initial[number];
  if (next->applies<math::FmaOp>() && next->operands[2] == own)
    return reduce(CombiningKind::ADD, f.apply<arith::MulFOp>(ArrayRef(next->operands).drop_back()));
  if (next->applies<arith::SubFOp>() && next->operands[0] == own)
    return reduce(CombiningKind::ADD, f.apply<arith::NegFOp>(next->operands[1]));
  if (next->kind == Kind::Sum)
    return reduce(CombiningKind::ADD, f.sub(next, own));
  std::optional<CombiningKind> kind = combinerOf(next);
  if (!kind || !llvm::is_contained(next->operands, own))
    return nullptr;
  return reduce(*kind, next->operands[next->operands[0] == own]);
}

/// What a comparison seeks, if `beats` is a strict one of a term with the best so far.
static std::optional<CombiningKind> soughtBy(Formulas &f, Expr beats) {
  using enum CombiningKind;
  using Float = arith::CmpFPredicate;
  using Integer = arith::CmpIPredicate;
  auto is = [&](auto predicate) {
    return beats == f.compare(predicate, beats->operands[0], beats->operands[1]);
  };
  std::optional<CombiningKind> none;
  if (beats->applies<arith::CmpFOp>() && bitWidthOf(beats->operands[0]->type) >= 16)
    return is(Float::OGT) ? MAXNUMF : is(Float::OLT) ? MINNUMF : none;
  if (!beats->applies<arith::CmpIOp>() || beats->operands[0]->type.isIndex())
    return none;
  if (is(Integer::sgt) || is(Integer::slt))
    return is(Integer::sgt) ? MAXSI : MINSI;
  return is(Integer::ugt) ? MAXUI : is(Integer::ult) ? MINUI : none;
}

/// Null unless the result is a payload, taken whenever a term beats the best so far. That is the
/// payload at the first term that is the best of all. A NaN that `maximumf` keeps ends the search.
static Expr asSearch(Formulas &f, FoldParts parts, size_t number) {
  using enum CombiningKind;
  Expr next = parts.next[number];
  if (parts.axes.size() != 1 || !next->applies<arith::SelectOp>() ||
      next->operands[2] != parts.carried[number])
    return nullptr;
  Expr beats = next->operands[0], payload = next->operands[1], axis = parts.axes[0];
  std::optional<CombiningKind> sought = soughtBy(f, beats);
  if (!sought)
    return nullptr;
  Expr term = beats->operands[0], best = beats->operands[1];
  size_t other = llvm::find(parts.carried, best) - parts.carried.begin();
  if (other == parts.carried.size() || term->dependsOnAny(parts.carried) ||
      payload->dependsOnAny(parts.carried))
    return nullptr;
  Expr update = parts.next[other];
  bool isFloat = isa<FloatType>(term->type);
  CombiningKind usual = sought == MAXNUMF ? MAXIMUMF : sought == MINNUMF ? MINIMUMF : *sought;
  bool combines = combinerOf(update) == usual && without({term, best}, update->operands).empty();
  if (!combines && update != f.select(beats, term, best))
    return nullptr;

  Type i32 = IntegerType::get(f.context(), 32);
  Expr place = f.convert(axis, i32), nowhere = f.constant(i32, INT32_MAX);
  auto firstWhere = [&](Expr condition) {
    return f.reduce(MINSI, f.select(condition, place, nowhere), nowhere, axis);
  };
  Expr worst = isFloat ? f.constant(term->type, sought == MAXNUMF ? -HUGE_VAL : HUGE_VAL)
                       : f.identity(*sought, term->type);
  Expr counted = term;
  if (isFloat && combines) {
    Expr firstNaN = firstWhere(f.compare(arith::CmpFPredicate::UNO, term, term));
    counted = f.select(f.atMost(place, firstNaN), term, worst);
  }
  Expr top = f.reduce(*sought, counted, worst, axis);
  Expr isTop = isFloat ? f.compare(arith::CmpFPredicate::OEQ, counted, top) : f.equal(counted, top);
  Substitution found{{axis, f.convert(firstWhere(isTop), axis->type)}};
  return f.select(f.rebuild(beats, {top, parts.initial[other]}),
                  f.substitute(f.withUncheckedReads(payload), found), parts.initial[number]);
}

Exprs foldOrReduce(Formulas &f, FoldParts parts) {
  Exprs results;
  for (size_t number : llvm::seq(parts.next.size())) {
    Expr result = asReduction(f, parts, number);
    result = result ? result : asSearch(f, parts, number);
    results.push_back(result ? result : f.fold(parts, number));
  }
  return results;
}

} // namespace mlir::tile::program
