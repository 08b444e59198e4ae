#include "pipeline/frontend/normalize/Symbols.h"

#include "pipeline/analysis/LaunchExpression.h"

namespace mlir::tile {

/// Marks `offset % (size + 1)`, which is the offset. Unlike a minimum's, its operands keep their
/// order when it is folded.
constexpr StringLiteral originFact = "origin";

/// Bounds the work on nested minimums and subviews.
constexpr unsigned maxRewrites = 32;

Value withOriginFact(ArithBuilder &b, Value offset, Value size) {
  if (getConstantIntValue(offset))
    return offset;
  auto fact = arith::RemUIOp::create(b, offset, b.add(size, 1));
  fact->setAttr(originFact, b.getUnitAttr());
  return fact;
}

bool isOriginFact(Operation *op) { return op->hasAttr(originFact); }

static arith::RemUIOp originFactOf(Value value) {
  auto op = value.getDefiningOp<arith::RemUIOp>();
  return op && isOriginFact(op) ? op : nullptr;
}

void dropOriginFacts(Operation *kernel) {
  kernel->walk([](arith::RemUIOp op) {
    if (!originFactOf(op))
      return;
    op.replaceAllUsesWith(op.getLhs());
    op.erase();
  });
}

Polynomial Symbols::remember(Value index) {
  Polynomial sum = of(index);
  // Terms that cancel may hide from the launcher what it could compute.
  if (isKnownAtLaunch(index) || !isKnownAtLaunch(sum))
    remembered.emplace_back(sum, index);
  return sum;
}

Value Symbols::build(ArithBuilder &b, const Polynomial &sum) {
  for (const auto &[known, value] : remembered)
    if (known == sum)
      return value;
  Value total = b.index(0);
  Polynomial plain = withoutFacts(sum);
  for (bool negative : {false, true})
    for (const Monomial &term : plain.terms()) {
      assert(!term.bit && "only scalars are built");
      if ((term.coefficient < 0) != negative)
        continue;
      Value product = b.index(1);
      for (Value factor : term.factors)
        product = b.mul(product, b.convert(factor, b.getIndexType()));
      total = negative ? b.sub(total, b.mul(product, -uint64_t(term.coefficient)))
                       : b.add(total, b.mul(product, term.coefficient));
    }
  return total;
}

Polynomial Symbols::withoutFacts(const Polynomial &sum) {
  Polynomial result;
  for (const Monomial &term : sum.terms()) {
    Polynomial product = Monomial{term.coefficient, {}, term.bit};
    for (Value factor : term.factors) {
      arith::RemUIOp fact = originFactOf(factor);
      product = product * (fact ? of(fact.getLhs()) : Polynomial::of(factor));
    }
    result = result + product;
  }
  return result;
}

bool Symbols::isKnownAtLaunch(Value scalar) {
  auto [entry, isNew] = knownAtLaunch.try_emplace(scalar);
  if (isNew)
    entry->second =
        tile::isKnownAtLaunch(originFactOf(scalar) ? originFactOf(scalar).getLhs() : scalar);
  return entry->second;
}

bool Symbols::isKnownAtLaunch(const Polynomial &sum) {
  return llvm::all_of(sum.terms(), [&](const Monomial &term) {
    return llvm::all_of(term.factors, [&](Value factor) { return isKnownAtLaunch(factor); });
  });
}

bool Symbols::isNonNegative(const Polynomial &sum) {
  Polynomial rest;
  for (const Monomial &term : sum.terms()) {
    // A term with an origin in it adds nothing negative, if the rest of that term is not.
    Monomial others = term;
    llvm::erase_if(others.factors, originFactOf);
    if (others.factors.size() == term.factors.size() || integers.interval(others).least < 0)
      rest = rest + term;
  }
  return integers.interval(rest).least >= 0;
}

bool Symbols::fitsSize(const Polynomial &sum) {
  return integers.interval(sum).greatest <= int64_t{1} << 31;
}

/// Takes one minimum out of `sum`, or one maximum that cannot make it positive. Gives nothing if
/// there is neither.
SmallVector<Polynomial, 2> Symbols::split(const Polynomial &sum) {
  using namespace arith;
  for (const Monomial &term : sum.terms()) {
    Operation *op = term.factors.size() == 1 ? term.factors[0].getDefiningOp() : nullptr;
    if (!isa_and_present<MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>(op) ||
        isKnownAtLaunch(term.factors[0]))
      continue;
    Polynomial x = of(op->getOperand(0)), y = of(op->getOperand(1));
    if (isa<MinUIOp, MaxUIOp>(op) && !(isNonNegative(x) && isNonNegative(y)))
      continue;
    x = sum - term + x * term.coefficient;
    y = sum - term + y * term.coefficient;
    if (isa<MinSIOp, MinUIOp>(op) == (term.coefficient > 0))
      return {x, y};
    if (integers.interval(y).greatest <= 0)
      return {x};
    if (integers.interval(x).greatest <= 0)
      return {y};
  }
  return {};
}

SmallVector<Polynomial, 2> Symbols::leastOf(const Polynomial &sum) {
  SmallVector<Polynomial, 2> found, pending{sum};
  for (unsigned rewrites = 0; !pending.empty(); ++rewrites) {
    Polynomial next = pending.pop_back_val();
    SmallVector<Polynomial, 2> parts = split(next);
    if (!parts.empty() && rewrites < maxRewrites)
      pending.append(parts.rbegin(), parts.rend());
    else if (!llvm::is_contained(found, next))
      found.push_back(next);
  }
  return found;
}

std::optional<Polynomial> Symbols::limitOf(const Polynomial &sum) {
  for (const Polynomial &bound : leastOf(sum))
    if (isKnownAtLaunch(bound) && isNonNegative(bound))
      return bound;
  Polynomial limit;
  for (const Monomial &term : sum.terms()) {
    arith::RemUIOp fact = term.factors.size() == 1 ? originFactOf(term.factors[0]) : nullptr;
    SmallVector<Polynomial, 2> bounds{term};
    if (fact && term.coefficient == 1)
      bounds = leastOf(of(fact.getRhs()) - 1);
    auto *known = llvm::find_if(bounds, [&](const Polynomial &x) { return isKnownAtLaunch(x); });
    if (known == bounds.end() && !fitsSize(term))
      return std::nullopt;
    limit = limit + (known != bounds.end() ? *known : integers.interval(term).greatest);
  }
  return limit;
}

} // namespace mlir::tile
