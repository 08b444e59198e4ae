// Ids, reductions and the forms of shuffle come down to thread_id, block_id, barrier and one
// shuffle of i32.

#include "pipeline/analysis/Combining.h"
#include "pipeline/frontend/Passes.h"
#include "pipeline/frontend/threads/Collectives.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCOLLECTIVES
#include "pipeline/frontend/Passes.h.inc"

ThreadPlace::ThreadPlace(func::FuncOp kernel, const Chip &chip) {
  ArithBuilder b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front()));
  std::array<unsigned, 3> block = launchedBlockOf(kernel);
  number = b.index(0), threads = b.index(1);
  for (auto [axis, known] : llvm::enumerate(block)) {
    IntegerAttr most = b.getIndexAttr(known ? known : chip.maxThreads);
    ids[axis] = known == 1 ? b.index(0) : gpu::ThreadIdOp::create(b, gpu::Dimension(axis), most);
    extents[axis] = known ? b.index(known) : gpu::BlockDimOp::create(b, gpu::Dimension(axis), most);
    number = b.add(number, b.mul(ids[axis], threads));
    threads = b.mul(threads, extents[axis]);
  }
  lane = b.remUnsigned(number, chip.warpSize);
  warp = b.divUnsigned(number, chip.warpSize);
  warps = b.divUnsigned(b.add(threads, chip.warpSize - 1), chip.warpSize);
  mostThreads = block[0] ? threadsOf(kernel) : chip.maxThreads;
  warpsAreWhole = block[0] && mostThreads % chip.warpSize == 0;
  if (!block[0])
    RequireOp::create(b, b.ltUnsigned(b.sub(threads, 1), mostThreads),
                      "a block must have from 1 to " + std::to_string(mostThreads) + " threads");
}

Value sharedScratch(func::FuncOp kernel, Location loc, int64_t count, Type element) {
  auto b = OpBuilder::atBlockBegin(&kernel.front());
  auto type = MemRefType::get(count, element, AffineMap(), b.getI64IntegerAttr(simt::sharedSpace));
  return MemoryOp::create(b, loc, type, Space::Shared, "scratch", maxAccessBytes, Value(), nullptr,
                          nullptr);
}

namespace {

using Combiner = function_ref<Value(Value, Value)>;
using enum gpu::ShuffleMode;

class Expander {
public:
  Expander(func::FuncOp kernel, const ThreadPlace &place, const Chip &chip)
      : kernel(kernel), place(place), chip(chip), b(kernel) {}

  void expand(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    using Results = SmallVector<Value>;
    Results results =
        llvm::TypeSwitch<Operation *, Results>(op)
            .Case(
                [&](gpu::ThreadIdOp id) { return Results{place.ids[unsigned(id.getDimension())]}; })
            .Case([&](gpu::BlockDimOp id) {
              return Results{place.extents[unsigned(id.getDimension())]};
            })
            .Case([&](gpu::LaneIdOp) { return Results{place.lane}; })
            .Case([&](gpu::SubgroupIdOp) { return Results{place.warp}; })
            .Case([&](gpu::NumSubgroupsOp) { return Results{place.warps}; })
            .Case([&](gpu::SubgroupSizeOp) { return Results{b.index(chip.warpSize)}; })
            .Case<gpu::GlobalIdOp, gpu::ShuffleOp, gpu::RotateOp, gpu::SubgroupBroadcastOp,
                  gpu::SubgroupReduceOp, gpu::AllReduceOp>([&](auto op) { return build(op); })
            .Default(Results());
    if (results.empty())
      return;
    op->replaceAllUsesWith(results);
    op->erase();
  }

private:
  /// Of a scalar or a vector of any type. Gives the value, and whether the lane that it is from
  /// exists.
  SmallVector<Value> shuffle(Value value, Value offset, Value width, gpu::ShuffleMode mode) {
    SmallVector<Value> elements{value};
    if (isTile(value))
      elements = vector::ToElementsOp::create(b, value).getResults();
    Value valid;
    for (Value &element : elements)
      element = byWords(b, element, [&](Value word) {
        auto moved =
            gpu::ShuffleOp::create(b, word, b.convert(offset, b.getI32Type()), width, mode);
        valid = moved.getValid();
        return moved.getShuffleResult();
      });
    return {isTile(value) ? vector::FromElementsOp::create(b, value.getType(), elements)
                          : elements[0],
            valid};
  }

  Value shuffle(Value value, Value offset, gpu::ShuffleMode mode) {
    return shuffle(value, offset, b.i32(chip.warpSize), mode)[0];
  }

  /// Over the lanes that differ only in the bits `among`. In a warp that lacks some lanes, only the
  /// first of each such group gets the whole result.
  Value butterfly(Value value, unsigned among, Combiner combiner) {
    for (Bits bit : splitBits(among)) {
      Value both = combiner(value, shuffle(value, b.i32(bit), XOR));
      value = place.warpsAreWhole
                  ? both
                  : b.select(b.lt(b.bitXor(place.number, bit), place.threads), both, value);
    }
    return value;
  }

  SmallVector<Value> build(gpu::GlobalIdOp op) {
    auto axis = unsigned(op.getDimension());
    return {
        b.add(b.mul(gpu::BlockIdOp::create(b, op.getDimension()).getResult(), place.extents[axis]),
              place.ids[axis])};
  }

  SmallVector<Value> build(gpu::ShuffleOp op) {
    SmallVector<Value> moved = shuffle(op.getValue(), op.getOffset(), op.getWidth(), op.getMode());
    // A lane beyond the width takes no part, whichever lane it names.
    if (getConstantIntValue(op.getWidth()) != chip.warpSize)
      moved[1] = b.both(moved[1], b.lt(b.convert(place.lane, b.getI32Type()), op.getWidth()));
    return moved;
  }

  SmallVector<Value> build(gpu::RotateOp op) {
    Value source = b.remUnsigned(b.add(place.lane, op.getOffset()), op.getWidth());
    return {shuffle(op.getValue(), source, b.i32(op.getWidth()), IDX)[0],
            b.lt(place.lane, op.getWidth())};
  }

  SmallVector<Value> build(gpu::SubgroupBroadcastOp op) {
    if (!op.getLane() && !isReachedByAll(op))
      return {};
    return {shuffle(op.getSrc(), op.getLane() ? Value(op.getLane()) : b.i32(0), IDX)};
  }

  SmallVector<Value> build(gpu::SubgroupReduceOp op) {
    unsigned among = (op.getClusterSize().value_or(chip.warpSize) - 1) * op.getClusterStride();
    Value total = butterfly(op.getValue(), among, [&](Value x, Value y) {
      return combine(b, gpu::convertReductionKind(op.getOp()), x, y);
    });
    return {place.warpsAreWhole ? total
                                : shuffle(total, b.bitAnd(place.lane, ~int64_t{among}), IDX)};
  }

  SmallVector<Value> build(gpu::AllReduceOp op) {
    if (!op.getOp() && !op.getBody().hasOneBlock())
      return {};
    auto combiner = [&](Value x, Value y) {
      if (op.getOp())
        return combine(b, gpu::convertReductionKind(*op.getOp()), x, y);
      IRMapping values;
      values.map(op.getBody().getArguments(), ValueRange{x, y});
      for (Operation &one : op.getBody().front().without_terminator())
        b.clone(one, values);
      return values.lookupOrDefault(op.getBody().front().back().getOperand(0));
    };
    Value own = butterfly(op.getValue(), chip.warpSize - 1, combiner);
    Value partial = sharedScratch(kernel, op.getLoc(),
                                  llvm::divideCeil(place.mostThreads, chip.warpSize), op.getType());
    b.setInsertionPoint(scf::IfOp::create(b, b.eq(place.lane, 0)).thenYield());
    memref::StoreOp::create(b, own, partial, place.warp);
    b.setInsertionPoint(op);
    gpu::BarrierOp::create(b);
    Value first = memref::LoadOp::create(b, partial, b.index(0)), one = b.index(1);
    auto rest = scf::ForOp::create(b, one, place.warps, one, ValueRange(first));
    b.setInsertionPointToStart(rest.getBody());
    scf::YieldOp::create(b, combiner(rest.getRegionIterArg(0),
                                     memref::LoadOp::create(b, partial, rest.getInductionVar())));
    b.setInsertionPoint(op);
    gpu::BarrierOp::create(b); // A loop may come back to write again.
    return {rest.getResult(0)};
  }

  func::FuncOp kernel;
  const ThreadPlace &place;
  const Chip &chip;
  ArithBuilder b;
};

/// The integer that `value` always is, on a chip whose subgroups have `warpSize` lanes.
std::optional<int64_t> knownValueOf(Value value, unsigned warpSize) {
  // A copy of the arithmetic that leads to it is folded.
  Operation *op = value.getDefiningOp();
  if (!op || matchPattern(value, m_Constant()))
    return getConstantIntValue(value);
  BackwardSliceOptions options([](Operation *one) {
    return isa<gpu::SubgroupSizeOp>(one) || isa_and_present<arith::ArithDialect>(one->getDialect());
  });
  options.inclusive = options.omitBlockArguments = true;
  llvm::SetVector<Operation *> slice;
  (void)getBackwardSlice(op, &slice, options);
  Block scratch;
  ArithBuilder b(op->getLoc(), OpBuilder(op->getContext()));
  b.setInsertionPointToEnd(&scratch);
  IRMapping values;
  for (Operation *one : slice) {
    SmallVector<Value> results;
    if (isa<gpu::SubgroupSizeOp>(one))
      values.map(one->getResult(0), b.index(warpSize));
    else if (succeeded(b.tryFold(b.clone(*one, values), results)))
      values.map(one->getResults(), results);
  }
  return getConstantIntValue(values.lookupOrDefault(value));
}

/// Whether a branch keeps the chip from `op`, as in a source with code for each size of subgroup.
bool isSkipped(Operation *op, const Chip &chip) {
  for (; !isa<func::FuncOp>(op); op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp())) {
      std::optional<int64_t> condition = knownValueOf(branch.getCondition(), chip.warpSize);
      if (condition && (*condition != 0) != (op->getBlock() == branch.thenBlock()))
        return true;
    }
  return false;
}

/// Refuses an exchange among more lanes than a subgroup has.
LogicalResult checkLanes(Operation *op, const Chip &chip) {
  auto known = [&](Value x) { return x ? knownValueOf(x, chip.warpSize) : std::nullopt; };
  std::optional<int64_t> lanes =
      llvm::TypeSwitch<Operation *, std::optional<int64_t>>(op)
          .Case([&](gpu::ShuffleOp op) { return known(op.getWidth()); })
          .Case([](gpu::RotateOp op) { return op.getWidth(); })
          .Case([&](gpu::SubgroupBroadcastOp op) { return known(op.getLane()).value_or(0) + 1; })
          .Case([](gpu::SubgroupReduceOp op) {
            return int64_t{op.getClusterSize().value_or(1) - 1} * op.getClusterStride() + 1;
          })
          .Default(std::nullopt);
  if (!lanes || (*lanes >= 1 && *lanes <= chip.warpSize) || isSkipped(op, chip))
    return success();
  return op->emitError() << "this " << op->getName() << " spans " << *lanes
                         << " lanes, and a subgroup on " << chip.name << " has " << chip.warpSize
                         << "; to reach other subgroups, use workgroup memory";
}

/// After this pass, the author's can no longer be told from tilec's own.
void recordForeignOps(func::FuncOp kernel, const Chip &chip) {
  SmallVector<Attribute> places;
  kernel.walk([&](Operation *op) {
    if (llvm::is_contained(chip.dialects, op->getName().getDialectNamespace()))
      places.push_back(op->getLoc());
  });
  if (!places.empty())
    kernel->setAttr(attr::foreignOps, ArrayAttr::get(kernel.getContext(), places));
}

struct ExpandCollectivesPass : impl::ExpandCollectivesBase<ExpandCollectivesPass> {
  void runOnThreadKernel() override {
    func::FuncOp kernel = getOperation();
    const Target *target = targetOf(kernel);
    if (!target)
      return signalPassFailure();
    target = &target->forThreadKernels();
    if (kernel.walk([&](Operation *op) { return WalkResult(checkLanes(op, target->chip)); })
            .wasInterrupted())
      return signalPassFailure();
    recordForeignOps(kernel, target->chip);
    gatherForReductions(kernel);
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) { ops.push_back(op); });
    ThreadPlace place(kernel, target->chip);
    Expander expander(kernel, place, target->chip);
    for (Operation *op : ops)
      expander.expand(op);
    if (failed(expandMatrices(kernel, place, *target)) ||
        (!target->chip.hasShuffle && failed(shuffleInMemory(kernel, place, target->chip))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::tile
