// Without a copy engine, a tile waits in registers while the one before it is multiplied. Deep
// tiles then leave too few for the sums, and an SM holds one block, which idles at every barrier.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Integers.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/Sums.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/schedule/Passes.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

#define GEN_PASS_DEF_HALVESTEPS
#include "pipeline/schedule/Passes.h.inc"

namespace {
/// An operand that is read whole, one run of k after another.
struct MovingRead {
  Operand operand;
  LoadOp load;
  unsigned depthDim; ///< Of the tile that is read.
};
} // namespace

/// Its terms are of `index`, unless it has an unknown part.
static Affine affineIn(scf::ForOp loop, Value index) {
  IntegerAnalysis integers([&](Value x) { return loop.isDefinedOutsideOfLoop(x); });
  Affine form = integers.affine(index);
  if (!integers.narrowValues().empty() ||
      llvm::any_of(form.terms.keys(), [](Value x) { return !x.getType().isIndex(); }))
    form.unknown = 0;
  return form;
}

static std::optional<MovingRead> matchRead(const Operand &operand, scf::ForOp loop) {
  auto load = operand.stored.getDefiningOp<LoadOp>();
  bool isPlain = operand.value == operand.stored ||
                 operand.value.getDefiningOp()->getOperand(0) == operand.stored;
  if (!load || !isPlain || load->getParentOp() != loop || !load->hasOneUse() ||
      !operand.value.hasOneUse() || load.getMask() || load.getOffsets() ||
      shapeOf(load).rank() != 2 || shapeOf(load).elements() != shapeOf(operand.value).elements() ||
      !loop.isDefinedOutsideOfLoop(load.getMemref()) ||
      !matchPattern(load.getOther(), m_PosZeroFloat()))
    return std::nullopt;
  unsigned depthDim = !operand.runsDownColumns();
  int64_t depth = shapeOf(load).size(depthDim), step = *getConstantIntValue(loop.getStep());
  for (auto [dim, index] : llvm::enumerate(load.getIndices())) {
    Affine form = affineIn(loop, index);
    int64_t pace = form.terms.lookup(loop.getInductionVar()) * step;
    form.terms.erase(loop.getInductionVar());
    if (pace != (load.getDims()[depthDim] == int64_t(dim) ? depth : 0) || form.unknown ||
        !llvm::all_of(form.terms.keys(), [&](Value x) { return loop.isDefinedOutsideOfLoop(x); }))
      return std::nullopt;
  }
  return load.getDims()[depthDim] < 0 ? std::nullopt
                                      : std::optional(MovingRead{operand, load, depthDim});
}

/// Those of a loop that does nothing but multiply them. Otherwise none.
static SmallVector<MovingRead> readsOf(scf::ForOp loop) {
  SmallVector<MovingRead> reads;
  for (Operation &op : loop.getBody()->without_terminator()) {
    auto product = dyn_cast<MmaOp>(op);
    if (!product && !isa<LoadOp, vector::TransposeOp, arith::ConstantOp>(op) &&
        (!isPure(&op) || llvm::any_of(op.getResults(), isTile)))
      return {};
    if (!product)
      continue;
    for (Side side : {Side::Left, Side::Right}) {
      std::optional<MovingRead> read = matchRead(Operand(product, side), loop);
      if (!read || !product.getScales().empty() || product.getInstruction())
        return {};
      reads.push_back(*read);
    }
  }
  return llvm::range_size(loop.getOps<LoadOp>()) == reads.size() ? reads
                                                                 : SmallVector<MovingRead>();
}

static void halve(scf::ForOp loop, ArrayRef<MovingRead> reads) {
  countTrips(loop);
  ArithBuilder b(loop);
  loop.setUpperBound(b.mul(loop.getUpperBound(), 2));
  for (auto [operand, load, depthDim] : reads) {
    int64_t half = shapeOf(load).size(depthDim) / 2;
    auto resize = [&](Value tile, unsigned dim) {
      tile.setType(VectorType::Builder(tileTypeOf(tile)).setDim(dim, half));
    };
    resize(load, depthDim), resize(operand.value, operand.side == Side::Left);
    b.setInsertionPoint(load);
    load.getOtherMutable().assign(b.constant(load.getType(), 0));
    OpOperand &index = load.getIndicesMutable()[load.getDims()[depthDim]];
    Affine form = affineIn(loop, index.get());
    form.terms[loop.getInductionVar()] = half;
    Value sum = b.index(form.constant);
    for (auto [term, factor] : form.terms)
      sum = b.add(sum, b.mul(term, factor));
    index.set(sum);
  }
  eraseDeadOps(loop);
}

namespace {
struct HalveStepsPass : impl::HalveStepsBase<HalveStepsPass> {
  void runOnTileKernel() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    GridOp grid = gridOf(getOperation());
    scf::ForOp loop = grid ? findSum(grid) : nullptr;
    if (!loop || getInteger(loop, attr::stages) || !getConstantIntValue(loop.getStep()))
      return;
    for (SmallVector reads = readsOf(loop); areTooDeep(reads, target->chip);
         reads = readsOf(loop)) {
      halve(loop, reads);
      explain(loop) << "loop: it makes twice the trips, with tiles half as deep";
    }
  }

  /// Whether a block could not hold them, and their halves would still be read in whole sectors.
  /// Matrix units need two of each, to be kept busy.
  static bool areTooDeep(ArrayRef<MovingRead> reads, const Chip &chip) {
    int64_t bytes = 0;
    for (auto [operand, load, depthDim] : reads) {
      if (shapeOf(load).size(depthDim) * storageBytes(load.getType()) % (4 * chip.sectorBytes))
        return false;
      bytes += shapeOf(load).elements() * storageBytes(load.getType());
    }
    return (chip.matrixInstructions.empty() ? 1 : 2) * bytes > chip.sharedBytes;
  }
};
} // namespace

} // namespace mlir::tile
