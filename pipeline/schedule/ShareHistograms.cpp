#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Target.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

#define GEN_PASS_DEF_SHAREHISTOGRAMS
#include "pipeline/schedule/Passes.h.inc"

/// Whether only its offsets move `op` about, and it gives the same in any order and any grouping.
/// Not every target has atomics of 64 bits in shared memory.
static bool scattersIntegers(AtomicOp op) {
  using enum arith::AtomicRMWKind;
  return op.getOffsets() && op->use_empty() && !llvm::is_contained({assign, muli}, op.getKind()) &&
         op.getType().getElementType().isInteger(32) &&
         llvm::all_of(op.getDims(), [](int64_t dim) { return dim < 0; }) &&
         spaceOf(viewOf(op).getArgument()) == Space::Global;
}

/// How many elements the offsets can reach, from zero on: by their own range, or by their memref's
/// size.
static std::optional<int64_t> binsOf(AtomicOp op, int64_t most) {
  ConstantIntRanges range = IntegerAnalysis().range(op.getOffsets());
  if (range.smin().isNonNegative() && range.smax().slt(most))
    return range.smax().getSExtValue() + 1;
  ViewOp view = viewOf(op);
  MemRefType whole = view.getArgument().getType();
  // A bare pointer has no dimensions, and any size.
  if (whole.getRank() && whole.hasStaticShape() && whole.getLayout().isIdentity() &&
      isZero(view.getOffset()) && llvm::all_of(op.getIndices(), isZero) && whole.getNumElements() &&
      whole.getNumElements() <= most)
    return whole.getNumElements();
  return std::nullopt;
}

/// The outermost op in the grid around which the bins can stay in shared memory.
static Operation *scopeOf(AtomicOp op) {
  auto mayBeSeen = [&](AccessOpInterface other) {
    return WalkResult(
        failure(other != op && mayOverlap(viewOf(other).getArgument(), viewOf(op).getArgument())));
  };
  Operation *scope = op;
  for (Operation *outer = op->getParentOp(); isa<scf::ForOp, scf::IfOp>(outer);
       outer = outer->getParentOp()) {
    auto isInside = [&](Value x) { return outer->isAncestor(x.getParentBlock()->getParentOp()); };
    if (llvm::any_of(op.getIndices(), isInside) ||
        llvm::any_of(viewOf(op)->getOperands(), isInside) || outer->hasAttr(attr::lastStage) ||
        outer->walk(mayBeSeen).wasInterrupted())
      break;
    scope = outer;
  }
  return scope;
}

/// How many atomics `op` makes in one run of `scope`. A loop of unknown length counts as a long
/// one.
static double updatesIn(Operation *scope, AtomicOp op) {
  constexpr double unknownTrips = 16;
  auto updates = double(op.getType().getNumElements());
  for (Operation *inner = op; inner != scope; inner = inner->getParentOp())
    if (auto loop = dyn_cast<scf::ForOp>(inner->getParentOp())) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      updates *= trips ? trips->roundToDouble() : unknownTrips;
    }
  return updates;
}

static void shareBins(AtomicOp op, int64_t bins, Operation *scope) {
  Type element = op.getType().getElementType();
  ArithBuilder b(op.getLoc(), OpBuilder::atBlockBegin(&kernelOf(op).front()));
  auto type = MemRefType::get(bins, element, AffineMap(), b.getI64IntegerAttr(simt::sharedSpace));
  Value memory =
      MemoryOp::create(b, type, Space::Shared, "bins", maxAccessBytes, Value(), nullptr, nullptr);
  b.setInsertionPoint(scope);
  Value zero = b.index(0), own = ViewOp::create(b, type, memory, zero, b.index(bins), b.index(1));
  Value empty = identityOf(b, combiningKindOf(op.getKind()), VectorType::get(bins, element));
  StoreOp::create(b, empty, own, zero, ArrayRef<int64_t>{0}, ArrayRef{true}, Value(), Value());

  b.setInsertionPointAfter(scope);
  Value totals =
      LoadOp::create(b, empty, own, zero, ArrayRef<int64_t>{0}, ArrayRef{true}, Value(), Value());
  Value places = b.convert(b.iota(bins, 0), getElementTypeOrSelf(op.getOffsets()));
  AtomicOp::create(b, op.getKind(), totals, Value(), b.clone(*viewOf(op))->getResult(0),
                   op.getIndices(), ArrayRef<int64_t>{-1}, ArrayRef{true}, places,
                   b.ne(totals, empty));
  op.getMemrefMutable().set(own);
  op.getIndicesMutable().assign(zero);
  explain(op) << "atomic: its " << bins << " bins are combined in shared memory first";
}

/// Whether the kernel's other ops are sure to leave half of shared memory free.
static bool hasRoom(func::FuncOp kernel, const Chip &chip) {
  int64_t bytes = 0;
  kernel.walk([&](Operation *op) {
    if (isProduct(op))
      bytes += chip.sharedBytes;
    // These may pass a whole tile through it.
    else if (isa<TakeOp, SliceOp>(op) || (isa<AtomicOp>(op) && !op->use_empty()))
      bytes += paddedBytes(op->getOperand(0));
  });
  return bytes <= chip.sharedBytes / 2 && !managesSharedMemory(kernel);
}

/// Gives whether there was any to share.
static bool shareHistograms(func::FuncOp kernel, const Chip &chip) {
  SmallVector<AtomicOp> atomics;
  kernel.walk([&](AtomicOp op) {
    if (scattersIntegers(op))
      atomics.push_back(op);
  });
  if (atomics.empty() || !hasRoom(kernel, chip))
    return false;
  // With this share of shared memory, as many blocks fit on an SM as its threads allow.
  const int64_t mostBins = chip.sharedBytes / 8 / int64_t{sizeof(int32_t)};
  int64_t taken = 0;
  for (AtomicOp op : atomics) {
    std::optional<int64_t> bins = binsOf(op, mostBins - taken);
    Operation *scope = bins ? scopeOf(op) : nullptr;
    if (scope && updatesIn(scope, op) >= 2 * double(*bins)) {
      shareBins(op, *bins, scope);
      taken += *bins;
    }
  }
  return taken > 0;
}

namespace {
struct ShareHistogramsPass : impl::ShareHistogramsBase<ShareHistogramsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    bool isMade = target && allowsRewrite(kernel, Rewrite::SharedBins, /*addsAccesses=*/true) &&
                  shareHistograms(kernel, target->chip);
    if (!target || failed(settleRewrite(kernel, Rewrite::SharedBins, isMade)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
