// A tile that is put together from reads of one memref, such as the pages of a cache, is one
// gather.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

namespace {

/// Reads of one memref that lie one below another in a tile, and fill it.
class Pieces {
public:
  static std::optional<Pieces> match(vector::InsertStridedSliceOp last) {
    VectorType whole = last.getDestVectorType(), piece = last.getSourceVectorType();
    int64_t height = piece.getDimSize(0), count = whole.getDimSize(0) / height;
    if (piece.getRank() != whole.getRank() ||
        piece.getShape().drop_front() != whole.getShape().drop_front() || count < 2 ||
        whole.getDimSize(0) % height || !llvm::isPowerOf2_64(height))
      return std::nullopt;
    Pieces found;
    found.reads.resize(count);
    Operation *earliest = last;
    for (auto insert = last; count--;
         insert = insert.getDest().getDefiningOp<vector::InsertStridedSliceOp>()) {
      auto read =
          insert ? insert.getValueToStore().getDefiningOp<vector::TransferReadOp>() : nullptr;
      if (!read || read.getVectorType() != piece || !read->hasOneUse() ||
          (insert != last && !insert->hasOneUse()) || read->getBlock() != last->getBlock())
        return std::nullopt;
      int64_t row = cast<IntegerAttr>(insert.getOffsets()[0]).getInt();
      if (row % height || std::exchange(found.reads[row / height], read))
        return std::nullopt;
      earliest = read->isBeforeInBlock(earliest) ? read : earliest;
    }
    // All are to be made where the tile is complete.
    for (Operation *op = earliest; op != last; op = op->getNextNode())
      if (!isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Read>(op) &&
          !isa<CheckIndicesOp>(op))
        return std::nullopt;
    return found.areAlike() ? std::optional(found) : std::nullopt;
  }

  Value load(ArithBuilder &b, VectorType whole) {
    vector::TransferReadOp first = reads[0];
    auto view = first.getBase().getDefiningOp<ViewOp>();
    shape = {int64_t(reads.size())};
    llvm::append_range(shape, first.getVectorType().getShape());
    Value offsets = spread(b, perPiece(b, [&](ValueRange indices) {
                             Value start = b.index(0);
                             for (auto [index, stride] : llvm::zip(indices, view.getStrides()))
                               start = b.add(start, b.mul(index, stride));
                             return start;
                           }));
    Value mask;
    for (unsigned dim = 0; dim + 1 < shape.size(); ++dim) {
      unsigned along = first.getPermutationMap().getDimPosition(dim);
      Value steps = b.convert(b.iota(shape, dim + 1), b.getIndexType());
      offsets = b.add(offsets, b.mul(steps, b.broadcast(view.getStrides()[along], shape)));
      auto roomAt = [&](ValueRange indices) {
        return b.sub(view.getSizes()[along], indices[along]);
      };
      auto fits = [&](vector::TransferReadOp read) {
        return read.isDimInBounds(dim) ||
               getConstantIntValue(roomAt(read.getIndices())) >= shape[dim + 1];
      };
      if (!llvm::all_of(reads, fits))
        mask = b.both(mask, b.lt(steps, spread(b, perPiece(b, roomAt))));
    }
    if (keepsIndexChecks(view))
      checkIndices(b, view);
    return LoadOp::create(
        b, b.broadcast(first.getPadding(), whole.getShape()), view,
        SmallVector<Value>(view.getSizes().size(), b.index(0)),
        SmallVector<int64_t>(whole.getRank(), -1), SmallVector<bool>(whole.getRank(), true),
        b.reshape(offsets, whole.getShape()), mask ? b.reshape(mask, whole.getShape()) : mask);
  }

private:
  bool areAlike() {
    vector::TransferReadOp first = reads[0];
    return first.getBase().getDefiningOp<ViewOp>() &&
           first.getPermutationMap().isProjectedPermutation() &&
           llvm::all_of(reads, [&](vector::TransferReadOp read) {
             return !read.getMask() && read.getBase() == first.getBase() &&
                    read.getPadding() == first.getPadding() &&
                    read.getPermutationMap() == first.getPermutationMap();
           });
  }

  Value perPiece(ArithBuilder &b, function_ref<Value(ValueRange indices)> compute) {
    auto values = llvm::map_to_vector(
        reads, [&](vector::TransferReadOp read) { return compute(read.getIndices()); });
    return vector::FromElementsOp::create(b, VectorType::get(shape[0], b.getIndexType()), values);
  }

  Value spread(ArithBuilder &b, Value perPiece) const { return b.broadcast(perPiece, shape, 0); }

  /// A gather has lost the memref's sizes, against which the simulator checks each index.
  void checkIndices(ArithBuilder &b, ViewOp view) {
    SmallVector<Value> starts, counts, sizes;
    for (auto [along, size] : llvm::enumerate(view.getSizes())) {
      std::optional<unsigned> dim =
          reads[0].getPermutationMap().getResultPosition(b.getAffineDimExpr(along));
      starts.push_back(perPiece(b, [&](ValueRange indices) { return indices[along]; }));
      sizes.push_back(b.broadcast(size, shape[0]));
      Value count = b.broadcast(b.index(dim ? shape[*dim + 1] : 1), shape[0]);
      bool pads = dim && llvm::any_of(reads, [&](vector::TransferReadOp read) {
                    return !read.isDimInBounds(*dim);
                  });
      counts.push_back(pads ? b.min(count, b.sub(sizes.back(), starts.back())) : count);
    }
    CheckIndicesOp::create(b, argumentName(view.getArgument()), starts, counts, sizes);
  }

  SmallVector<vector::TransferReadOp> reads; ///< From the top down.
  SmallVector<int64_t> shape;                ///< Their count, and then the sizes of each.
};

} // namespace

static Value joinPieces(vector::InsertStridedSliceOp op, ArithBuilder &b) {
  std::optional<Pieces> pieces = isThreadKernel(op) ? std::nullopt : Pieces::match(op);
  return pieces ? pieces->load(b, op.getDestVectorType()) : nullptr;
}

void populatePieceRules(RewritePatternSet &patterns) { addRules(patterns, joinPieces); }

} // namespace mlir::tile
