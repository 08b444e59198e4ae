// Reductions, products and folds. Reductions over the same axes share a loop, unless one needs
// another's result.
#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/tiler/KernelWriter.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::program {

Tile KernelWriter::masked(const Tile &tile, ArrayRef<Expr> axes, Value otherwise) {
  Tile mask = maskOver(axes);
  return !mask.value ? tile : combine({tile, mask, {otherwise}}, [&](ArrayRef<Value> x) {
    return b.select(x[1], x[0], x[2]);
  });
}

/// With `isMasked`, an operand that has loops is known to be zero past the end.
Value KernelWriter::multiply(const Product &product, Value soFar, bool isMasked) {
  auto operandOf = [&](Expr operand) {
    bool isPadded = operand->kind == Kind::Read || (isMasked && operand->hasLoops) ||
                    (paddedReadOf(operand) && isZeroConstant(operand->operands[2]));
    Tile tile = evaluate(operand);
    return isPadded ? tile : masked(tile, product.depth(), b.constant(operand->type, 0));
  };
  Exprs outer = tiledOf(product.sum->free), all = outer;
  all.append(tiledOf(product.depth()));
  Tile left = operandOf(product.left), right = operandOf(product.right);
  if (!product.left->dependsOn(outer[0]))
    std::swap(left, right);
  auto dimsOf = [&](ArrayRef<Expr> axes) {
    return llvm::map_to_vector(
        axes, [&](Expr axis) { return b.getAffineDimExpr(llvm::find(all, axis) - all.begin()); });
  };
  SmallVector<vector::IteratorType> iterators(outer.size(), vector::IteratorType::parallel);
  iterators.resize(all.size(), vector::IteratorType::reduction);
  return vector::ContractionOp::create(b, left.value, right.value, soFar,
                                       {dimsOf(left.axes), dimsOf(right.axes), dimsOf(outer)},
                                       iterators);
}

/// Combines one tile's terms with `soFar`.
Value KernelWriter::accumulate(Expr reduction, Value soFar, bool isMasked) {
  Exprs inner = tiledOf(reduction->axes()), outer = tiledOf(reduction->free);
  if (std::optional<Product> product = asProduct(reduction);
      product && inner.size() == 1 && outer.size() == 2 && tiledOf(product->rows).size() == 1 &&
      tiledOf(product->columns).size() == 1)
    return multiply(*product, soFar, isMasked);
  Tile terms = evaluate(reduction->operands[0]);
  b.setLoc(reduction->loc);
  if (inner.empty())
    return tile::combine(b, reduction->combiner(), soFar, spread(terms, outer));
  if (!isMasked || asProduct(reduction))
    terms = masked(terms, inner, identityOf(b, reduction->combiner(), reduction->type));
  // The terms stay in the order that they have, if that leaves the result in its own.
  Exprs all = terms.axes;
  if (without(all, inner) != outer || all.size() != outer.size() + inner.size())
    all = outer, all.append(inner);
  auto isReduced =
      llvm::map_to_vector(all, [&](Expr axis) { return llvm::is_contained(inner, axis); });
  return vector::MultiDimReductionOp::create(b, spread(terms, all), soFar, isReduced,
                                             reduction->combiner());
}

/// The reductions over `axes` that one loop can compute now. A maximum comes before the sums that
/// are relative to it.
Exprs KernelWriter::nextGroupOver(ArrayRef<Expr> axes) {
  auto isPending = [&](Expr node) {
    return node->kind == Kind::Reduce && node->axes() == axes && !values.contains(node);
  };
  Exprs group;
  for (Expr node : findNodes(step.roots(), isPending)) {
    Exprs needed = findNodes(node->operands, isPending);
    bool isRelative = needed.size() == 1 && needed[0] == relativeMaximumOf(node) &&
                      llvm::is_contained(group, needed[0]);
    if (llvm::all_of(node->free, [&](Expr x) { return isBound(x); }) &&
        (needed.empty() || isRelative))
      group.push_back(node);
  }
  // What is still needed after a product takes registers all through it.
  std::ranges::stable_partition(
      group, [](Expr node) { return !relativeMaximumOf(node) || !asProduct(node); });
  return group;
}

void KernelWriter::reduceTogether(ArrayRef<Expr> group) {
  // With the axes of unknown size outermost, a trip's number is divided only by constants.
  Exprs axes(group[0]->axes());
  std::ranges::stable_partition(axes, [](Expr axis) { return !constantOf(axis->size); });
  auto topOf = [&](Expr sum) {
    Expr top = relativeMaximumOf(sum);
    return llvm::is_contained(group, top) ? top : nullptr;
  };
  auto isRunning = [&](Expr top) {
    return llvm::any_of(group, [&](Expr sum) { return topOf(sum) == top; });
  };
  auto lowestOf = [&](Expr top) { return b.constant(top->type, -HUGE_VAL); };
  auto isLowest = [&](const Tile &top) { return Tile{b.eq(top.value, -HUGE_VAL), top.axes}; };
  hoist(group, axes, group);
  auto initial = llvm::map_to_vector(
      group, [&](Expr x) { return spread(evaluate(x->operands[1]), tiledOf(x->free)); });

  SmallVector<Value> results = loopOver(axes, initial, [&](ValueRange soFar) {
    SmallVector<Value> next;
    DenseMap<Expr, Tile> drops; // The last maximum, less the new one.
    for (auto [node, own] : llvm::zip_equal(group, soFar)) {
      Exprs outer = tiledOf(node->free);
      b.setLoc(node->loc);
      if (isRunning(node)) {
        Tile scores = masked(evaluate(node->operands[0]), axes, lowestOf(node));
        values[node->operands[0]] = scores;
        next.push_back(accumulate(node, own, /*isMasked=*/true));
        // Until a row has a finite term, its exponentials are to be zero, and not NaN.
        Value top = b.select(isLowest({next.back()}).value, 0.0, next.back());
        values[node] = {top, outer};
        drops[node] = {b.sub(own, top), outer};
      } else if (Expr top = topOf(node)) {
        Expr exponential = findNodes(node->operands[0], [&](Expr x) {
          return x->applies<math::ExpOp>() && maximumUnder(x) == top;
        })[0];
        Value fade = math::ExpOp::create(b, ValueRange(b.convert(drops[top].value, node->type)),
                                         cast<DictionaryAttr>(exponential->attribute).getValue());
        next.push_back(accumulate(node, b.mul(own, spread({fade, drops[top].axes}, outer)),
                                  /*isMasked=*/true));
      } else {
        next.push_back(accumulate(node, own, /*isMasked=*/false));
      }
    }
    return next;
  });

  for (auto [node, result] : llvm::zip_equal(group, results)) {
    Tile total{result, tiledOf(node->free)};
    // If every term is minus infinity, the source subtracts that from itself.
    if (Expr top = topOf(node)) {
      Expr count = f.product(llvm::map_to_vector(axes, [](Expr axis) { return axis->size; }));
      Tile spoilt = combine({isLowest(values.at(top)), evaluate(f.atMost(f.index(1), count))},
                            [&](ArrayRef<Value> x) { return b.bitAnd(x[0], x[1]); });
      total.value = b.select(spread(spoilt, total.axes), double(NAN), total.value);
    }
    values[node] = total;
  }
}

Tile KernelWriter::reduce(Expr target) {
  if (llvm::all_of(target->axes(), [&](Expr axis) { return tiling.isWhole(axis); })) {
    Exprs outer = tiledOf(target->free);
    return {accumulate(target, spread(evaluate(target->operands[1]), outer), /*isMasked=*/false),
            outer};
  }
  for (Exprs group; !values.contains(target); reduceTogether(group))
    if (group = nextGroupOver(target->axes()); group.empty())
      group = {target};
  return values.at(target);
}

Tile KernelWriter::fold(Expr target) {
  FoldParts parts = partsOf(target);
  Exprs outer = tiledOf(target->free);
  auto spreadAll = [&](ArrayRef<Expr> all) {
    return llvm::map_to_vector(all, [&](Expr x) { return spread(evaluate(x), outer); });
  };
  hoist(parts.next, parts.axes);
  SmallVector<Value> results =
      loopOver(parts.axes, spreadAll(parts.initial), [&](ValueRange soFar) {
        for (auto [carried, value] : llvm::zip_equal(parts.carried, soFar))
          values[carried] = {value, outer};
        return spreadAll(parts.next);
      });
  return {results[target->numbers[0]], outer};
}

} // namespace mlir::tile::program
