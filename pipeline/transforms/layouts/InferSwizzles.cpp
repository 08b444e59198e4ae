// A buffer's arrangement in memory is found in four steps.
//
//  1. Each view learns what it lies within, and whether it is transposed.
//  2. Buffers that are views of one another, or meet in a loop or a branch, form a family.
//  3. A family takes the swizzle that the user gave any member, or the widest that all uses allow.
//  4. If only threads touch it, and they would conflict in the banks, it gets flips of its own.

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Target.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/transforms/Passes.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tile {

#define GEN_PASS_DEF_INFERSWIZZLES
#include "pipeline/transforms/Passes.h.inc"

static BufferType typeOf(Value buffer) { return cast<BufferType>(buffer.getType()); }

static void placeWithin(Value buffer, VectorType within, bool transposed) {
  BufferType type = typeOf(buffer);
  buffer.setType(BufferType::get(type.getContext(), type.getTile(), type.getSlots(),
                                 type.getSwizzle(), within, transposed, type.getFlips()));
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
    if (wholeOf(buffer) != buffer)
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

/// The tensor engine and wgmma take whole panels. Threads reach any element under any swizzle.
static bool needsPanels(Value buffer) {
  auto isByEngine = [&](const SharedUse &use) {
    return use.object == buffer && use.beginsHere() && use.agent != SharedUse::Threads;
  };
  return tileTypeOf(buffer).getRank() > 1 && llvm::any_of(buffer.getUsers(), [&](Operation *user) {
           return usesBuffer(user, isByEngine);
         });
}

/// The widest swizzle with which `buffer` can serve its own users.
static unsigned widestFor(Value buffer) {
  BufferType type = typeOf(buffer);
  SmallVector<int64_t> sizes(type.getTile().getShape());
  if (type.getTransposed())
    std::swap(sizes.back(), sizes.end()[-2]);
  return widestSwizzle(needsPanels(buffer) ? ArrayRef(sizes) : type.getStored().getShape(),
                       storageBytes(type.getTile()));
}

static void setSwizzle(ArrayRef<Value> family, unsigned swizzle, DenseI64ArrayAttr flips) {
  for (Value buffer : family) {
    BufferType type = typeOf(buffer);
    buffer.setType(BufferType::get(type.getContext(), type.getTile(), type.getSlots(), swizzle,
                                   type.getWithin(), type.getTransposed(), flips));
  }
}

/// Improves one flip at a time, for the layouts in which threads read and write the family.
static void fitBanks(ArrayRef<Value> family, unsigned swizzle, const Chip &chip) {
  SmallVector<std::pair<Value, Layout>> accesses;
  unsigned bytes = storageBytes(typeOf(family[0]).getTile());
  for (Value buffer : family)
    for (Operation *user : buffer.getUsers()) {
      Value tile = isa<StoreSharedOp>(user)  ? user->getOperand(0)
                   : isa<LoadSharedOp>(user) ? user->getResult(0)
                                             : Value();
      // Matrix loads move whole rows of 16 bytes, for which the usual swizzle is made.
      if (tile && chip.sharedReads == SharedReads::Fragments && isa<LoadSharedOp>(user))
        return;
      if (Attribute layout = tile ? getLayoutAttribute(tile) : nullptr)
        if (FailureOr<Layout> read = readLayout(user, layout, shapeOf(tile), blockAt(user));
            succeeded(read))
          accesses.emplace_back(
              buffer, chip.sharedReads == SharedReads::Transposing && isa<LoadSharedOp>(user)
                          ? layoutBeforeTransposing(*read, typeOf(buffer).getOffsets(), bytes)
                                .value_or(*read)
                          : *read);
    }

  SmallVector<int64_t> flips;
  for (int64_t line = 1; line * bankLineBytes <
                         bytes << TileShape(typeOf(family[0]).getStored().getShape()).indexBits();
       line *= 2)
    flips.push_back(line % (swizzle / maxAccessBytes) * maxAccessBytes);
  auto turnsWith = [&](ArrayRef<int64_t> tried) {
    setSwizzle(family, swizzle,
               tried.empty() ? nullptr : DenseI64ArrayAttr::get(family[0].getContext(), tried));
    return llvm::sum_of(llvm::map_range(accesses, [&](const auto &one) {
      return bankTurns(one.second, typeOf(one.first).getOffsets(), bytes, chip.sharedBanks);
    }));
  };
  // Halves of a chunk may change places too, if nothing moves a whole one.
  auto movesChunks = [&](const auto &one) {
    return bytes << contiguousRegisters(one.second, typeOf(one.first).getOffsets(), bytes).size() ==
           maxAccessBytes;
  };
  auto isCopiedTo = [](Value buffer) {
    return llvm::any_of(buffer.getUsers(), llvm::IsaPred<CopyAsyncOp>);
  };
  int64_t unit = llvm::any_of(accesses, movesChunks) || llvm::any_of(family, isCopiedTo) ||
                         chip.sharedReads == SharedReads::Fragments
                     ? maxAccessBytes
                     : maxAccessBytes / 2;
  unsigned usual = turnsWith({}), least = usual;
  for (unsigned before = 0; least > accesses.size() && least != std::exchange(before, least);)
    for (size_t bit = 0; bit < flips.size(); ++bit)
      for (int64_t flip = 0; flip < (bit ? 4 * chip.sharedBanks : bankLineBytes); flip += unit) {
        int64_t kept = std::exchange(flips[bit], flip);
        unsigned turns = turnsWith(flips);
        flips[bit] = turns < least ? flip : kept;
        least = std::min(least, turns);
      }
  turnsWith(least < usual ? ArrayRef(flips) : ArrayRef<int64_t>());
}

static LogicalResult chooseSwizzle(ArrayRef<Value> family, const Chip &chip) {
  Value given;
  unsigned swizzle = bankLineBytes;
  for (Value buffer : family) {
    if (!widestFor(buffer) && needsPanels(buffer))
      return emitError(buffer.getLoc(),
                       "the tensor engine and wgmma cannot take this buffer; as it is stored, it "
                       "must be a multiple of 8 rows by 32 bytes");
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
  setSwizzle(family, swizzle, given ? typeOf(given).getFlips() : nullptr);
  if (swizzle && !given && llvm::none_of(family, needsPanels))
    fitBanks(family, swizzle, chip);
  return success();
}

namespace {
struct InferSwizzlesPass : impl::InferSwizzlesBase<InferSwizzlesPass> {
  void runOnTileKernel() override {
    SmallVector<Value> buffers = buffersOf(getOperation());
    if (failed(blockOf(getOperation())) || failed(placeViews(buffers)))
      return signalPassFailure();
    llvm::EquivalenceClasses<Value> families;
    for (Value buffer : buffers) {
      families.insert(buffer);
      for (Value origin : originsOf(buffer))
        families.unionSets(origin, buffer);
    }
    for (Value buffer : buffers)
      if (families.getLeaderValue(buffer) == buffer &&
          failed(chooseSwizzle(llvm::to_vector(families.members(buffer)),
                               targetOf(getOperation())->chip)))
        return signalPassFailure();
  }
};
} // namespace

} // namespace mlir::tile
