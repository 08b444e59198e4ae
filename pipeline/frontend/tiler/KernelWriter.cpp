// A kernel's arguments, its grid and its loops.
#include "pipeline/frontend/tiler/KernelWriter.h"

#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile::program {

void addScalars(func::FuncOp kernel, const Signature &signature) {
  for (Expr scalar : signature.scalars.getArrayRef().drop_front(kernel.getNumArguments() -
                                                                signature.buffers.size()))
    (void)kernel.insertArgument(kernel.getNumArguments(), scalar->type, nullptr, kernel.getLoc());
}

void KernelWriter::addBuffers() {
  for (auto [number, buffer] : llvm::enumerate(signature.buffers)) {
    // The launcher has checked that nothing overlaps what a program writes.
    NamedAttrList hints;
    if (step.nest ? llvm::is_contained(step.nest->written, buffer) : buffer == step.output->home)
      hints.set("llvm.noalias", b.getUnitAttr());
    Alignment alignment = alignmentOf(program, *buffer);
    if (alignment == Alignment::Always || (alignment == Alignment::Maybe && assumesAlignment))
      hints.set(attr::align, b.getI64IntegerAttr(fastAlignment));
    MemRefType type = signature.parameterTypeOf(*buffer);
    (void)kernel.insertArgument(number, type, hints.getDictionary(b.getContext()), step.loc);
    Value memref = memrefs[buffer] = kernel.getArgument(number);
    nameValue(memref, nameOf(program, *buffer));

    Exprs sizes = inMemoryOrder(*buffer, buffer->sizes);
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (!constantOf(size) && !uniforms.contains(size))
        uniforms[size] = memref::DimOp::create(b, memref, int64_t(dim));
    if (buffer->type && !buffer->type.getLayout().isIdentity()) {
      auto parts = memref::ExtractStridedMetadataOp::create(b, memref);
      for (auto [dim, stride] : llvm::enumerate(parts.getStrides()))
        uniforms[f.symbol(Kind::Stride, b.getIndexType(), buffer->number, dim)] = stride;
    }
  }
}

/// The rows of an aligned matrix are whole runs of 16 bytes, unless it has only one. Saying so of
/// every dimension of that size spares each access its code for a run that is cut.
void KernelWriter::requireWholeRuns() {
  llvm::MapVector<Expr, int64_t> runs;
  for (Buffer *buffer : signature.buffers)
    if (Exprs sizes = inMemoryOrder(*buffer, buffer->sizes);
        alignmentOf(program, *buffer) == Alignment::Maybe && sizes.size() > 1 &&
        sizes.back()->kind == Kind::Size && typeOf(*buffer).getLayout().isIdentity())
      runs[sizes.back()] = std::max<int64_t>(runs.lookup(sizes.back()),
                                             fastAlignment / storageBytes(buffer->element));
  for (Buffer *buffer : signature.buffers)
    for (auto [dim, size] : llvm::enumerate(inMemoryOrder(*buffer, buffer->sizes)))
      if (runs.contains(size) &&
          (dim + 1 == buffer->sizes.size() ||
           uniforms[size].getDefiningOp()->getOperand(0) == memrefs[buffer])) {
        Value own = memref::DimOp::create(b, memrefs[buffer], int64_t(dim));
        cf::AssertOp::create(b, b.eq(b.remUnsigned(own, runs[size]), 0),
                             "a row must be a multiple of 16 bytes");
      }
}

Tile KernelWriter::evaluateOwn(Expr expr) {
  switch (expr->kind) {
  case Kind::Scalar:
  case Kind::Size:
  case Kind::Stride:
  case Kind::Trip: {
    signature.scalars.insert(expr);
    addScalars(kernel, signature);
    size_t number = llvm::find(signature.scalars, expr) - signature.scalars.begin();
    return {kernel.getArgument(signature.buffers.size() + number)};
  }
  case Kind::Axis: {
    int64_t length = tiling.lengthOf(expr);
    if (length == 1)
      return {starts.at(expr)};
    Value steps = vector::StepOp::create(b, VectorType::get(length, b.getIndexType()));
    return {b.add(steps, b.broadcast(starts.at(expr), length)), {expr}};
  }
  case Kind::Read:
    return read(expr);
  case Kind::Reduce:
    return reduce(expr);
  case Kind::Fold:
    return fold(expr);
  default:
    Expr padded = paddedReadOf(expr);
    return padded ? read(padded, expr->operands[2]) : Tile();
  }
}

bool KernelWriter::isRagged(Expr axis) const {
  int64_t length = tiling.lengthOf(axis);
  return length > 1 &&
         (llvm::is_contained(tiling.held, axis) || !f.exactQuotient(axis->size, f.index(length)));
}

Tile KernelWriter::maskOver(ArrayRef<Expr> axes) {
  Exprs tiled = tiledOf(axes);
  if (llvm::none_of(tiled, [&](Expr axis) { return isRagged(axis); }))
    return {};
  auto bounds = llvm::map_to_vector(tiled, [&](Expr axis) {
    return isRagged(axis) ? b.sub(scalarOf(axis->size), starts.at(axis))
                          : b.index(tiling.lengthOf(axis));
  });
  return {vector::CreateMaskOp::create(b, typeOver(tiled, b.getI1Type()), bounds), tiled};
}

void KernelWriter::hoist(ArrayRef<Expr> roots, ArrayRef<Expr> axes, ArrayRef<Expr> kept) {
  SetVector<Expr> nodes(roots.begin(), roots.end());
  for (size_t next = 0; next < nodes.size(); ++next)
    if (Expr node = nodes[next]; llvm::is_contained(kept, node) || node->dependsOnAny(axes) ||
                                 !llvm::all_of(node->free, [&](Expr x) { return isBound(x); }))
      nodes.insert_range(node->operands);
    else
      evaluate(node);
}

SmallVector<Value> KernelWriter::loopOver(ArrayRef<Expr> all, ValueRange initial,
                                          function_ref<SmallVector<Value>(ValueRange)> body) {
  Exprs axes = llvm::filter_to_vector<4>(all, [&](Expr axis) { return !tiling.isWhole(axis); });
  if (axes.empty())
    return body(initial);
  // Several axes make one loop, which is then pipelined as a whole.
  auto counts = llvm::map_to_vector(
      axes, [&](Expr x) { return f.ceilDiv(x->size, f.index(tiling.lengthOf(x))); });
  bool isFlat = axes.size() > 1;
  auto loop = scf::ForOp::create(b, scalarOf(f.index(0)),
                                 scalarOf(isFlat ? f.product(counts) : axes[0]->size),
                                 scalarOf(f.index(isFlat ? 1 : tiling.lengthOf(axes[0]))), initial,
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  llvm::SaveAndRestore outerValues(values);
  llvm::SaveAndRestore outerStarts(starts);
  for (Expr known : llvm::make_first_range(outerValues.get()))
    if (known->dependsOnAny(axes))
      values.erase(known);
  Value trip = loop.getInductionVar();
  nameValue(trip, isFlat ? "trip" : "k");
  for (auto [axis, count] : llvm::reverse(llvm::zip_equal(axes, counts))) {
    Value own = axis == axes[0] ? trip : b.remUnsigned(trip, scalarOf(count));
    starts[axis] = isFlat ? b.mul(own, tiling.lengthOf(axis)) : own;
    trip = b.divUnsigned(trip, scalarOf(count));
  }
  scf::YieldOp::create(b, body(loop.getRegionIterArgs()));
  return loop.getResults();
}

void KernelWriter::writeGrid(ArrayRef<Expr> axes) {
  SmallVector<OpFoldResult> ends, steps;
  for (Expr axis : axes) {
    ends.push_back(foldedOf(axis->size));
    steps.push_back(b.getIndexAttr(tiling.lengthOf(axis)));
  }
  if (axes.empty())
    ends = steps = {b.getIndexAttr(1)};
  SmallVector<OpFoldResult> zeros(ends.size(), b.getIndexAttr(0));
  auto grid = scf::ForallOp::create(b, zeros, ends, steps, ValueRange(), std::nullopt);
  for (auto [axis, variable] : llvm::zip(axes, grid.getInductionVars())) {
    starts[axis] = variable;
    nameValue(variable, "i");
  }
  endOfPrologue = grid;
  b.setInsertionPointToStart(grid.getBody());
}

LogicalResult KernelWriter::write() {
  b.setLoc(step.loc);
  addBuffers();
  if (assumesAlignment)
    requireWholeRuns();
  for (const Check &check : tiling.conditions)
    cf::AssertOp::create(b, scalarOf(check.condition), check.message);
  if (step.nest) {
    writeGrid(step.axes);
    return copyNest();
  }

  Exprs bound, spanned, looped;
  for (Expr loop : step.loops())
    llvm::append_range(bound, loop->axes());
  for (Expr axis : step.allAxes())
    if (tiling.isWhole(axis))
      starts[axis] = scalarOf(f.index(0));
    else if (llvm::is_contained(step.axes, axis))
      (llvm::is_contained(bound, axis) ? looped : spanned).push_back(axis);
  // The grid's last two axes are those along which blocks may share their reads.
  Exprs tiled = tiledOf(spanned), grid = without(spanned, tiled);
  grid.append(tiled);
  writeGrid(grid);
  if (!looped.empty())
    hoist(step.value, looped);
  loopOver(looped, {}, [&](ValueRange) {
    store();
    return SmallVector<Value>();
  });
  return success();
}

} // namespace mlir::tile::program
