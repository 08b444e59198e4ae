#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/PartialSums.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/ScopedPrinter.h"

#include <numeric>

namespace mlir::tile {

#define GEN_PASS_DEF_STAGEOPERANDS
#include "pipeline/transforms/Passes.h.inc"

namespace {

/// How much of k one trip of a multiply-add loop covers: one 16-byte read of f32.
constexpr int64_t multiplyAddStep = 4;

/// Turns the reads of a part that may not be aligned into gathers.
LogicalResult gatherIfUnaligned(PartOp part) {
  VectorType tile = part.getType().getTile();
  TileShape shape = tile.getShape(), whole = part.getSource().getType().getTile().getShape();
  auto isAligned = [&](unsigned dim) {
    return knownZeroBits(part.getStart()[dim]) >= shape.bits(dim);
  };
  if (llvm::all_of(llvm::seq(shape.rank()), isAligned))
    return success();
  for (Operation *user : llvm::make_early_inc_range(part->getUsers())) {
    if (!isa<LoadSharedOp>(user))
      return (user->emitError("this needs a part whose start is visibly a multiple of its size; "
                              "compute each coordinate as a product with that size, or only read "
                              "the part with tile.load_shared")
                  .attachNote(part.getLoc())
              << "this one's is not");
    ArithBuilder b(user);
    Value places = b.constant(tile.clone(b.getI32Type()), 0);
    for (auto [dim, first] : llvm::enumerate(part.getStart())) {
      Value coordinate =
          b.add(b.iota(shape.getSizes(), int64_t(dim)), b.broadcast(first, shape.getSizes()));
      places = b.add(places, b.shiftLeft(coordinate, whole.shift(dim)));
    }
    user->replaceAllUsesWith(GatherSharedOp::create(b, tile, part.getSource(), places));
    user->erase();
  }
  return success();
}

/// Threads apply scales in f32.
void widenScales(MmaOp op, const MatrixInstruction &instruction) {
  ArithBuilder b(op);
  if (!op.isScaledBy(instruction))
    for (OpOperand &scales : op.getScalesMutable())
      scales.set(b.convert(scales.get(), b.getF32Type()));
}

/// The floats in the low or the high half of each byte.
Value unpacked(ArithBuilder &b, Value bytes, unsigned half) {
  Value bits = b.convert(b.shiftRightUnsigned(bytes, 4 * half), b.getI4Type());
  return b.bitcast(bits, b.getType<Float4E2M1FNType>());
}

class Stager {
public:
  explicit Stager(const Chip &chip) : chip(chip) {}

  /// Has a partial sum's scales ready before it starts, so that each panel can be used at once.
  void hoistScales(MmaOp op, const MatrixInstruction &instruction) {
    if (std::optional<PartialSum> partial = PartialSum::match(op, instruction)) {
      explain(op) << "product: each panel is scaled and added before the next one starts";
      byPanels.insert(op);
      for (Operation *scaling : partial->scaling)
        scaling->moveBefore(op);
    }
  }

  void stage(MmaOp op, const MatrixInstruction &instruction) {
    ArithBuilder b(op);
    replace(op, instruction.issuer == Issuer::Warpgroup
                    ? stageAsync(b, op, instruction, byPanels.contains(op))
                : instruction.issuer == Issuer::Warp ? stageFragments(b, op, instruction)
                                                     : stageMultiplyAdds(b, op));
  }

  void stage(TakeOp op) {
    ArithBuilder b(op);
    replace(op, GatherSharedOp::create(b, op.getType(), bufferOf(op.getSource()), op.getPlaces()));
  }

  /// Erases the slices and transposes that staging has looked through.
  void finish() {
    for (Operation *op : llvm::reverse(lookedThrough))
      if (op->use_empty())
        op->erase();
  }

private:
  static void replace(Operation *op, Value result) {
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }

  /// A buffer that holds `tile` from just after it exists.
  Value bufferOf(Value tile) {
    if (Value known = buffers.lookup(tile))
      return known;
    ArithBuilder b(tile.getLoc(), OpBuilder(tile.getContext()));
    b.setInsertionPointAfterValue(tile);
    auto type = BufferType::get(cast<VectorType>(tile.getType()));
    Operation *op = tile.getDefiningOp();
    if (!isViewOfTile(op)) {
      Value buffer = AllocOp::create(b, type);
      filledBy[buffer] = StoreSharedOp::create(b, tile, buffer);
      return buffers[tile] = buffer;
    }
    Value source = bufferOf(op->getOperand(0));
    lookedThrough.push_back(op);
    b.setInsertionPointAfter(op);
    auto slice = dyn_cast<SliceOp>(op);
    Value view = !slice ? Value(TransposedOp::create(b, type, source))
                        : PartOp::create(b, type, source,
                                         llvm::map_to_vector(slice.getStart(),
                                                             [&](int64_t x) { return b.i32(x); }));
    filledBy[view] = view.getDefiningOp();
    return buffers[tile] = view;
  }

  void storeTransposed(Value tile) {
    auto type = cast<VectorType>(tile.getType());
    if (buffers.contains(tile))
      return;
    ArithBuilder b(tile.getLoc(), OpBuilder(tile.getContext()));
    b.setInsertionPointAfterValue(tile);
    Value turned =
        AllocOp::create(b, BufferType::get(VectorType::get({type.getDimSize(1), type.getDimSize(0)},
                                                           type.getElementType())));
    Value view = buffers[tile] = TransposedOp::create(b, BufferType::get(type), turned);
    filledBy[view] = StoreSharedOp::create(b, tile, view);
  }

  /// The operand as the instruction takes it: a buffer that wgmma reads, or a tile.
  Value prepare(const Operand &operand, const MatrixInstruction &instruction) {
    Value value = operand.value;
    if (!operand.isStagedFor(instruction))
      return value;
    if (operand.isStoredTransposed(instruction, chip))
      storeTransposed(operand.stored);
    Value buffer = bufferOf(value);
    if (operand.isReadByWarpgroups(instruction))
      return buffer;
    ArithBuilder at(operand.product);
    if (value.getParentBlock() != operand.product->getBlock()) // Read once, outside the loop.
      at.setInsertionPointAfter(filledBy[buffer]);
    return LoadSharedOp::create(at, buffer);
  }

  Value stageAsync(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction, bool byPanels) {
    Value rhs = prepare({op, Side::Right}, instruction),
          lhs = prepare({op, Side::Left}, instruction);
    Value started = MmaAsyncOp::create(b, op.getType(), lhs, rhs, op.getAcc(), op.getScales(),
                                       instruction.name, byPanels, op.getPacked());
    passOnSite(op, started.getDefiningOp());
    auto read = llvm::filter_to_vector(std::array{rhs, lhs}, std::not_fn(isTile));
    return MmaWaitOp::create(b, op.getType(), started, 0, read).getResult(0);
  }

  Value stageFragments(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction) {
    Value lhs = prepare({op, Side::Left}, instruction),
          rhs = prepare({op, Side::Right}, instruction);
    return MmaOp::create(b, op.getType(), lhs, rhs, op.getAcc(), op.getScales(),
                         b.getStringAttr(instruction.name), op.getPacked());
  }

  /// A loop over k, so that a thread holds only a few of its operands at a time.
  Value stageMultiplyAdds(ArithBuilder &b, MmaOp op) {
    unsigned rank = op.getType().getRank();
    int64_t depth = op.getA().getType().getShape().back(),
            step = std::gcd(op.getStretch(), multiplyAddStep);
    auto loop = scf::ForOp::create(b, b.i32(0), b.i32(depth), b.i32(step), ValueRange(op.getAcc()));
    b.setInsertionPointToStart(loop.getBody());
    auto part = [&](Value value, unsigned kDim, Value first, int64_t length) {
      SmallVector<Value> start(rank, b.i32(0));
      start[kDim] = first;
      auto type = BufferType::get(VectorType::Builder(tileTypeOf(value)).setDim(kDim, length));
      return Value(LoadSharedOp::create(b, PartOp::create(b, type, bufferOf(value), start)));
    };
    Type element = op.getType().getElementType();
    auto operand = [&](unsigned side, unsigned half) {
      Value k = loop.getInductionVar(), tile = part(op->getOperand(side), rank - 1 - side, k, step);
      tile = b.convert(op.getPacked() ? unpacked(b, tile, half) : tile, element);
      if (op.getScales().empty())
        return tile;
      Value scales =
          part(op.getScales()[side], rank - 1 - side, b.divUnsigned(k, op.getStretch()), 1);
      return b.mul(tile, b.broadcast(b.convert(scales, element), shapeOf(tile).getSizes()));
    };
    Value sum = loop.getRegionIterArg(0);
    for (unsigned half : llvm::seq(1U + op.getPacked())) {
      Value lhs = operand(0, half), rhs = operand(1, half);
      sum = MmaOp::create(b, op.getType(), lhs, rhs, sum, ValueRange(),
                          b.getStringAttr(multiplyAdd().name));
    }
    scf::YieldOp::create(b, sum);
    return loop.getResult(0);
  }

  const Chip &chip;
  DenseMap<Value, Value> buffers;
  DenseMap<Value, Operation *> filledBy;
  SmallVector<Operation *> lookedThrough;
  DenseSet<Operation *> byPanels;
};

struct StageOperandsPass : impl::StageOperandsBase<StageOperandsPass> {
  void runOnTileKernel() override {
    if (failed(blockOf(getOperation())))
      return signalPassFailure();
    SmallVector<PartOp> parts;
    getOperation().walk([&](PartOp part) { parts.push_back(part); });
    if (!llvm::all_of(parts, [](PartOp part) { return succeeded(gatherIfUnaligned(part)); }))
      return signalPassFailure();
    const Target &target = *targetOf(getOperation());
    Stager stager(target.chip);
    llvm::MapVector<MmaOp, const MatrixInstruction *> products;
    getOperation().walk([&](MmaOp op) {
      if (StringAttr name = plannedProduct(op).getInstruction(); !op.getInstruction())
        products[op] = name ? target.findInstruction(name) : nullptr;
    });
    for (auto [op, instruction] : products) {
      if (!instruction) {
        op.emitError("the schedule has no instruction for this product; run choose-warps before "
                     "this pass");
        return signalPassFailure();
      }
      stager.hoistScales(op, *instruction);
    }
    getOperation().walk([&](Operation *op) {
      if (auto take = dyn_cast<TakeOp>(op))
        stager.stage(take);
      else if (auto product = dyn_cast<MmaOp>(op); product && !product.getInstruction())
        stager.stage(product, *products.lookup(product));
    });
    stager.finish();
    getOperation().walk([&](MmaOp op) {
      if (const MatrixInstruction *instruction = instructionOf(op, target))
        widenScales(op, *instruction);
    });
  }
};

} // namespace
} // namespace mlir::tile
