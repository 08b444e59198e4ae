// A deep product with few tiles, such as a weight's gradient, would leave most of a chip idle. One
// step then multiplies parts of its depth side by side, and another adds up their results. Where
// the sizes are not known, the plain step stays too, and the launcher takes one way or the other.
#include "pipeline/frontend/programs/Products.h"

namespace mlir::tile::program {

/// The side of the parts' tiles. A part's depth is a multiple of it too, and so of any tile's.
constexpr int64_t partTile = 128;
/// A part must be this deep to pay for the second launch. Clusters leave about a quarter of an H200
/// idle, and need no such launch, so against them it must be deeper.
constexpr int64_t leastPartDepth = 512, leastPartDepthWithClusters = 2048;
/// Clusters serve better if the tiles would be mostly padding, unless there are at most this many.
constexpr int64_t fewestNarrowTiles = 4;

namespace {
class DepthSplitter {
public:
  DepthSplitter(Program &program, int64_t processors, bool hasClusters)
      : program(program), f(program.formulas), processors(processors), hasClusters(hasClusters) {}

  void add(Step step) {
    std::optional<Product> product = onlyProductOf(step);
    Expr splits = product ? gainsBySplit(*product) : f.truth(false);
    if (constantOf(splits) == 0)
      return program.steps.push_back(std::move(step));
    f.loc = product->sum->loc;
    if (!constantOf(splits)) {
      program.steps.push_back(step);
      program.steps.back().condition = f.negation(splits);
      step.condition = splits;
    }
    Tensor *partials = partialsOf(*product, f.select(splits, partsOf(*product), f.index(0)));
    program.steps.push_back(program.stepFor(*partials));
    program.steps.back().condition = step.condition;

    Exprs place = resultAxesOf(*product);
    place.insert(place.begin(), f.axis(partials->sizes[0]));
    Expr total = f.reduce(vector::CombiningKind::ADD, f.read(partials, place),
                          product->sum->operands[1], place[0]);
    step.substitute(f, {{product->sum, total}});
    program.steps.push_back(std::move(step));
  }

private:
  /// One that is the step's only loop, multiplies two reads, and has no batch and no window.
  static std::optional<Product> onlyProductOf(const Step &step) {
    SmallVector<Product> products = step.nest ? SmallVector<Product>() : productsOf(step);
    if (products.size() != 1 || step.loops().size() != 1 || step.axes.size() != 2)
      return std::nullopt;
    const Product &product = products[0];
    bool isPlain = product.left->kind == Kind::Read && product.right->kind == Kind::Read &&
                   product.rows.size() == 1 && product.columns.size() == 1 &&
                   product.depth().size() == 1 && !isWindow(product.sum, product.depth()[0]);
    return isPlain ? std::optional(product) : std::nullopt;
  }

  static Exprs resultAxesOf(const Product &product) {
    return {product.rows[0], product.columns[0]};
  }

  Expr atLeast(Expr x, int64_t least) { return f.apply<arith::MaxSIOp>({x, f.index(least)}); }

  Expr tilesOf(const Product &product) {
    return atLeast(f.product(llvm::map_to_vector(resultAxesOf(product),
                                                 [&](Expr axis) {
                                                   return f.ceilDiv(atLeast(axis->size, 0),
                                                                    f.index(partTile));
                                                 })),
                   1);
  }

  Expr partsOf(const Product &product) { return f.div(f.index(processors), tilesOf(product)); }

  Expr gainsBySplit(const Product &product) {
    Expr tiles = tilesOf(product), parts = partsOf(product);
    Expr least = f.index(hasClusters ? leastPartDepthWithClusters : leastPartDepth);
    Expr fewest = f.index(hasClusters ? 4 : 2), depth = product.depth()[0]->size;
    if (constantOf(f.atMost(f.mul(fewest, least), depth)) == 0)
      return f.truth(false);
    Expr gains = f.both(f.atMost(fewest, parts), f.atMost(f.mul(parts, least), depth));
    if (!hasClusters)
      return gains;
    Expr side = f.apply<arith::MinSIOp>({product.rows[0]->size, product.columns[0]->size});
    Expr isNarrow = f.atMost(side, f.index(partTile / 2));
    return f.both(gains,
                  f.negation(f.both(isNarrow, f.atMost(f.index(fewestNarrowTiles + 1), tiles))));
  }

  Tensor *partialsOf(const Product &product, Expr parts) {
    Expr depth = product.depth()[0], unit = f.index(partTile);
    parts = atLeast(parts, 0);
    Expr length = f.mul(atLeast(f.ceilDiv(depth->size, f.mul(unit, atLeast(parts, 1))), 0), unit);
    Expr row = product.rows[0], column = product.columns[0];
    Tensor *partials = program.define({parts, row->size, column->size}, [&](ArrayRef<Expr> at) {
      Expr within = f.axis(length), index = f.add(f.mul(at[0], length), within);
      Substitution map{{depth, index}, {row, at[1]}, {column, at[2]}};
      // The last part reaches past the end, where both operands are to be zero.
      Substitution padded;
      for (Expr operand : {product.left, product.right})
        padded[operand] = f.select(f.inRange(index, depth->size),
                                   f.substitute(f.withUncheckedReads(operand), map),
                                   f.constant(operand->type, 0));
      return f.reduce(vector::CombiningKind::ADD, f.substitute(product.sum->operands[0], padded),
                      f.constant(product.sum->type, -0.0), within);
    });
    partials->holdsParts = true;
    return partials;
  }

  Program &program;
  Formulas &f;
  int64_t processors;
  bool hasClusters;
};
} // namespace

void splitDeepProducts(Program &program, int64_t processors, bool hasClusters) {
  DepthSplitter splitter(program, processors, hasClusters);
  for (Step &step : std::exchange(program.steps, {}))
    splitter.add(std::move(step));
}

} // namespace mlir::tile::program
