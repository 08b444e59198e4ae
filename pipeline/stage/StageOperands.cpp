#include "pipeline/Builder.h"
#include "pipeline/Passes.h"
#include "pipeline/Target.h"
#include "pipeline/dialect/Annotations.h"
#include "pipeline/layout/SharedLayout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_STAGEOPERANDS
#include "pipeline/Passes.h.inc"

namespace {
/// How much of k one trip of a multiply-add loop covers: one 16-byte read of f32.
constexpr int64_t multiplyAddStep = 4;

/// A product's operand as it was before any transpose, which is how it is best stored.
struct Operand {
  explicit Operand(Value value) : stored(value) {
    llvm::append_range(order, llvm::seq<int64_t>(shapeOf(value).rank()));
    if (auto transpose = value.getDefiningOp<vector::TransposeOp>()) {
      stored = transpose.getVector();
      order.assign(transpose.getPermutation().begin(), transpose.getPermutation().end());
    }
  }
  bool isTransposed() const { return !isIdentityPermutation(order); }
  bool isLoaded() const { return stored.getDefiningOp<LoadOp>(); }

  Value stored;
  SmallVector<int64_t> order; ///< The permutation that makes the operand of `stored`.
};

class Stager {
public:
  Stager(const Chip &chip, BlockShape block) : chip(chip), block(block) {}

  void stage(MmaOp op) {
    const MatrixInstruction &instruction = choose(op);
    ArithBuilder b(op);
    Value result = instruction.issuer == Issuer::Warpgroup ? stageAsync(b, op, instruction)
                   : instruction.issuer == Issuer::Warp    ? stageFragments(b, op, instruction)
                                                           : stageMultiplyAdds(b, op);
    replace(op, result);
  }

  void stage(TakeOp op) {
    ArithBuilder b(op);
    replace(op, GatherSharedOp::create(b, op.getType(), bufferOf(op.getSource()), op.getPlaces()));
  }

private:
  /// Also erases the transposes that staging has looked through.
  void replace(Operation *op, Value result) {
    llvm::SetVector<Value> operands(op->operand_begin(), op->operand_end());
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
    for (Value operand : operands)
      if (operand.use_empty() && operand.getDefiningOp<vector::TransposeOp>())
        operand.getDefiningOp()->erase();
  }

  /// A buffer that is filled as soon as `tile` exists.
  Value bufferOf(Value tile) {
    Value &buffer = buffers[tile];
    if (buffer)
      return buffer;
    ArithBuilder b(tile.getLoc(), OpBuilder(tile.getContext()));
    b.setInsertionPointAfterValue(tile);
    buffer = AllocOp::create(
        b, BufferType::get(b.getContext(), cast<VectorType>(tile.getType()), 1, {}));
    StoreSharedOp::create(b, tile, buffer);
    return buffer;
  }

  const MatrixInstruction &choose(MmaOp op) const {
    auto found =
        llvm::find_if(chip.matrixInstructions, [&](const auto &one) { return fits(one, op); });
    return found == chip.matrixInstructions.end() ? multiplyAdd() : *found;
  }

  bool fits(const MatrixInstruction &instruction, MmaOp op) const {
    if (!instruction.takes(op.getA().getType(), op.getB().getType(), op.getType(),
                           op.getA().getType().getShape().back()) ||
        !accumulatorLayout(instruction, shapeOf(op), block, /*byRows=*/false))
      return false;
    if (instruction.issuer != Issuer::Warpgroup)
      return true;
    // It reads swizzled panels, and only 16-bit ones with k running down their columns.
    auto isReadable = [](const Operand &operand, bool kIsLast) {
      unsigned bytes = storageBytes(operand.stored.getType());
      return widestSwizzle(shapeOf(operand.stored), bytes) && (kIsLast || bytes == 2);
    };
    Operand a(op.getA()), b(op.getB());
    return op.getType().getRank() == 2 && isReadable(b, b.isTransposed()) &&
           (!a.isLoaded() || isReadable(a, !a.isTransposed()));
  }

  Value stageAsync(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction) {
    Operand left(op.getA()), right(op.getB());
    SmallVector<Value> read{bufferOf(right.stored)};
    if (left.isLoaded())
      read.push_back(bufferOf(left.stored));
    Value started = MmaAsyncOp::create(
        b, op.getType(), left.isLoaded() ? read[1] : op.getA(), read[0], op.getAcc(),
        instruction.name, left.isLoaded() && left.isTransposed(), right.isTransposed());
    return MmaWaitOp::create(b, op.getType(), started, 0, read).getResult(0);
  }

  /// A computed operand stays in registers, where it may have the right layout already.
  Value stageFragments(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction) {
    auto fragments = [&](Value value) {
      Operand operand(value);
      if (!operand.isLoaded())
        return value;
      Value buffer = bufferOf(operand.stored);
      ArithBuilder at(op);
      if (operand.stored.getParentBlock() != op->getBlock()) // Read once, outside the loop.
        at.setInsertionPointAfter(buffer.getDefiningOp()->getNextNode());
      Value tile = LoadSharedOp::create(at, operand.stored.getType(), buffer, ValueRange());
      return at.transpose(tile, operand.order);
    };
    Value lhs = fragments(op.getA()), rhs = fragments(op.getB());
    return MmaOp::create(b, op.getType(), lhs, rhs, op.getAcc(), b.getStringAttr(instruction.name));
  }

  /// A loop over k, so that a thread holds only a few of its operands at a time.
  Value stageMultiplyAdds(ArithBuilder &b, MmaOp op) {
    unsigned rank = op.getType().getRank();
    int64_t depth = op.getA().getType().getShape().back(), step = std::gcd(depth, multiplyAddStep);
    auto loop = scf::ForOp::create(b, b.i32(0), b.i32(depth), b.i32(step), ValueRange(op.getAcc()));
    b.setInsertionPointToStart(loop.getBody());
    auto part = [&](Value value, unsigned kDim) {
      Operand operand(value);
      SmallVector<int64_t> sizes(shapeOf(operand.stored).getSizes());
      SmallVector<Value> indices(rank, b.i32(0));
      sizes[operand.order[kDim]] = step;
      indices[operand.order[kDim]] = loop.getInductionVar();
      Value tile = LoadSharedOp::create(b, VectorType::get(sizes, getElementTypeOrSelf(value)),
                                        bufferOf(operand.stored), indices);
      return b.convert(b.transpose(tile, operand.order), op.getType().getElementType());
    };
    Value lhs = part(op.getA(), rank - 1), rhs = part(op.getB(), rank - 2);
    Value sum = MmaOp::create(b, op.getType(), lhs, rhs, loop.getRegionIterArg(0),
                              b.getStringAttr(multiplyAdd().name));
    scf::YieldOp::create(b, sum);
    return loop.getResult(0);
  }

  const Chip &chip;
  BlockShape block;
  DenseMap<Value, Value> buffers;
};

struct StageOperandsPass : impl::StageOperandsBase<StageOperandsPass> {
  void runOnOperation() override {
    FailureOr<BlockShape> block = blockOf(getOperation());
    if (failed(block))
      return signalPassFailure();
    Stager stager(targetOf(getOperation())->chip, *block);
    getOperation().walk([&](Operation *op) {
      if (auto product = dyn_cast<MmaOp>(op); product && !product.getInstruction())
        stager.stage(product);
      else if (auto take = dyn_cast<TakeOp>(op))
        stager.stage(take);
    });
  }
};
} // namespace
} // namespace mlir::tile
