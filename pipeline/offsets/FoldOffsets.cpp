// Offsets wrap, so sums can be regrouped freely: the address is the same modulo its width.
#include "pipeline/Builder.h"
#include "pipeline/Passes.h"
#include "pipeline/Target.h"
#include "pipeline/analysis/Uniformity.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FOLDOFFSETS
#include "pipeline/Passes.h.inc"

namespace {
/// constant + the sum of each term times its factor.
struct Sum {
  void add(Value value, uint64_t factor, unsigned depth = 0) {
    using namespace arith;
    if (std::optional<int64_t> known = getConstantIntValue(value)) {
      constant += *known * factor;
      return;
    }
    Operation *op = depth < maxDepth ? value.getDefiningOp() : nullptr;
    std::optional<int64_t> scale =
        isa_and_present<MulIOp, ShLIOp>(op) ? getConstantIntValue(op->getOperand(1)) : std::nullopt;
    if (isa_and_present<AddIOp, SubIOp>(op)) {
      add(op->getOperand(0), factor, depth + 1);
      add(op->getOperand(1), isa<AddIOp>(op) ? factor : -factor, depth + 1);
    } else if (scale && (isa<MulIOp>(op) || uint64_t(*scale) < 64)) {
      add(op->getOperand(0), isa<MulIOp>(op) ? factor * *scale : factor << *scale, depth + 1);
    } else {
      terms[value] += factor;
    }
  }

  /// Bounds the work on a sum that uses its own parts many times.
  static constexpr unsigned maxDepth = 16;
  llvm::SmallMapVector<Value, uint64_t, 8> terms;
  uint64_t constant = 0;
};
} // namespace

static unsigned nestingOf(Value value) {
  unsigned depth = 0;
  for (Region *region = value.getParentRegion(); region; region = region->getParentRegion())
    ++depth;
  return depth;
}

static void fold(simt::AddressOp op, const Uniformity &uniformity, const Chip &chip) {
  Sum sum;
  sum.constant = op.getImmediate();
  sum.add(op.getUniform(), 1);
  sum.add(op.getLane(), 1);

  // Outer terms come first, so that their partial sum can leave the loops.
  auto terms = sum.terms.takeVector();
  llvm::stable_sort(terms, [](auto x, auto y) { return nestingOf(x.first) < nestingOf(y.first); });
  ArithBuilder b(op);
  Value uniform = b.constant(op.getLane().getType(), 0), lane = uniform;
  for (auto [term, factor] : terms) {
    Value &part = uniformity.isUniform(term) ? uniform : lane;
    part = b.add(part, b.mul(term, factor));
  }

  // What the field cannot hold goes to the uniform part, in steps that neighbours will share.
  bool shared = simt::isShared(op.getBase());
  ImmediateRange range = shared ? chip.sharedImmediates : chip.globalImmediates;
  int64_t constant = shared ? int32_t(sum.constant) : int64_t(sum.constant);
  bool fits = range.min <= constant && constant <= range.max;
  int64_t immediate = fits ? constant : llvm::mod(constant, range.max + 1);
  op.getUniformMutable().set(b.add(uniform, uint64_t(constant) - uint64_t(immediate)));
  op.getLaneMutable().set(lane);
  op.setImmediate(immediate);
}

namespace {
struct FoldOffsetsPass : impl::FoldOffsetsBase<FoldOffsetsPass> {
  void runOnOperation() override {
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    Uniformity uniformity(getOperation());
    getOperation().walk([&](simt::AddressOp op) { fold(op, uniformity, target->chip); });
  }
};
} // namespace
} // namespace mlir::tile
