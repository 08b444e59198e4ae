#include "pipeline/analysis/Access.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Target.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

#include <numeric>

namespace mlir::tile {

#define GEN_PASS_DEF_STAGEOPERANDS
#include "pipeline/transforms/Passes.h.inc"

namespace {

/// How much of k one trip of a multiply-add loop covers: one 16-byte read of f32.
constexpr int64_t multiplyAddStep = 4;

/// Whether `op` does what a view of a buffer can do.
bool isView(Operation *op) {
  auto transpose = dyn_cast_if_present<vector::TransposeOp>(op);
  return transpose ? isIdentityPermutation(transpose.getPermutation().drop_back(2))
                   : isa_and_present<SliceOp>(op);
}

/// A product's operand, followed back through its slices and transposes to what is best stored.
struct Operand {
  explicit Operand(Value value) : value(value), stored(value) {
    for (; isView(stored.getDefiningOp()); stored = stored.getDefiningOp()->getOperand(0))
      isTransposed ^= isa<vector::TransposeOp>(stored.getDefiningOp());
  }
  bool isLoaded() const { return stored.getDefiningOp<LoadOp>(); }

  Value value, stored;
  bool isTransposed = false;
};

/// wgmma reads swizzled panels, and only 16-bit ones with k running down their columns.
std::optional<std::string> whyUnreadable(const Operand &operand, Side side) {
  StringRef name = side == Side::Left ? "left" : "right";
  unsigned bytes = storageBytes(operand.value.getType());
  SmallVector<int64_t> sizes(shapeOf(operand.value).getSizes());
  if (operand.isTransposed)
    std::ranges::reverse(sizes);
  if (!widestSwizzle(ArrayRef(sizes), bytes) || !widestSwizzle(shapeOf(operand.stored), bytes))
    return llvm::formatv("give the {0} operand rows of a multiple of 32 bytes", name);
  if (operand.isTransposed == (side == Side::Left) && bytes != 2)
    return llvm::formatv("store the {0} operand with k as its last dimension", name);
  return std::nullopt;
}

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

class Stager {
public:
  Stager(const Chip &chip, BlockShape block) : chip(chip), block(block) {}

  void stage(MmaOp op) {
    const MatrixInstruction &instruction = choose(op);
    if (instruction.flushesSubnormals && !mayFlushSubnormals(op))
      explain(op) << "slower: multiplied in f32, because " << instruction.name
                  << " flushes subnormals; mark the kernel tile.subnormals = \"flush\"";
    ArithBuilder b(op);
    replace(op, instruction.issuer == Issuer::Warpgroup ? stageAsync(b, op, instruction)
                : instruction.issuer == Issuer::Warp    ? stageFragments(b, op, instruction)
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
    if (!isView(op)) {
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

  /// A lane's operands run along k, so where no instruction transposes as it reads, k is stored
  /// last.
  void storeTransposed(Value tile) {
    auto type = cast<VectorType>(tile.getType());
    if (buffers.contains(tile) || type.getRank() != 2 || storageBytes(type) >= 4)
      return;
    ArithBuilder b(tile.getLoc(), OpBuilder(tile.getContext()));
    b.setInsertionPointAfterValue(tile);
    Value turned =
        AllocOp::create(b, BufferType::get(VectorType::get({type.getDimSize(1), type.getDimSize(0)},
                                                           type.getElementType())));
    Value view = buffers[tile] = TransposedOp::create(b, BufferType::get(type), turned);
    filledBy[view] = StoreSharedOp::create(b, tile, view);
  }

  const MatrixInstruction &choose(MmaOp op) const {
    Type operand = op.getA().getType().getElementType(), sum = op.getType().getElementType();
    // A computed operand is likely to be another product's result, which some instructions take as
    // it lies.
    for (const MatrixInstruction &one : chip.matrixInstructions)
      if (!chip.hasMatrixLoads && !Operand(op.getA()).isLoaded() && one.a.lanes == one.c.lanes &&
          one.takes(op.getA().getType(), op.getB().getType(), op.getType(), one.k) &&
          !whyNot(one, op))
        return one;
    bool hasAny = false;
    for (const MatrixInstruction &instruction : chip.matrixInstructions) {
      if (!instruction.takes(op.getA().getType(), op.getB().getType(), op.getType(), instruction.k))
        continue;
      std::optional<std::string> obstacle = whyNot(instruction, op);
      if (!obstacle)
        return instruction;
      explain(op) << "slower: not " << instruction.name << "; " << *obstacle;
      hasAny = true;
    }
    if (!hasAny && !chip.matrixInstructions.empty())
      explain(op) << "slower: " << chip.name << " has no matrix instruction for " << operand
                  << " times " << op.getB().getType().getElementType() << " into " << sum
                  << "; use two operands of f16, bf16 or i8";
    return multiplyAdd();
  }

  std::optional<std::string> whyNot(const MatrixInstruction &instruction, MmaOp op) const {
    bool byGroups = instruction.issuer == Issuer::Warpgroup;
    if (op.getA().getType().getShape().back() % instruction.k)
      return llvm::formatv("make k a multiple of {0}", instruction.k);
    if (byGroups && op.getType().getRank() != 2)
      return "multiply one matrix at a time";
    if (byGroups && block.warpBits < warpgroupBits)
      return "use tile.warps = 4 or more";
    if (!accumulatorLayout(instruction, shapeOf(op), block, /*byRows=*/false))
      return llvm::formatv("make the result a multiple of {0}x{1}",
                           instruction.m << (byGroups ? block.warpBits : 0), instruction.n);
    Operand a(op.getA());
    std::optional<std::string> left =
        byGroups && a.isLoaded() ? whyUnreadable(a, Side::Left) : std::nullopt;
    return left || !byGroups ? left : whyUnreadable(Operand(op.getB()), Side::Right);
  }

  Value stageAsync(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction) {
    SmallVector<Value> read{bufferOf(op.getB())};
    if (Operand(op.getA()).isLoaded())
      read.push_back(bufferOf(op.getA()));
    Value started = MmaAsyncOp::create(b, op.getType(), read.size() > 1 ? read[1] : op.getA(),
                                       read[0], op.getAcc(), instruction.name);
    return MmaWaitOp::create(b, op.getType(), started, 0, read).getResult(0);
  }

  /// A computed operand stays in registers, where it may have the right layout already.
  Value stageFragments(ArithBuilder &b, MmaOp op, const MatrixInstruction &instruction) {
    auto fragments = [&](Value value, Side side) -> Value {
      Operand operand(value);
      if (!operand.isLoaded())
        return value;
      bool transposes =
          chip.hasMatrixLoads || (chip.hasTransposingLoads && storageBytes(value.getType()) == 2);
      if (!transposes && operand.isTransposed == (side == Side::Left))
        storeTransposed(operand.stored);
      Value buffer = bufferOf(value);
      ArithBuilder at(op);
      if (value.getParentBlock() != op->getBlock()) // Read once, outside the loop.
        at.setInsertionPointAfter(filledBy[buffer]);
      return LoadSharedOp::create(at, buffer);
    };
    Value lhs = fragments(op.getA(), Side::Left), rhs = fragments(op.getB(), Side::Right);
    return MmaOp::create(b, op.getType(), lhs, rhs, op.getAcc(), b.getStringAttr(instruction.name));
  }

  /// A loop over k, so that a thread holds only a few of its operands at a time.
  Value stageMultiplyAdds(ArithBuilder &b, MmaOp op) {
    unsigned rank = op.getType().getRank();
    int64_t depth = op.getA().getType().getShape().back(), step = std::gcd(depth, multiplyAddStep);
    auto loop = scf::ForOp::create(b, b.i32(0), b.i32(depth), b.i32(step), ValueRange(op.getAcc()));
    b.setInsertionPointToStart(loop.getBody());
    auto part = [&](TypedValue<VectorType> value, unsigned kDim) {
      SmallVector<Value> start(rank, b.i32(0));
      start[kDim] = loop.getInductionVar();
      auto type = BufferType::get(VectorType::Builder(value.getType()).setDim(kDim, step));
      Value tile = LoadSharedOp::create(b, PartOp::create(b, type, bufferOf(value), start));
      return b.convert(tile, op.getType().getElementType());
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
  DenseMap<Value, Operation *> filledBy;
  SmallVector<Operation *> lookedThrough;
};

struct StageOperandsPass : impl::StageOperandsBase<StageOperandsPass> {
  void runOnTileKernel() override {
    FailureOr<BlockShape> block = blockOf(getOperation());
    if (failed(block))
      return signalPassFailure();
    SmallVector<PartOp> parts;
    getOperation().walk([&](PartOp part) { parts.push_back(part); });
    if (!llvm::all_of(parts, [](PartOp part) { return succeeded(gatherIfUnaligned(part)); }))
      return signalPassFailure();
    Stager stager(targetOf(getOperation())->chip, *block);
    getOperation().walk([&](Operation *op) {
      if (auto product = dyn_cast<MmaOp>(op); product && !product.getInstruction())
        stager.stage(product);
      else if (auto take = dyn_cast<TakeOp>(op))
        stager.stage(take);
    });
    stager.finish();
  }
};

} // namespace
} // namespace mlir::tile
