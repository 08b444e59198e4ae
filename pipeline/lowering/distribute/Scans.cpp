// The rule for tile.scan, within each warp.
//
// It goes up the bits of the dimension. Each bit joins two runs into one, whose total goes on to
// the next bit. On the way back down, each run learns what all before it come to.
#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {
namespace {

class WarpScan {
public:
  /// By each run's first register.
  using Runs = std::map<Bits, Value>;

  WarpScan(ScanOp op, Distributor &d) : d(d), kind(op.getKind()), layout(d.layoutOf(op)) {}

  /// What precedes each run, or null where nothing does. `bits` are those that number the runs.
  Runs before(const Runs &totals, ArrayRef<Bits> bits) {
    if (bits.empty())
      return {};
    return bits[0] & layout.registerBits() ? acrossRegisters(totals, bits)
                                           : acrossLanes(totals, bits);
  }

  Value join(Value x, Value y) { return x && y ? combine(d.b, kind, x, y) : x ? x : y; }

private:
  Runs acrossRegisters(const Runs &totals, ArrayRef<Bits> bits) {
    ArrayRef<Bits> own = bits.take_while([&](Bits bit) { return bit & layout.registerBits(); });
    Bits within = LinearMap(own).reach();
    Runs joined, result;
    for (auto [index, total] : totals) {
      Value &sum = joined[index & ~within];
      result[index] = std::exchange(sum, join(sum, total));
    }
    Runs earlier = before(joined, bits.drop_front(own.size()));
    for (auto &[index, sum] : result)
      sum = join(earlier[index & ~within], sum);
    return result;
  }

  Runs acrossLanes(const Runs &totals, ArrayRef<Bits> bits) {
    ArithBuilder &b = d.b;
    unsigned lane = 1U << (llvm::find(layout.lanes(), bits[0]) - layout.lanes().begin());
    Value isUpper = b.ne(b.bitAnd(d.thread(), lane), 0);
    Runs joined, lower;
    for (auto [index, total] : totals) {
      Value other = d.swapLanes(total, lane);
      joined[index] = join(total, other);
      lower[index] = b.select(isUpper, other, identityOf(b, kind, total.getType()));
    }
    Runs earlier = before(joined, bits.drop_front());
    for (auto &[index, sum] : lower)
      sum = join(earlier[index], sum);
    return lower;
  }

  Distributor &d;
  vector::CombiningKind kind;
  const Layout layout;
};

} // namespace

LogicalResult distributeOp(ScanOp op, Distributor &d) {
  const Registers &source = d[op.getSource()];
  if (!d.target.chip.hasShuffle)
    return op.emitError() << d.target.chip.name << " has no shuffles; use vector.scan";
  if (warpsAlongScan(op, source.layout))
    return op.emitError("this scan needs a buffer; run expose-scratch before this pass");
  WarpScan scan(op, d);
  WarpScan::Runs elements;
  for (Bits index : source.layout.registers())
    elements[index] = source.at(index);
  WarpScan::Runs earlier =
      scan.before(elements, splitBits(source.layout.shape().mask(op.getDim())));
  for (auto [index, element] : elements) {
    Value sum = op.getExclusive() ? earlier[index] : scan.join(earlier[index], element);
    d[op].set(index, sum ? sum : identityOf(d.b, op.getKind(), element.getType()));
  }
  return success();
}

} // namespace mlir::tile
