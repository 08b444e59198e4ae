// A product's tiles. Large ones read less for each sum, and small ones fill the chip and waste less
// at the edges, so each candidate has an estimate of its time. It is an expression in the sizes: a
// constant if those are known, and otherwise what the launcher compares.
#include "pipeline/schedule/tiling/TileSizes.h"

#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile::program {

// On an H200, a trip over 128 bytes of depth takes 0.39 us with tiles of 128 x 128, 0.61 with
// 128 x 192, 0.23 with 64 x 128, 0.20 with 64 x 64, 0.19 with 32 x 128 and 0.09 with 16 x 64: see
// bench/linear.tuning.json. That is the more of a time for each sum, and of one for each row that
// is read, which is this many times as long.
constexpr int64_t sumsPerRowRead = 56;
constexpr int64_t depthBytes = 128;
/// Tiles of over 128 x 128 have no teams to hide their epilogue. It takes as long as this much more
/// depth, or eight times that if it has a `math` op. But tiles of 128 x 256 multicast their reads,
/// and at a depth of 8192 are 5% faster than those of 128 x 128.
constexpr int64_t epilogueDepth = 160;
/// A cluster splits a sum only if it has this many trips.
constexpr int64_t fewestTripsToSplit = 32;

/// The fastest kind of instruction that the chip has for these operands.
static Issuer issuerFor(const Product &product, const Chip &chip) {
  for (const MatrixInstruction &instruction : chip.matrixInstructions)
    if (instruction.operandType == llvm::to_string(product.left->type) &&
        product.left->type == product.right->type)
      return instruction.issuer;
  return Issuer::Thread;
}

int64_t mostRowBytesOf(const Chip &chip) { return chip.sharedBytes / 48; }

namespace {

struct ResultTile {
  int64_t rows, columns;
  bool operator==(const ResultTile &) const = default;
};

class ProductTiler {
public:
  ProductTiler(Program &program, const Step &step, ArrayRef<Product> products, const Chip &chip)
      : program(program), f(program.formulas), step(step), products(products), chip(chip),
        row(products[0].rows.back()), column(products[0].columns.back()),
        issuer(issuerFor(products[0], chip)) {}

  Tilings tileSingle() {
    SmallVector<ResultTile> usual{{16, 64}, {64, 128}, {128, 160}, {128, 256}, {128, 128}}, all;
    if (issuer != Issuer::Warpgroup)
      usual = {{16, 64}, {64, 64}, {128, 128}};
    if (step.output->holdsParts)
      usual = {fitted({{16, 64}, {64, 64}, {128, 128}}).back()};
    for (int64_t rows : {16, 32, 64, 128})
      for (int64_t columns : {64, 128, 160, 192, 256})
        if (llvm::isPowerOf2_64(columns) || (issuer == Issuer::Warpgroup && rows == 128))
          all.push_back({rows, columns});
    usual = fitted(usual), all = fitted(all);

    Tilings choices;
    auto isKnown = [&](ResultTile shape) { return constantOf(timeOf(shape)).has_value(); };
    if (llvm::all_of(all, isKnown) && !step.output->holdsParts)
      usual = {*llvm::min_element(
          all, [&](ResultTile x, ResultTile y) { return rankOf(x) < rankOf(y); })};
    for (auto [number, shape] : llvm::enumerate(usual)) {
      Expr wins = f.truth(true);
      for (ResultTile later : ArrayRef(usual).drop_front(number + 1))
        wins = f.both(wins, f.negation(f.atMost(timeOf(later), timeOf(shape))));
      if (constantOf(wins) == 0)
        continue;
      choices.aligned.push_back(tilingOf(shape));
      if (constantOf(wins) == 1)
        break;
      choices.aligned.back().conditions.push_back(
          {wins, "other tiles suit these sizes better", step.loc});
    }
    // Narrow reads take a register for each element's address. Boxes of sizes that are not known
    // may still be aligned in some operands, for which the kernel has variants.
    ResultTile modest{std::min<int64_t>(usual.back().rows, 64),
                      std::min<int64_t>(usual.back().columns, gathers() ? 64 : 128)};
    choices.unaligned = tilingOf(modest, gathers() ? 4 : 2);
    choices.unaligned.allowsVariants &= !gathers() && !isKnown(modest);
    for (ResultTile shape : all)
      choices.others.push_back(tilingOf(shape));
    return choices;
  }

  /// A block holds its rows of the first product's left operand and of the result.
  Tilings tileChain(const Product &first) {
    Expr shared = products[0].depth()[0], depth = first.depth()[0];
    int64_t depthLength = coveringLength(depth, 16, INT32_MAX),
            width = coveringLength(column, 16, INT32_MAX);
    int64_t bytes = storageBytes(first.left->type);
    auto fits = [&](int64_t rows, int64_t keys) {
      int64_t copies = issuer == Issuer::Thread ? 1 : 2;
      return (rows * depthLength + copies * keys * (depthLength + width) + rows * keys) * bytes <=
                 chip.sharedBytes &&
             rows * (keys + width) <= chip.registers / (issuer == Issuer::Warpgroup ? 2 : 4);
    };
    auto make = [&](int64_t rows, int64_t keys) {
      Tiling tiling;
      for (auto entry : {std::pair(row, coveringLength(row, 16, rows)),
                         std::pair(shared, coveringLength(shared, 16, keys)),
                         std::pair(column, width), std::pair(depth, depthLength)})
        tiling.lengths.insert(entry);
      return tiling;
    };
    // These are the fastest tiles of attention_tuned.mlir on an H200, for heads of 128 and of 64.
    int64_t rows = issuer == Issuer::Warpgroup && width >= 128 ? 128 : 64;
    int64_t keys = issuer == Issuer::Warpgroup ? 128 : 64;
    if (issuer == Issuer::Warpgroup)
      rows = std::max(rows, chip.matrixInstructions.front().groupRows);
    while (!fits(rows, keys) && rows + keys > 32)
      (keys >= rows ? keys : rows) /= 2;
    Tilings choices{{make(rows, keys)},
                    make(std::min<int64_t>(rows, 64), std::min<int64_t>(keys, 32))};
    choices.unaligned.allowsVariants = false;
    for (int64_t otherRows : {32, 64, 128})
      for (int64_t otherKeys : {32, 64, 128})
        if (fits(otherRows, otherKeys))
          choices.others.push_back(make(otherRows, otherKeys));
    return choices;
  }

private:
  /// Whether an operand's elements are gathered one by one, each with an address in registers.
  bool readsSingly(const Product &product) const {
    return llvm::any_of(readsIn({product.left, product.right}), [&](Expr read) {
      return read->dependsOn(mainDepthOf(product)) && read->dependsOnAny({row, column}) &&
             !program.contiguousAxisOf(*read->tensor->home, read->operands);
    });
  }

  int64_t depthOf(const Product &product, ResultTile shape) const {
    int64_t bytes = storageBytes(product.left->type), most = 16;
    if (issuerFor(product, chip) != Issuer::Thread)
      most = depthBytes / bytes * (shape.rows <= 32 && issuer == Issuer::Warpgroup ? 2 : 1);
    if (readsSingly(product))
      most = std::min(most, std::max<int64_t>(32 / bytes, 16));
    while (most > 16 && 2 * (shape.rows + shape.columns) * most * bytes * std::ssize(products) >
                            chip.sharedBytes)
      most /= 2;
    Expr axis = mainDepthOf(product);
    // Where the axis starts again on each of several trips, padding is paid each time.
    while (product.depth().size() > 1 && most > 32 / bytes &&
           constantOf(axis->size).value_or(0) % most)
      most /= 2;
    return coveringLength(axis, std::min<int64_t>(most, std::max<int64_t>(32 / bytes, 8)), most);
  }

  /// Cut down to the axes, and without those whose accumulators the chip cannot hold.
  SmallVector<ResultTile> fitted(ArrayRef<ResultTile> shapes) const {
    int64_t mostBytes = std::min(chip.registers * (issuer == Issuer::Warpgroup ? 2 : 1),
                                 chip.sharedBytes * (issuer == Issuer::Thread ? 1 : 2) - 1);
    SmallVector<ResultTile> kept;
    for (ResultTile shape : shapes) {
      shape = {std::min(shape.rows, coveringLength(row, 16, 256)),
               std::min(shape.columns, coveringLength(column, 16, 256))};
      int64_t bytes =
          shape.rows * shape.columns * storageBytes(products[0].sum->type) * std::ssize(products);
      if ((bytes <= mostBytes || kept.empty()) && !llvm::is_contained(kept, shape))
        kept.push_back(shape);
    }
    return kept;
  }

  Expr timeOf(ResultTile shape) {
    Expr tiles = f.index(1), processors = f.index(chip.processors);
    for (Expr axis : step.axes) {
      // Rounding down what may be negative takes many more terms, in the launcher too.
      Expr size = f.apply<arith::MaxSIOp>({axis->size, f.index(0)});
      int64_t length = axis == row ? shape.rows : axis == column ? shape.columns : 1;
      tiles = f.mul(tiles, f.ceilDiv(size, f.index(length)));
    }
    // In eighths of a wave. A split sum has an exchange to pay for.
    Expr waves = f.mul(f.ceilDiv(tiles, processors), f.index(8));
    Expr depth =
        f.product(llvm::map_to_vector(products[0].depth(), [](Expr axis) { return axis->size; }));
    if (chip.maxClusterBlocks > 1 && hasVariants(shape) && products.size() == 1) {
      Expr isLong = f.atMost(f.index(fewestTripsToSplit * depthOf(products[0], shape)), depth);
      Expr share = f.add(f.ceilDiv(f.mul(tiles, f.index(8)), processors), f.index(1));
      waves =
          f.select(f.both(isLong, f.atMost(f.mul(tiles, f.index(2)), processors)), share, waves);
    }
    // In sixteenths. More depth than this changes no choice.
    depth = f.apply<arith::MinSIOp>({depth, f.index(1 << 16)});
    int64_t sums = shape.rows * shape.columns;
    Expr length = f.mul(f.add(depth, f.index(1)), f.index(sums > 128 * 192 ? 15 : 16));
    if (sums > 128 * 128)
      length = f.add(length, f.index(16 * epilogueDepth * (hasHeavyEpilogue() ? 8 : 1)));
    int64_t trip = std::max(sums, sumsPerRowRead * (shape.rows + shape.columns));
    return f.mul(f.mul(waves, length), f.index(trip));
  }

  bool hasHeavyEpilogue() const {
    return !findNodes(step.value, [](Expr node) {
              return node->hasLoops && node->name && node->name->getDialectNamespace() == "math";
            }).empty();
  }

  /// Among equals, 128 x 128 is the largest tile that has teams to hide its epilogue.
  std::pair<int64_t, int64_t> rankOf(ResultTile shape) {
    return {constantOf(timeOf(shape)).value(),
            std::abs(shape.rows - 128) + std::abs(shape.columns - 128)};
  }

  bool gathers() const {
    return llvm::any_of(products, [](const Product &product) {
      return llvm::any_of(product.depth(), [&](Expr axis) { return isWindow(product.sum, axis); });
    });
  }

  /// Tiles of over 128 x 128 are not taken where tiles are few, so they need no variant for that.
  bool hasVariants(ResultTile shape) const {
    return shape.rows * shape.columns <= 128 * 128 && !step.output->holdsParts;
  }

  Tiling tilingOf(ResultTile shape, int64_t shallower = 1) const {
    Tiling tiling{.allowsVariants = hasVariants(shape)};
    // It is chosen to fill one wave, in which a second team would be idle.
    if (shape.columns == 160)
      tiling.warps = 8;
    tiling.lengths[row] = shape.rows;
    tiling.lengths[column] = shape.columns;
    for (const Product &product : products)
      tiling.lengths[mainDepthOf(product)] = std::max(
          depthOf(product, shape) / shallower, std::min<int64_t>(depthOf(product, shape), 16));
    return tiling;
  }

  Program &program;
  Formulas &f;
  const Step &step;
  ArrayRef<Product> products;
  const Chip &chip;
  Expr row, column;
  Issuer issuer;
};

} // namespace

std::optional<Tilings> tileProducts(Program &program, const Step &step, const Chip &chip) {
  SmallVector<Product> products = productsOf(step);
  auto spansStep = [&](const Product &product) {
    return !product.rows.empty() && !product.columns.empty() &&
           without(product.depth(), step.axes) == product.depth();
  };
  if (products.empty() || !llvm::all_of(products, spansStep))
    return std::nullopt;
  ProductTiler tiler(program, step, products, chip);
  if (!products[0].left->hasLoops)
    return tiler.tileSingle();
  Exprs inner = findNodes(products[0].left, [](Expr node) { return asProduct(node).has_value(); });
  auto isShort = [](ArrayRef<Expr> axes) {
    return axes.size() == 1 && constantOf(axes[0]->size).value_or(INT32_MAX) <= 256;
  };
  if (products.size() > 1 || inner.size() != 1 || products[0].depth().size() != 1 ||
      !isShort(inner[0]->axes()) || !isShort(products[0].columns))
    return std::nullopt;
  return tiler.tileChain(asProduct(inner[0]).value());
}

} // namespace mlir::tile::program
