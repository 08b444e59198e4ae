// A buffer's arrangement in memory is found in three steps.
//
//  1. Each view learns what it lies within, and whether it is transposed.
//  2. Buffers that are views of one another, or meet in a loop or a branch, form a family.
//  3. A family takes the swizzle that the user gave any member, or else the widest that all its
//  uses
//     allow. Wider is better: 128 bytes spread any 8 rows, or any 8 chunks of a row, over all
//     banks.

#include "pipeline/Passes.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/layout/SharedLayout.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tile {

#define GEN_PASS_DEF_INFERSWIZZLES
#include "pipeline/Passes.h.inc"

static BufferType typeOf(Value buffer) { return cast<BufferType>(buffer.getType()); }

static void placeWithin(Value buffer, VectorType within, bool transposed) {
  BufferType type = typeOf(buffer);
  buffer.setType(BufferType::get(type.getContext(), type.getTile(), type.getSlots(),
                                 type.getSwizzle(), within, transposed));
}

/// The kernel's buffers, each after the one that it first comes from.
static SmallVector<Value> buffersOf(func::FuncOp kernel) {
  SmallVector<Value> buffers;
  kernel.walk([&](Operation *op, const WalkStage &stage) {
    if (!stage.isAfterAllRegions())
      llvm::append_range(buffers, op->getRegion(stage.getNextRegion()).getArguments());
    else
      llvm::append_range(buffers, op->getResults());
  });
  return llvm::filter_to_vector(buffers, isBuffer);
}

static LogicalResult placeViews(ArrayRef<Value> buffers) {
  for (Value buffer : buffers) {
    SmallVector<Value> origins = originsOf(buffer);
    Operation *op = buffer.getDefiningOp();
    BufferType from = origins.empty() ? nullptr : typeOf(origins[0]);
    if (isa_and_present<PartOp, TransposedOp>(op))
      placeWithin(buffer, from.getStored(), from.getTransposed() != isa<TransposedOp>(op));
    else if (from)
      placeWithin(buffer, from.getWithin(), from.getTransposed());
  }
  for (Value buffer : buffers)
    for (Value origin :
         isBufferView(buffer.getDefiningOp()) ? SmallVector<Value>() : originsOf(buffer))
      if (typeOf(origin).getWithin() != typeOf(buffer).getWithin() ||
          typeOf(origin).getTransposed() != typeOf(buffer).getTransposed())
        return emitError(buffer.getLoc(), "the buffers that meet here lie differently in memory; "
                                          "pass whole buffers, and take the view afterwards")
                   .attachNote(origin.getLoc())
               << "this is one of them";
  return success();
}

/// The widest swizzle with which `buffer` can serve its own users.
static unsigned widestFor(Value buffer) {
  BufferType type = typeOf(buffer);
  SmallVector<int64_t> sizes(type.getTile().getShape());
  if (type.getTransposed())
    std::swap(sizes.back(), sizes.end()[-2]);
  // The tensor engine and wgmma take whole panels. Threads reach any element under any swizzle.
  bool needsPanels = llvm::any_of(buffer.getUsers(), [](Operation *user) {
    auto copy = dyn_cast<CopyAsyncOp>(user);
    return copy ? copy.getQueue().getType().getEngine() == Engine::Tensor : isa<MmaAsyncOp>(user);
  });
  return widestSwizzle(needsPanels ? ArrayRef(sizes) : type.getStored().getShape(),
                       storageBytes(type.getTile()));
}

static LogicalResult chooseSwizzle(ArrayRef<Value> family) {
  Value given;
  unsigned swizzle = bankLineBytes;
  for (Value buffer : family) {
    swizzle = std::min(swizzle, widestFor(buffer));
    std::optional<unsigned> own = typeOf(buffer).getSwizzle();
    if (own && given && own != typeOf(given).getSwizzle())
      return (emitError(buffer.getLoc())
              << "this buffer has swizzle " << *own << ", and shares its memory with one that has "
              << *typeOf(given).getSwizzle() << "; leave one of them out")
                 .attachNote(given.getLoc())
             << "this is the other";
    given = own ? buffer : given;
  }
  swizzle = given ? *typeOf(given).getSwizzle() : swizzle;
  for (Value buffer : family) {
    BufferType type = typeOf(buffer);
    buffer.setType(BufferType::get(type.getContext(), type.getTile(), type.getSlots(), swizzle,
                                   type.getWithin(), type.getTransposed()));
  }
  return success();
}

namespace {
struct InferSwizzlesPass : impl::InferSwizzlesBase<InferSwizzlesPass> {
  void runOnOperation() override {
    SmallVector<Value> buffers = buffersOf(getOperation());
    if (failed(placeViews(buffers)))
      return signalPassFailure();
    llvm::EquivalenceClasses<Value> families;
    for (Value buffer : buffers) {
      families.insert(buffer);
      for (Value origin : originsOf(buffer))
        families.unionSets(origin, buffer);
    }
    for (Value buffer : buffers)
      if (families.getLeaderValue(buffer) == buffer &&
          failed(chooseSwizzle(llvm::to_vector(families.members(buffer)))))
        return signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
