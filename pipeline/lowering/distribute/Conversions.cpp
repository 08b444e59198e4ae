// The rules for tile.convert_layout, which carries out a plan from layout/Conversion.h, and for
// tile.slice.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/layout/Conversion.h"
#include "pipeline/lowering/distribute/Addressing.h"

namespace mlir::tile {

static void exchange(Distributor &d, const Exchange &plan, const Registers &from, Registers &to) {
  ArithBuilder &b = d.b;
  const Layout &layout = to.layout;
  Value own = d.threadPart(layout.threads());
  // Lanes that hold copies at the source fetch from the copy nearest to them.
  Value ownLane = b.bitXor(d.threadPart(layout.threads().then(plan.sourceLane)),
                           b.bitAnd(d.thread(), LinearMap(from.layout.lanes()).ignored()));
  SmallVector<Bits> choices = splitBits(plan.choices);

  for (Bits index : layout.registers()) {
    Bits held = index & from.layout.registerBits();
    Value lane = plan.shuffles ? b.bitXor(ownLane, plan.sourceLane(index)) : Value();
    auto fetch = [&](auto &self, Bits source, ArrayRef<Bits> open) -> Value {
      if (open.empty())
        return lane ? d.shuffle(from.at(source), lane, gpu::ShuffleMode::IDX) : from.at(source);
      Value clear = self(self, source, open.drop_front());
      if (!layout.shape().contains(source | open[0]))
        return clear;
      Value set = self(self, source | open[0], open.drop_front());
      return b.select(b.ne(b.bitAnd(own, open[0]), 0), set, clear);
    };
    to.set(index, fetch(fetch, held, choices));
  }
}

static void roundTrip(Distributor &d, const RoundTrip &plan, Value scratch, const Registers &from,
                      Registers &to) {
  for (Bits round : to.layout.registers(~plan.rounds)) {
    if (round)
      d.barrier();
    SharedTransfer transfer{d.bufferOf(scratch), plan.offsets, plan.rounds, round};
    transfer.store(d, from);
    d.barrier();
    transfer.load(d, to);
  }
}

LogicalResult distributeOp(SliceOp op, Distributor &d) {
  const Registers &whole = d[op.getSource()];
  Registers &part = d[op];
  const TileShape &shape = whole.layout.shape();
  Bits start = shape.indexOf(op.getStart());
  Bits lanes = part.layout.threads().ignored() & ~whole.layout.threads().ignored();
  if (part.layout != slicedLayout(op, whole.layout) ||
      lanes >> (d.target.chip.hasShuffle ? d.block.laneBits : 0))
    return op.emitError(
        "this slice needs a buffer; run infer-layouts and expose-scratch before this pass");
  Bits holder =
      whole.layout.threads().inverse(shape.indexBits())(start & whole.layout.threads().reach());
  Value lane = d.b.bitOr(d.b.bitAnd(d.thread(), (d.target.chip.warpSize - 1) & ~lanes), holder);
  for (Bits index : part.layout.registers()) {
    Value held =
        whole.at(part.layout.shape().mapTo(shape)(index) | (start & whole.layout.registerBits()));
    part.set(index, lanes ? d.shuffle(held, lane, gpu::ShuffleMode::IDX) : held);
  }
  return success();
}

LogicalResult distributeOp(ConvertLayoutOp op, Distributor &d) {
  const Registers &from = d[op.getSource()];
  Registers &to = d[op];
  if (!op.getScratch()) {
    std::optional<Exchange> plan = planExchange(from.layout, to.layout, d.target.chip.hasShuffle);
    if (!plan)
      return op.emitError("this conversion needs a buffer; run expose-scratch before this pass");
    exchange(d, *plan, from, to);
    return success();
  }
  VectorType scratch = op.getScratch().getType().getTile();
  RoundTrip plan =
      planRoundTrip(from.layout, to.layout, storageBytes(scratch), scratch.getNumElements());
  if (plan.scratchElements > scratch.getNumElements() ||
      scratch.getElementType() != op.getType().getElementType())
    return op.emitError() << "this conversion needs a buffer of " << plan.scratchElements << " x "
                          << op.getType().getElementType();
  roundTrip(d, plan, op.getScratch(), from, to);
  return success();
}

} // namespace mlir::tile
