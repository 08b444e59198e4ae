// The ops that make tensors, or move their elements about.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/triton/Rules.h"

namespace mlir::tile::tt {

/// Applies `change` to a tensor of numbers, or to the own offsets of a tensor of pointers.
static Values changed(Importer &b, Value source, function_ref<Value(Value)> change) {
  Values parts = b.partsOf(source);
  parts.back() = change(parts.back());
  return parts;
}

static Values range(RangeOp op, Importer &b) {
  return {b.add(b.iota(op.getType().getShape(), 0), op.getStartAttr().getInt())};
}

static Values splat(SplatOp op, Importer &b) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (pointsToMemory(op.getType()))
    return {b[op.getSource()], b.broadcast(b.index(0), shape)};
  return {b.broadcast(b[op.getSource()], shape)};
}

static Values unsplat(UnsplatOp op, Importer &b) {
  if (op.getSource().getType().getNumElements() != 1)
    return b.refuse() << "tt.unsplat takes a tensor of one element", Values();
  Values parts = changed(b, op.getSource(), [&](Value tile) { return b.scalarOf(tile); });
  return {parts.size() == 1 ? parts[0] : b.add(parts[0], parts[1])};
}

static Values broadcast(BroadcastOp op, Importer &b) {
  return changed(b, op.getSource(), [&](Value tile) -> Value {
    return vector::BroadcastOp::create(
        b, VectorType::get(op.getType().getShape(), getElementTypeOrSelf(tile)), tile);
  });
}

template <typename Op>
static Values reshape(Op op, Importer &b) {
  return changed(b, op.getSource(),
                 [&](Value tile) { return b.reshape(tile, op.getType().getShape()); });
}

static Values transpose(TransposeOp op, Importer &b) {
  auto order = llvm::to_vector_of<int64_t>(op.getOrder());
  return changed(b, op.getSource(), [&](Value tile) { return b.transpose(tile, order); });
}

/// The elements take turns, which is also one of the orders that `tt.cat` may give.
template <typename Op>
static Values interleave(Op op, Importer &b) {
  Value both = vector::InterleaveOp::create(b, b[op.getFirst()], b[op.getSecond()]);
  return {b.reshape(both, op.getType().getShape())};
}

static Values split(SplitOp op, Importer &b) {
  Value pairs = b[op.getSource()];
  ArrayRef<int64_t> shape = sizesOf(op.getFirst().getType());
  return llvm::map_to_vector(
      vector::DeinterleaveOp::create(b, pairs).getResults(),
      [&](Value half) { return shape.empty() ? b.scalarOf(half) : b.reshape(half, shape); });
}

static Values gather(GatherOp op, Importer &b) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (op.getAxis() >= shape.size())
    return b.refuse() << "tt.gather has no axis " << op.getAxis(), Values();
  Values coordinates;
  for (int64_t dim : llvm::seq<int64_t>(shape.size()))
    coordinates.push_back(dim == op.getAxis() ? b.convert(b[op.getIndices()], b.getI32Type())
                                              : b.iota(shape, dim));
  return {buildTake(b, b[op.getSource()], shape, coordinates)};
}

static Values programId(ProgramIdOp op, Importer &b) {
  return {b.kernel.programIds[unsigned(op.getAxis())]};
}

static Values programCount(ProgramCountOp op, Importer &b) {
  return {b.kernel.programCounts[unsigned(op.getAxis())]};
}

void addShapeRules(Rules &rules) {
  rules.add(range, splat, unsplat, broadcast, reshape<ExpandDimsOp>, reshape<ReshapeOp>, transpose,
            interleave<JoinOp>, interleave<CatOp>, split, gather, programId, programCount);
}

} // namespace mlir::tile::tt
