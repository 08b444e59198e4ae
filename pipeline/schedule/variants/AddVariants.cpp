// Each variant costs as much to compile as its kernel, so one is made only where it can win.
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Sums.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/variants/Alignment.h"
#include "pipeline/schedule/variants/ShortTiles.h"
#include "pipeline/schedule/variants/Variant.h"

namespace mlir::tile {

#define GEN_PASS_DEF_ADDVARIANTS
#include "pipeline/schedule/Passes.h.inc"

/// TMA is slow to fill rows with padding. On an H200, a product of up to 64 rows runs at 0.64 to
/// 0.79 times cuBLAS with tiles of 128 rows, and at 0.88 to 1.03 with tiles of this many.
constexpr int64_t shortRows = 64;

/// Whether the sizes leave room for a launch with few tiles and a long loop.
static bool mayStarve(GridOp grid, scf::ForOp sum, const Chip &chip) {
  IntegerAnalysis integers;
  double points = 1;
  for (Value count : grid.getCounts())
    points *= double(std::max<int64_t>(integers.interval(count).least, 0));
  double span = double(integers.interval(sum.getUpperBound()).greatest) -
                double(integers.interval(sum.getLowerBound()).least);
  double trips = span / double(std::max<int64_t>(integers.interval(sum.getStep()).least, 1));
  return 2 * points <= chip.processors && (sum.getUnsignedCmp() || trips > leastTripsSaved);
}

/// A schedule with no other fields than these, and those of the rewrites that `kernel` has had.
static ScheduleAttr scheduleWith(func::FuncOp kernel, OrderAttr order, BoolAttr variants) {
  ScheduleAttr given = scheduleOrEmpty(kernel);
  return ScheduleAttr::get(kernel.getContext(), {}, {}, {}, {}, order, {}, {}, {},
                           given.getSplitRows(), given.getSharedBins(), given.getStencil(),
                           variants);
}

/// A schedule that is written by hand is an order for every launch, unless it says otherwise.
static bool allowsVariants(func::FuncOp kernel) {
  ScheduleAttr given = scheduleOrEmpty(kernel);
  return given.getVariants() ? isOn(given.getVariants()) : !fixesChoices(given);
}

namespace {

class VariantMaker {
public:
  VariantMaker(func::FuncOp kernel, const Target &target, SymbolTable &symbols)
      : kernel(kernel), last(kernel), target(target), symbols(symbols),
        dialect(*kernel.getContext()->getLoadedDialect<TileDialect>()) {}

  /// A launch tries them in this order.
  void addAll() {
    MLIRContext *context = kernel.getContext();
    AlignmentGains gains =
        runs("copy-async") ? findAlignmentGains(kernel, target.chip) : AlignmentGains();
    OrderAttr split = gainsBySplit()
                          ? OrderAttr::get(context, {}, {}, {}, target.chip.maxClusterBlocks)
                          : nullptr;
    if (gainsByShortTiles()) {
      if (split)
        shorten(add("short_split", gains.operands, split));
      shorten(add("short", gains.operands));
    }
    if (split)
      add("split", gains.operands, split);
    if (!gains.all.empty())
      add("aligned", gains.all);
    if (gains.operands.size() < gains.all.size())
      add("aligned_operands", gains.operands);
    if (gains.operands.size() == 2)
      for (auto [suffix, operand] :
           llvm::zip(std::array{"aligned_first", "aligned_second"}, gains.operands)) {
        ArgumentSet one;
        one.insert(operand);
        add(suffix, one);
      }
    // So the schedule that is printed for the kernel gives the same object, if it is pasted in.
    if (ScheduleAttr given = scheduleOf(kernel); last != kernel && !(given && given.getVariants()))
      attr::schedule.set(kernel, scheduleWith(kernel, {}, BoolAttr::get(context, true)));
  }

private:
  bool runs(StringRef pass) const {
    return target.hasPass(pass) && !llvm::is_contained(dialect.disabledPasses, pass);
  }

  /// A count of warps that the user gives is meant for the whole tile.
  bool gainsByShortTiles() {
    GridOp grid = gridOf(kernel);
    scf::ForOp sum = grid ? findSum(grid) : nullptr;
    return sum && !sum.getOps<MmaOp>().empty() && !kernel->hasAttr(attr::warps) &&
           llvm::is_contained(target.chip.copyEngines, Engine::Tensor) && runs("copy-async") &&
           ShortTiles::find(grid, shortRows);
  }

  static void shorten(func::FuncOp variant) {
    if (variant)
      ShortTiles::find(gridOf(variant), shortRows)->shorten();
  }

  bool gainsBySplit() {
    GridOp grid = gridOf(kernel);
    scf::ForOp sum = runs("split-sums") && grid ? findSum(grid) : nullptr;
    if (!sum || !mayStarve(grid, sum, target.chip))
      return false;
    Obstacle found = whyNotSplit(sum, target.chip);
    if (!found && !sliceOfBounds(sum))
      found = obstacle(RemarkId::UnknownTrips, "the launcher cannot know how long this loop is; "
                                               "bound it by sizes and scalar arguments");
    if (found)
      explainMiss(sum.getLoc(), "a launch with few tiles does not split this sum", *found);
    return !found;
  }

  /// Gives null for one that has failed to compile before.
  func::FuncOp add(StringRef suffix, const ArgumentSet &aligned, OrderAttr order = nullptr) {
    func::FuncOp variant = addVariant(kernel, suffix, last, symbols);
    if (!variant)
      return nullptr;
    promiseAlignment(variant, aligned);
    attr::schedule.set(variant, scheduleWith(kernel, order, {}));
    return last = variant;
  }

  func::FuncOp kernel, last;
  const Target &target;
  SymbolTable &symbols;
  const TileDialect &dialect;
};

struct AddVariantsPass : impl::AddVariantsBase<AddVariantsPass> {
  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    for (func::FuncOp kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!isThreadKernel(kernel) && !isSideVariant(kernel) && allowsVariants(kernel))
        VariantMaker(kernel, *target, symbols).addAll();
  }
};

} // namespace
} // namespace mlir::tile
