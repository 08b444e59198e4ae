// Offsets are folded in three steps.
//
//  1. A per-lane value that a loop moves on in uniform steps becomes its start plus a uniform
//  distance.
//  2. Each address is taken apart into terms, and regrouped. Offsets wrap, so that changes nothing.
//  3. Where the parts provably fit in 32 bits, and none is negative, the target gets them apart.

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"
#include "pipeline/lowering/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FOLDOFFSETS
#include "pipeline/lowering/Passes.h.inc"

namespace {

/// Takes addresses apart. The terms keep the offset's type, so no cast is looked through.
class AddressSums {
public:
  Affine of(simt::AddressOp op) {
    IntegerAnalysis &analysis = op->hasAttr(attr::near) ? exact : wrapping;
    Affine sum{int64_t(op.getImmediate())};
    sum.add(analysis.affine(op.getUniform()), 1);
    sum.add(analysis.affine(op.getLane()), 1);
    return sum;
  }

private:
  static bool isCast(Value x) { return isa<CastOpInterface>(x.getDefiningOp()); }
  /// No part of a near offset may exceed the whole.
  static bool mayWrapOrFall(Value x) {
    auto flags = x.getDefiningOp<arith::ArithIntegerOverflowFlagsInterface>();
    return !flags || !flags.hasNoUnsignedWrap() || isa<arith::SubIOp>(flags) || isCast(x);
  }

  IntegerAnalysis wrapping{isCast}, exact{mayWrapOrFall};
};

/// What a loop adds to `variable` on each trip, or null.
Value stepOf(BlockArgument variable, scf::ForOp loop) {
  if (variable == loop.getInductionVar())
    return loop.getStep();
  auto next = loop.getTiedLoopYieldedValue(variable)->get().getDefiningOp<arith::AddIOp>();
  return !next                       ? Value()
         : next.getLhs() == variable ? next.getRhs()
         : next.getRhs() == variable ? next.getLhs()
                                     : Value();
}

void separateSteps(func::FuncOp kernel) {
  llvm::SetVector<BlockArgument> variables;
  AddressSums sums;
  kernel.walk([&](simt::AddressOp op) {
    for (auto [term, factor] : sums.of(op).terms)
      if (isa<BlockArgument>(term) && isa<scf::ForOp>(term.getParentBlock()->getParentOp()))
        variables.insert(cast<BlockArgument>(term));
  });
  if (variables.empty())
    return;
  IntegerAnalysis integers;
  // By its number, since a loop that gets a further argument is a new op.
  llvm::MapVector<Operation *, SmallVector<std::pair<unsigned, Value>>> steps;
  for (BlockArgument variable : variables) {
    auto loop = cast<scf::ForOp>(variable.getOwner()->getParentOp());
    if (Value step = stepOf(variable, loop); step && !integers.isUniform(variable) &&
                                             integers.isUniform(step) &&
                                             loop.isDefinedOutsideOfLoop(step))
      steps[loop].emplace_back(variable.getArgNumber(), step);
  }
  // Inner loops come first, while the steps that outer ones define are still there.
  kernel.walk([&](scf::ForOp loop) {
    for (auto [number, step] : steps.lookup(loop)) {
      ArithBuilder b(loop);
      IRRewriter rewriter(b);
      auto advance = [&](OpBuilder &at, Location loc, ArrayRef<BlockArgument> distance) {
        return SmallVector{ArithBuilder(loc, at).add(distance[0], step)};
      };
      loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
          rewriter, b.constant(step.getType(), 0), false, advance));
      b.setInsertionPointToStart(loop.getBody());
      Value start = number ? loop.getInitArgs()[number - 1] : loop.getLowerBound();
      loop.getBody()->getArgument(number).replaceAllUsesWith(
          b.add(start, loop.getRegionIterArgs().back()));
    }
  });
}

unsigned nestingOf(Value value) {
  unsigned depth = 0;
  for (Region *region = value.getParentRegion(); region; region = region->getParentRegion())
    ++depth;
  return depth;
}

class Folder {
public:
  explicit Folder(const Target &target) : target(target) {}

  /// Gives whether the address is near.
  bool regroup(simt::AddressOp op) {
    Affine sum = sums.of(op);
    // Outer terms come first, so that their partial sum can leave the loops.
    auto terms = sum.terms.takeVector();
    llvm::stable_sort(terms,
                      [](auto x, auto y) { return nestingOf(x.first) < nestingOf(y.first); });
    ArithBuilder b(op);
    Value uniform = b.constant(op.getLane().getType(), 0), lane = uniform;
    // What moves with one loop is summed apart, so that all of a tile's rows share that sum.
    Value moving = uniform;
    for (unsigned nesting = 0; auto [term, factor] : terms) {
      if (std::exchange(nesting, nestingOf(term)) != nestingOf(term))
        uniform = b.add(uniform, std::exchange(moving, b.constant(lane.getType(), 0)));
      Value &part = integers.isUniform(term) ? moving : lane;
      part = b.add(part, b.mul(term, factor));
    }
    uniform = b.add(uniform, moving);

    const Chip &chip = target.chip;
    bool isGlobal = simt::isGlobal(op.getBase());
    bool isNear = isGlobal && chip.nearImmediates && integers.isUniform(op.getBase()) &&
                  llvm::any_of(op->getUsers(), hasNearForm) &&
                  (op->hasAttr(attr::near) || integers.range(lane).umax().ult(nearBytes));
    // What the field cannot hold goes to the uniform part, in steps that neighbours will share.
    ImmediateRange range = isNear     ? *chip.nearImmediates
                           : isGlobal ? chip.globalImmediates
                                      : chip.sharedImmediates;
    int64_t constant = isGlobal ? sum.constant : int32_t(sum.constant);
    bool fits = range.min <= constant && constant <= range.max;
    int64_t immediate = fits ? constant : llvm::mod(constant, range.max + 1);
    op.getUniformMutable().set(b.add(uniform, uint64_t(constant) - uint64_t(immediate)));
    op.getLaneMutable().set(lane);
    op.setImmediate(immediate);
    return isNear;
  }

  void handOver(simt::AddressOp op) const {
    ArithBuilder b(op);
    NearAddress address{op.getBase(), b.i32(0), b.convert(op.getLane(), b.getI32Type()),
                        op.getImmediate(), op->hasAttr(attr::near)};
    if (address.startsAtTile) {
      // Where all lanes are masked off the uniform part may be of any size, and must not wrap them.
      Value cut = b.createOrFold<arith::MinUIOp>(op.getUniform(), b.index(nearBytes));
      address.uniform = b.convert(
          llvm::any_of(op->getUsers(), simt::maskOf) ? cut : op.getUniform(), b.getI32Type());
    } else {
      address.base = simt::AddressOp::create(b, op.getBase(), op.getUniform(), b.index(0), 0);
    }
    for (Operation *user : llvm::make_early_inc_range(op->getUsers()))
      if (hasNearForm(user))
        target.accessNear(user, address);
  }

private:
  static bool hasNearForm(Operation *op) {
    return isa<simt::LoadOp, simt::StoreOp, simt::CopyOp>(op);
  }

  AddressSums sums;
  IntegerAnalysis integers;
  const Target &target;
};

struct FoldOffsetsPass : impl::FoldOffsetsBase<FoldOffsetsPass> {
  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    separateSteps(getOperation());
    Folder folder(*target);
    SmallVector<simt::AddressOp> near;
    getOperation().walk([&](simt::AddressOp op) {
      if (folder.regroup(op))
        near.push_back(op);
    });
    for (simt::AddressOp op : near)
      folder.handOver(op);
  }
};

} // namespace
} // namespace mlir::tile
