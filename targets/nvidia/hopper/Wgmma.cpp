// Hopper's asynchronous products.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/PartialSums.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"
#include "targets/nvidia/hopper/Descriptors.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/Rules.h"

namespace mlir::tile::nvidia {

/// Those of an operand's part for this thread's warpgroup.
static Descriptors descriptorsOfGroup(Distributor &d, Value buffer, Side side, const Layout &result,
                                      bool transposes) {
  SharedOperand operand(cast<BufferType>(buffer.getType()), side, transposes);
  SmallVector<Bits> groups(result.threads().getImages());
  std::fill_n(groups.begin(), d.block.laneBits + warpgroupBits, 0);
  Value own = d.b.apply(
      LinearMap(groups).then(operandMap(side, result.shape(), operand.shape)).then(operand.offsets),
      d.firstOfWarp());
  return {d, buffer, operand, own};
}

/// How many columns one instruction takes: a warpgroup's whole run of them, if it can.
static int64_t instructionColumns(const Layout &result, int64_t registers) {
  // ptxas wants room for one instruction's accumulators in the registers that a thread starts with.
  constexpr int64_t otherRegisters = 32;
  int64_t maxColumns = std::clamp<int64_t>(
      std::bit_floor(uint64_t(2 * std::max<int64_t>(registers - otherRegisters, 0))),
      warpgroupPanel, 256);
  const TileShape &shape = result.shape();
  Bits split = LinearMap(result.warps()).reach() & shape.mask(1);
  int64_t size = shape.size(1);
  if (!split && size <= maxColumns)
    return size;
  return std::min<int64_t>(maxColumns, split ? split & -split : size & -size);
}

namespace {
/// The wgmmas of one tile.mma_async. Each adds one step of k to one *panel* of the result: as many
/// columns as an instruction takes, in the rows of one fragment. All of this is as the chip sees
/// it, so a swapped instruction's operands and result are transposed here.
class WgmmaIssuer {
public:
  WgmmaIssuer(MmaAsyncOp op, Distributor &d)
      : op(op), d(d), b(d.b), isSwapped(instructionOf(op, d.target)->isSwapped),
        instruction(isSwapped ? instructionOf(op, d.target)->swapped()
                              : *instructionOf(op, d.target)),
        sums(turned(d[op.getAcc()])), shape(sums.layout.shape()),
        fragment(instruction.c.elementMap(shape)),
        right(descriptorsOfGroup(d, isSwapped ? op.getA() : op.getB(), Side::Right, sums.layout,
                                 isSwapped)),
        columns(instructionColumns(sums.layout,
                                   startingRegisters(op->getParentOfType<func::FuncOp>()))) {
    if (Value leading = isSwapped ? op.getB() : op.getA(); isTile(leading))
      leftRegisters = turned(d[leading]);
    else
      left.emplace(descriptorsOfGroup(d, leading, Side::Left, sums.layout, isSwapped));
    leftShape = left ? left->operand.shape : leftRegisters.layout.shape();
  }

  void run() {
    accumulate();
    d[op] = turned(sums);
  }

private:
  struct Step {
    int64_t k;
    Bits panel;
    SmallVector<Value> a; ///< A descriptor, or the words of a fragment.
    Value b;
  };

  /// Takes a tile from the source's view of it to the chip's, or back.
  Registers turned(const Registers &tile) const {
    if (!isSwapped)
      return tile;
    Registers result(tile.layout.transposed());
    LinearMap transposition = tile.layout.shape().transposition();
    for (Bits index : tile.layout.registers())
      result.set(transposition(index), tile.at(index));
    return result;
  }

  void accumulate() {
    bool fromZero = isZero(op.getAcc());
    int64_t depth = leftShape.size(1), most = instruction.promotionDepth;
    bool promotes = most && (!fromZero || depth > most);
    if (!promotes && !op.getByPanels())
      return start(sums, panels(), 0, depth, fromZero);
    columns = partialSumColumns();
    if (!promotes)
      return finishPanels(depth);
    SmallVector<Value> partial(columns / 2, b.constant(b.getF32Type(), 0));
    for (int64_t k = 0; k < depth; k += most)
      for (Bits panel : panels())
        partial = addPartialSum(panel, k, std::min(depth, k + most), partial);
  }

  int64_t partialSumColumns() const {
    int64_t width = std::min(columns, partialColumns);
    while (columns % width)
      width -= instruction.n;
    return width;
  }

  SmallVector<Bits> panels() const {
    return llvm::filter_to_vector(sums.layout.registers(fragment.reach()), [&](Bits first) {
      return shape.coordinate(first, 1) % columns == 0;
    });
  }

  SmallVector<Value> gather(const Registers &tile, Bits panel) const {
    SmallVector<Value> values;
    for (int64_t column = 0; column < columns; column += instruction.n)
      llvm::append_range(values, tile.gather(panel + column, fragment));
    return values;
  }

  void scatter(Registers &tile, Bits panel, ValueRange values) const {
    size_t each = size_t{1} << fragment.inputBits();
    for (int64_t column = 0; column < columns; column += instruction.n)
      tile.scatter(panel + column, fragment, values.slice(column / instruction.n * each, each));
  }

  Step stepAt(Bits panel, int64_t k) {
    Bits inLeft = operandMap(Side::Left, shape, leftShape)(panel) | leftShape.along(1, k);
    Bits inRight = operandMap(Side::Right, shape, right.operand.shape)(panel) |
                   right.operand.shape.along(0, k);
    return {k, panel,
            left ? SmallVector{left->at(inLeft)}
                 : toWords(b, leftRegisters.gather(inLeft, instruction.a.elementMap(leftShape))),
            right.at(inRight)};
  }

  /// Starts, as one group, the wgmmas that add the stretch of k from `begin` to `end` to some
  /// panels of `accs`. If it `overwrites` them, their values are not read.
  void start(Registers &accs, ArrayRef<Bits> panels, int64_t begin, int64_t end, bool overwrites) {
    SmallVector<Step> steps;
    for (int64_t k = begin; k < end; k += instruction.k)
      for (Bits panel : panels)
        steps.push_back(stepAt(panel, k));

    // Whatever the products read from registers must be complete before the fence.
    SmallVector<Value> fenced = overwrites ? SmallVector<Value>() : accs.all();
    size_t count = fenced.size();
    for (Step &step : steps)
      if (!left)
        llvm::append_range(fenced, step.a);
    ValueRange ready =
        hopper::FenceOp::create(b, ValueRange(fenced).getTypes(), fenced).getResults();
    if (!overwrites)
      accs.setAll(ready.take_front(count));

    for (auto [number, step] : llvm::enumerate(steps)) {
      SmallVector<Value> own = gather(accs, step.panel);
      ValueRange a =
          left ? ValueRange(step.a) : ready.slice(count + number * step.a.size(), step.a.size());
      auto wgmma = hopper::WgmmaOp::create(
          b, ValueRange(own).getTypes(), a, step.b, own, tileTypeOf(op.getB()).getElementType(),
          left && left->operand.runsDownRows, right.operand.runsDownRows,
          overwrites && step.k == begin);
      scatter(accs, step.panel, wgmma.getResults());
    }
    NVVM::WgmmaGroupSyncAlignedOp::create(b);
  }

  /// `drain-panels` puts the ops that use a panel before the next one. That overwrites the same
  /// registers, or ptxas would start it early in others, and spill.
  void finishPanels(int64_t depth) {
    SmallVector<Bits> all = panels();
    SmallVector<Value> own = gather(sums, all[0]);
    for (Bits panel : all) {
      scatter(sums, panel, own);
      start(sums, panel, 0, depth, /*overwrites=*/true);
      own = gather(sums, panel);
      own = hopper::WaitOp::create(b, ValueRange(own).getTypes(), own, 0, panel != all.back())
                .getResults();
      scatter(sums, panel, own);
    }
  }

  /// Sums a stretch of k from zero, waits for it, and adds it to a panel of the true sums. It too
  /// overwrites the registers of the `last` such sum, and gives its own.
  SmallVector<Value> addPartialSum(Bits panel, int64_t begin, int64_t end, ValueRange last) {
    Registers partial(sums.layout);
    size_t count = last.size();
    scatter(partial, panel, last);
    start(partial, panel, begin, end, /*overwrites=*/true);
    // The true sums go through the wait too, because an earlier product may still be making them.
    SmallVector<Value> both = gather(partial, panel);
    llvm::append_range(both, gather(sums, panel));
    ValueRange done = hopper::WaitOp::create(b, ValueRange(both).getTypes(), both, 0).getResults();
    scatter(sums, panel, llvm::map_to_vector(llvm::seq(count), [&](size_t number) {
              return b.add(done[count + number], done[number]);
            }));
    return done.take_front(count);
  }

  MmaAsyncOp op;
  Distributor &d;
  ArithBuilder &b;
  bool isSwapped;
  MatrixInstruction instruction;
  Registers sums;
  const TileShape &shape;
  LinearMap fragment;
  Descriptors right;
  std::optional<Descriptors> left; ///< Nothing if that operand is in registers.
  Registers leftRegisters;
  TileShape leftShape;
  int64_t columns;
};
} // namespace

LogicalResult distributeOp(MmaAsyncOp op, Distributor &d) {
  if (failed(checkReadable(op, *instructionOf(op, d.target))))
    return failure();
  WgmmaIssuer(op, d).run();
  return success();
}

void distributeOp(MmaWaitOp op, Distributor &d) {
  // A product that goes by panels has waited for all that was in flight.
  auto last = op.getAccs().size() == 1 ? op.getAccs()[0].getDefiningOp<MmaAsyncOp>() : nullptr;
  if (last && last.getByPanels())
    return d[op.getResult(0)].setAll(d[last].all());
  SmallVector<Value> accs;
  for (Value tile : op.getAccs())
    llvm::append_range(accs, d[tile].all());
  ValueRange done =
      hopper::WaitOp::create(d.b, ValueRange(accs).getTypes(), accs, op.getPending()).getResults();
  for (Value tile : op.getResults()) {
    size_t count = d.layoutOf(tile).registers().size();
    d[tile].setAll(done.take_front(count));
    done = done.drop_front(count);
  }
}

} // namespace mlir::tile::nvidia
