// A pointer has no size, so the launcher compares the ranges of addresses that the kernel can reach
// through each.
#include "pipeline/schedule/variants/Apart.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Operands.h"
#include "pipeline/analysis/Order.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/schedule/variants/Spans.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

using Arguments = llvm::SetVector<Value>;

/// The kernel's own memory is none of them, and overlaps none.
static Arguments writtenArgumentsOf(func::FuncOp kernel) {
  Arguments written;
  kernel.walk([&](AccessOpInterface access) {
    if (writesMemory(access) && isa<BlockArgument>(viewOf(access).getArgument()))
      written.insert(viewOf(access).getArgument());
  });
  return written;
}

static Arguments operandsBehindWrites(func::FuncOp kernel) {
  // Past a fence it may read what another kernel has written.
  if (kernel.walk([](FenceOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return {};
  AccessOrder order(kernel);
  Arguments operands;
  kernel.walk([&](MmaOp product) {
    for (Operand operand : {Operand(product, Side::Left), Operand(product, Side::Right)}) {
      SmallVector<LoadOp> reads = operand.ingredients();
      reads.append({operand.stored.getDefiningOp<LoadOp>(), operand.roundedRead()});
      for (LoadOp read : reads)
        if (read && read->getParentOfType<scf::ForOp>() && order.mayFollowWrite(read) &&
            isa<BlockArgument>(viewOf(read).getArgument()))
          operands.insert(viewOf(read).getArgument());
    }
  });
  operands.set_subtract(writtenArgumentsOf(kernel));
  return operands;
}

bool hasOperandBehindWrite(func::FuncOp kernel) { return !operandsBehindWrites(kernel).empty(); }

/// In elements from its argument's first.
static std::optional<Span> reachOf(AccessOpInterface access, Spans &spans) {
  ArithBuilder &b = spans.b;
  ViewOp view = viewOf(access);
  std::optional<Span> reach = spans.of(view.getOffset());
  if (Value offsets = access.getOffsets()) {
    std::optional<Span> own = spans.of(offsets);
    reach = reach && own ? std::optional(spans.sum(*reach, *own)) : std::nullopt;
  }
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    std::optional<Span> place = spans.of(index), stride = spans.of(view.getStrides()[dim]);
    if (!reach || !place || !stride)
      return std::nullopt;
    for (auto [own, size, isInBounds] :
         llvm::zip(access.getDims(), access.getTileType().getShape(), access.getInBounds())) {
      if (own != int64_t(dim))
        continue;
      place->greatest = b.add(place->greatest, size - 1);
      if (std::optional<Span> end = isInBounds ? std::nullopt : spans.of(view.getSizes()[dim]))
        place->greatest = b.max(b.min(place->greatest, b.sub(end->greatest, 1)), 0);
    }
    spans.require(b.bitAnd(b.le(0, place->least), b.le(0, stride->least)));
    reach = spans.sum(*reach, spans.product(*place, *stride, /*areNonNegative=*/true));
  }
  return reach;
}

/// From the first byte to the one after the last.
static std::optional<Span> addressesOf(Value argument, ArrayRef<AccessOpInterface> accesses,
                                       Spans &spans) {
  std::optional<Span> all;
  for (AccessOpInterface access : accesses) {
    if (viewOf(access).getArgument() != argument)
      continue;
    std::optional<Span> reach = reachOf(access, spans);
    if (!reach)
      return std::nullopt;
    ArithBuilder &b = spans.b;
    unsigned bytes = storageBytes(access.getTileType());
    Span own{b.mul(reach->least, bytes), b.mul(b.add(reach->greatest, 1), bytes)};
    all = all ? spans.either(*all, own) : own;
  }
  Value start = AddressOfOp::create(spans.b, argument, /*written=*/false, /*at_launch=*/true);
  return spans.sum(*all, {start, start});
}

LogicalResult assumeOperandsApart(func::FuncOp kernel) {
  Arguments operands = operandsBehindWrites(kernel), written = writtenArgumentsOf(kernel);
  SmallVector<AccessOpInterface> accesses;
  SmallVector<Value> places;
  kernel.walk([&](AccessOpInterface access) {
    Value argument = viewOf(access).getArgument();
    if (!operands.contains(argument) && !written.contains(argument))
      return;
    accesses.push_back(access);
    llvm::append_range(places, llvm::drop_end(placeOf(access), bool(access.getMask())));
  });
  Spans spans(gridOf(kernel), Spans::All);
  spans.bound(places);

  SmallVector<Span> targets;
  for (Value argument : written) {
    std::optional<Span> target = addressesOf(argument, accesses, spans);
    if (!target)
      return failure();
    targets.push_back(*target);
  }
  ArithBuilder &b = spans.b;
  bool hasGained = false;
  for (Value operand : operands) {
    std::optional<Span> source = addressesOf(operand, accesses, spans);
    if (!source)
      continue;
    for (const Span &target : targets)
      RequireOp::create(
          b, b.bitOr(b.le(source->greatest, target.least), b.le(target.greatest, source->least)),
          "'" + argumentName(operand) + "' might overlap what the kernel writes");
    kernel.setArgAttr(cast<BlockArgument>(operand).getArgNumber(), "llvm.noalias", b.getUnitAttr());
    hasGained = true;
  }
  return success(hasGained);
}

} // namespace mlir::tile
