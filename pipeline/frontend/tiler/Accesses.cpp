// Reads and writes. Each is a transfer if it is a box of its buffer, or of a strided view of that,
// and otherwise a gather or a scatter. Past the end of an axis, a read gives its padding.
#include "pipeline/frontend/tiler/KernelWriter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tile::program {

Value KernelWriter::startOf(Expr index) {
  Exprs tiled = tiledOf(index->free);
  return tiled.empty() ? scalarOf(index)
                       : b.add(starts.at(tiled[0]), scalarOf(f.sub(index, tiled[0])));
}

std::optional<KernelWriter::Access> KernelWriter::asBox(const Buffer &buffer,
                                                        ArrayRef<Expr> indices) {
  Access access{memrefs.at(&buffer)};
  Exprs place = inMemoryOrder(buffer, indices);
  for (auto [dim, index, size] : llvm::enumerate(place, inMemoryOrder(buffer, buffer.sizes))) {
    Exprs tiled = tiledOf(index->free);
    if (tiled.empty())
      continue;
    Expr axis = tiled[0], rest = f.sub(index, axis);
    if (tiled.size() > 1 || rest->dependsOn(axis) || llvm::is_contained(access.axes, axis) ||
        (isRagged(axis) && f.add(rest, axis->size) != size))
      return std::nullopt;
    access.axes.push_back(axis);
    access.dims.push_back(dim);
  }
  access.indices = llvm::map_to_vector(place, [&](Expr index) { return startOf(index); });
  return access;
}

/// For a read that can leave its buffer only past the end of a dimension that the tile spans.
std::optional<KernelWriter::Access> KernelWriter::asCutBox(const Buffer &buffer,
                                                           ArrayRef<Expr> indices, Expr isInside) {
  Exprs cut, conditions;
  for (auto [index, size] : llvm::zip_equal(indices, buffer.sizes))
    if (Expr holds = f.inRange(index, size); llvm::is_contained(conjunctsOf(isInside), holds) &&
                                             !constantOf(holds) && f.isNotNegative(index) &&
                                             tiledOf(index->free).size() == 1) {
      cut.push_back(tiledOf(index->free)[0]);
      conditions.push_back(holds);
    }
  if (cut.empty() || !without(conjunctsOf(isInside), conditions).empty())
    return std::nullopt;
  std::optional<Access> box = asBox(buffer, indices);
  if (box)
    box->cut = cut;
  return box;
}

Value KernelWriter::viewOf(const Buffer &buffer, Expr offset, ArrayRef<Expr> sizes,
                           ArrayRef<Expr> strides, MemRefType type) {
  OpBuilder::InsertionGuard guard =
      offset->isUniform() ? enterPrologue() : OpBuilder::InsertionGuard(b);
  Value memref = memrefs.at(&buffer);
  int64_t own = cast<MemRefType>(memref.getType()).getStridesAndOffset().second;
  OpFoldResult start = ShapedType::isStatic(own)
                           ? foldedOf(f.add(offset, f.index(own)))
                           : b.add(memref::ExtractStridedMetadataOp::create(b, memref).getOffset(),
                                   scalarOf(offset));
  auto fold = [&](ArrayRef<Expr> all) {
    return llvm::map_to_vector(all, [&](Expr x) { return foldedOf(x); });
  };
  Value view = memref::ReinterpretCastOp::create(b, memref, start, fold(sizes), fold(strides));
  if (type && type != view.getType() && memref::CastOp::areCastCompatible(view.getType(), type) &&
      (ShapedType::isStatic(own) || ShapedType::isDynamic(type.getStridesAndOffset().second)))
    view = memref::CastOp::create(b, type, view);
  nameValue(view, nameOf(program, buffer) + "_view");
  return view;
}

/// The view has a dimension for each thing in the address that varies, so that the launcher knows
/// all of it, as TMA needs.
std::optional<KernelWriter::Access> KernelWriter::asBoxOfView(const Buffer &buffer, Expr address) {
  llvm::MapVector<Expr, Expr> strides;
  Expr offset = f.index(0);
  for (const auto &[factors, weight] : termsOf(address)) {
    Exprs varying = llvm::filter_to_vector<4>(factors, [](Expr x) { return !x->isUniform(); });
    if (varying.size() > 1)
      return std::nullopt;
    Expr &total =
        varying.empty() ? offset : strides.try_emplace(varying[0], f.index(0)).first->second;
    total = f.add(total, f.sum({{without(factors, varying), weight}}));
  }
  auto dims = strides.takeVector();
  auto isPlain = [&](std::pair<Expr, Expr> dim) {
    auto [index, stride] = dim;
    return (index->kind == Kind::Axis || tiledOf(index->free).empty()) && f.greatest(index) &&
           f.isNotNegative(index) && f.isNotNegative(stride) && !termsOf(stride).empty();
  };
  if (!llvm::all_of(dims, isPlain) || !f.isNotNegative(offset))
    return std::nullopt;
  std::ranges::stable_sort(dims, std::greater(), [](auto dim) {
    Terms terms = termsOf(dim.second);
    return std::pair(terms.rbegin()->first.size(), terms.rbegin()->second);
  });

  Access access;
  Exprs sizes, distances;
  for (auto [index, stride] : dims) {
    if (!tiledOf(index).empty()) {
      access.axes.push_back(index);
      access.dims.push_back(sizes.size());
    }
    access.indices.push_back(startOf(index));
    sizes.push_back(f.add(f.greatest(index), f.index(1)));
    distances.push_back(stride);
  }
  access.memref = viewOf(buffer, offset, sizes, distances);
  return access;
}

KernelWriter::Access KernelWriter::accessTo(const Buffer &buffer, ArrayRef<Expr> indices,
                                            Expr isInside) {
  Exprs free;
  for (Expr index : indices)
    free.append(index->free);
  Exprs axes = tiledOf(free);
  Expr address = program.addressOf(buffer, indices);
  if (std::optional<Access> box = asCutBox(buffer, indices, isInside))
    return *box;
  if (constantOf(isInside) == 1 || axes.empty()) {
    std::optional<Access> box = asBox(buffer, indices);
    if (box = box ? box : asBoxOfView(buffer, address); box && box->axes.size() == axes.size())
      return *box;
  }

  Expr contiguous = program.contiguousAxisOf(buffer, indices);
  std::ranges::stable_partition(axes, [&](Expr axis) { return axis != contiguous; });
  Tile mask = evaluate(isInside);
  for (Expr axis : llvm::make_filter_range(axes, [&](Expr x) { return isRagged(x); })) {
    Tile exists = combine({evaluate(axis), evaluate(axis->size)},
                          [&](ArrayRef<Value> x) { return b.lt(x[0], x[1]); });
    mask = combine({exists, mask}, [&](ArrayRef<Value> x) { return b.bitAnd(x[0], x[1]); });
  }
  return {.memref = memrefs.at(&buffer),
          .indices = SmallVector<Value>(indices.size(), scalarOf(f.index(0))),
          .axes = axes,
          .offsets = spread(evaluate(address), axes),
          .mask = spread(mask, axes)};
}

Expr KernelWriter::paddedReadOf(Expr choice) {
  if (!choice->applies<arith::SelectOp>() || choice->operands[1]->kind != Kind::Read ||
      choice->operands[2]->kind != Kind::Constant)
    return nullptr;
  Exprs chosen = conjunctsOf(choice->operands[0]),
        inside = conjunctsOf(program.isInside(choice->operands[1]));
  return without(chosen, inside).empty() && without(inside, chosen).empty() ? choice->operands[1]
                                                                            : nullptr;
}

Tile KernelWriter::read(Expr read, Expr padding) {
  Expr isInside = program.isInside(read);
  Value otherwise =
      scalarOf(padding ? padding : f.constant(read->type, isa<Float8E8M0FNUType>(read->type)));
  Access access = accessTo(*read->tensor->home, read->operands, isInside);
  if (access.axes.empty()) {
    auto load = [&]() -> Value { return memref::LoadOp::create(b, access.memref, access.indices); };
    return {constantOf(isInside) == 1
                ? load()
                : b.branch(scalarOf(isInside), read->type, load, [&] { return otherwise; })};
  }
  auto type = cast<VectorType>(typeOver(access.axes, read->type));
  if (access.offsets)
    return {vector::GatherOp::create(b, type, access.memref, access.indices, access.offsets,
                                     access.mask, b.broadcast(otherwise, type.getShape())),
            access.axes};
  auto inBounds = llvm::map_to_vector(access.axes, [&](Expr axis) {
    return !isRagged(axis) && !llvm::is_contained(access.cut, axis);
  });
  AffineMap map =
      AffineMap::getMultiDimMapWithTargets(access.indices.size(), access.dims, b.getContext());
  return {vector::TransferReadOp::create(b, type, access.memref, access.indices, otherwise, map,
                                         inBounds),
          access.axes};
}

void KernelWriter::store() {
  Tile tile = evaluate(step.value);
  Access access = accessTo(*step.output->home, step.indices, f.truth(true));
  Value value = spread(tile, access.axes);
  if (access.axes.empty()) {
    memref::StoreOp::create(b, value, access.memref, access.indices);
  } else if (access.offsets) {
    vector::ScatterOp::create(b, Type(), access.memref, access.indices, access.offsets, access.mask,
                              value);
  } else {
    auto inBounds = llvm::map_to_vector(access.axes, [&](Expr axis) { return !isRagged(axis); });
    AffineMap map =
        AffineMap::getMultiDimMapWithTargets(access.indices.size(), access.dims, b.getContext());
    vector::TransferWriteOp::create(b, value, access.memref, access.indices, map, inBounds);
  }
}

} // namespace mlir::tile::program
