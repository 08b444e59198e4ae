// Assertions for the simulator, which sees only addresses, and so cannot tell that an index has run
// off one row into the next.

#include "pipeline/lowering/distribute/IndexChecks.h"

#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/lowering/distribute/Addressing.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

/// How many dimensions a cropped view has before its argument's.
static unsigned addedDims(ViewOp view) {
  return view.getCropped() ? view.getSizes().size() - view.getArgument().getType().getRank() : 0;
}

/// Whether the element at these coordinates is in range along `dim`, or is left alone for lying
/// past an end.
static Value isAllowed(ArithBuilder &b, AccessOpInterface access, unsigned dim,
                       ArrayRef<Value> coordinates) {
  SmallVector<Value> indices = access.getIndices();
  OperandRange sizes = viewOf(access).getSizes();
  Value isClipped = b.boolean(false);
  for (auto [along, inBounds, coordinate] :
       llvm::zip(access.getDims(), access.getInBounds(), coordinates)) {
    if (along < 0)
      continue;
    // The sum may wrap, so it is not what is compared.
    if (!inBounds)
      isClipped = b.bitOr(isClipped, b.le(b.sub(sizes[along], coordinate), indices[along]));
    indices[along] = b.add(indices[along], coordinate);
  }
  Value isInside = b.ltUnsigned(indices[dim], sizes[dim]);
  if (ViewOp view = viewOf(access); view.getCropped() && dim >= addedDims(view)) {
    Value size = SizeOp::create(b, view.getArgument(), dim - addedDims(view));
    isInside = b.both(isInside, b.ltUnsigned(indices[dim], size));
  }
  return b.bitOr(isClipped, isInside);
}

static Value allAreAllowed(Distributor &d, AccessOpInterface access, unsigned dim) {
  ArithBuilder &b = d.b;
  TileShape shape = access.getTileType().getShape();
  SmallVector<Value> coordinates(shape.rank(), b.index(0));
  if (!access.getMask()) {
    Value first = isAllowed(b, access, dim, coordinates);
    for (auto [coordinate, along, size] :
         llvm::zip(coordinates, access.getDims(), shape.getSizes()))
      coordinate = b.index(along == dim ? size - 1 : 0);
    // The last element that a cropped view lets through may still lie past its argument's end.
    if (ViewOp view = viewOf(access); view.getCropped())
      for (auto [coordinate, along, inBounds] :
           llvm::zip(coordinates, access.getDims(), access.getInBounds()))
        if (along == dim && !inBounds)
          coordinate = b.clamp(b.sub(b.sub(view.getSizes()[dim], access.getIndices()[dim]), 1), 0,
                               coordinate);
    return b.both(first, isAllowed(b, access, dim, coordinates));
  }
  const Registers &mask = d[access.getMask()];
  Bounds bounds(d, mask.layout);
  Value all;
  for (Bits index : mask.layout.registers()) {
    for (auto [own, coordinate] : llvm::enumerate(coordinates)) {
      Value first = d.threadPart(mask.layout.threads().then(shape.coordinateMap(own)));
      coordinate = b.add(b.convert(first, b.getIndexType()), shape.coordinate(index, own));
    }
    Value isIdle = b.bitXor(b.both(bounds.contains(index), mask.at(index)), 1);
    all = b.both(all, b.bitOr(isIdle, isAllowed(b, access, dim, coordinates)));
  }
  return all;
}

static void assertInside(ArithBuilder &b, Value isInside, unsigned dim, StringRef memref) {
  std::string message =
      llvm::formatv("out of bounds: an index leaves dimension {0} of %{1}", dim, memref);
  cf::AssertOp::create(b, isInside, message);
}

void distributeOp(CheckIndicesOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  const Layout &layout = d[op.getStarts().front()].layout;
  Bounds bounds(d, layout);
  SmallVector<Value> allInside(op.getStarts().size());
  for (Bits index : layout.registers()) {
    Value isMade = bounds.contains(index);
    for (Value count : op.getCounts())
      isMade = b.both(isMade, b.lt(0, d[count].at(index)));
    for (auto [all, starts, counts, sizes] :
         llvm::zip(allInside, op.getStarts(), op.getCounts(), op.getSizes())) {
      Value start = d[starts].at(index), size = d[sizes].at(index);
      Value isInside = b.both(b.both(b.le(0, start), b.lt(start, size)),
                              b.le(d[counts].at(index), b.sub(size, start)));
      all = b.both(all, b.bitOr(b.bitXor(isMade, 1), isInside));
    }
  }
  for (auto [dim, all] : llvm::enumerate(allInside))
    assertInside(b, all, dim, op.getMemref());
}

void distributeOp(ExpectOp op, Distributor &d) {
  if (!d.target.chip.hasTraps)
    return void(op.emitWarning() << "this assertion is not checked, since " << d.target.chip.name
                                 << " cannot stop a launch");
  const Registers &truths = d[op.getCondition()];
  Bounds bounds(d, truths.layout);
  Value all;
  for (Bits index : truths.layout.registers()) {
    Value exists = bounds.contains(index);
    all = d.b.both(all, exists ? d.b.select(exists, truths.at(index), 1) : truths.at(index));
  }
  cf::AssertOp::create(d.b, all, op.getMessage());
}

void checkIndices(AccessOpInterface access, Distributor &d) {
  // What lies past the end of a vendor's descriptor is the hardware's to judge.
  if (spaceOf(viewOf(access).getArgument()) == Space::Foreign || attr::checked.on(viewOf(access)))
    return;
  // A gather's offsets may cross rows.
  unsigned added = addedDims(viewOf(access));
  for (unsigned dim = added; !access.getOffsets() && dim < access.getIndices().size(); ++dim)
    assertInside(d.b, allAreAllowed(d, access, dim), dim - added,
                 argumentName(viewOf(access).getArgument()));
}

} // namespace mlir::tile
