// Block pointers and descriptors. Both say where a box of a strided array lies.
#include "pipeline/frontend/triton/Rules.h"

namespace mlir::tile::tt {

static Values asIndices(ArithBuilder &b, ValueRange integers) {
  return llvm::map_to_vector(integers, [&](Value x) { return b.convert(x, b.getIndexType()); });
}

/// `array` is an offset, the sizes and the strides. A box may reach past either end.
static Place placeOfBox(Importer &b, ValueRange array, ValueRange starts, ArrayRef<int64_t> shape,
                        function_ref<bool(int32_t)> isChecked) {
  Place place{b.root(), array[0], b.broadcast(b.index(0), shape)};
  for (auto [dim, length, start] : llvm::enumerate(shape, starts)) {
    auto along = [&](Value scalar) { return b.broadcast(scalar, length); };
    auto spread = [&](Value line) { return b.broadcast(line, shape, int64_t(dim)); };
    Value indices =
        b.add(vector::StepOp::create(b, VectorType::get(length, b.getIndexType())), along(start));
    place.offsets =
        b.add(place.offsets, spread(b.mul(indices, along(array[1 + shape.size() + dim]))));
    if (isChecked(int32_t(dim)))
      place.mask = b.both(place.mask,
                          spread(b.both(b.le(0, indices), b.lt(indices, along(array[1 + dim])))));
  }
  return place;
}

Place placeOfBlock(Importer &b, Value block, ArrayRef<int32_t> checked) {
  ArrayRef<int64_t> shape = sizesOf(valueTypeOf(block.getType()));
  ValueRange parts = b.partsOf(block);
  return placeOfBox(b, parts, parts.take_back(shape.size()), shape,
                    [&](int32_t dim) { return llvm::is_contained(checked, dim); });
}

/// Refuses the op unless it has one of `numbers` for each dimension of the box.
static bool hasRankOf(Importer &b, Type type, ValueRange numbers) {
  size_t rank = sizesOf(valueTypeOf(type)).size();
  if (numbers.size() != rank)
    b.refuse() << "this box has " << rank << " dimensions, and the op gives numbers for "
               << numbers.size();
  return numbers.size() == rank;
}

static Values makeBlock(BlockOp op, Importer &b) {
  return hasRankOf(b, op.getType(), op.getSizes()) ? asIndices(b, b[op->getOperands()]) : Values();
}

static Values advance(AdvanceOp op, Importer &b) {
  if (!hasRankOf(b, op.getType(), op.getSteps()))
    return {};
  Values parts = b.partsOf(op.getBlock());
  for (auto [start, step] : llvm::zip(MutableArrayRef(parts).take_back(op.getSteps().size()),
                                      asIndices(b, b[op.getSteps()])))
    start = b.add(start, step);
  return parts;
}

static Values makeDescriptor(DescriptorOp op, Importer &b) {
  if (!hasRankOf(b, op.getType(), op.getSizes()))
    return {};
  Values parts = asIndices(b, b[op->getOperands()]);
  parts.push_back(b.boolean(op.getPadding() == Padding::NaN));
  return parts;
}

/// The tile may lack the box's dimensions of size 1.
template <typename Op>
static std::optional<Place> placeInArray(Op op, Importer &b, RankedTensorType tile) {
  RankedTensorType box = op.getDescriptor().getType().getBox();
  if (!hasRankOf(b, op.getDescriptor().getType(), op.getStarts()))
    return std::nullopt;
  if (tile.getNumElements() != box.getNumElements() ||
      tile.getElementType() != box.getElementType())
    return b.refuse() << "this descriptor's boxes are " << box << ", not " << tile, std::nullopt;
  return placeOfBox(b, b.partsOf(op.getDescriptor()), asIndices(b, b[op.getStarts()]),
                    box.getShape(), [](int32_t) { return true; });
}

static Values readBox(ReadBoxOp op, Importer &b) {
  std::optional<Place> place = placeInArray(op, b, op.getType());
  if (!place)
    return {};
  Type element = op.getType().getElementType();
  Value padding = b.constant(element, 0);
  if (isa<FloatType>(element))
    padding = b.select(b.partsOf(op.getDescriptor()).back(), double(NAN), padding);
  return {b.reshape(place->load(b, b.broadcast(padding, sizesOf(place->offsets.getType()))),
                    op.getType().getShape())};
}

static Values writeBox(WriteBoxOp op, Importer &b) {
  if (std::optional<Place> place = placeInArray(op, b, op.getValue().getType()))
    place->store(b, b.reshape(b[op.getValue()], sizesOf(place->offsets.getType())));
  return {};
}

static Values updateBox(UpdateBoxOp op, Importer &b) {
  if (std::optional<Place> place = placeInArray(op, b, op.getValue().getType()))
    place->update(b, op.getUpdate(),
                  b.reshape(b[op.getValue()], sizesOf(place->offsets.getType())));
  return {};
}

void addBoxRules(Rules &rules) {
  rules.add(makeBlock, advance, makeDescriptor, readBox, writeBox, updateBox);
}

} // namespace mlir::tile::tt
