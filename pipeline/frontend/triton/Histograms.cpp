// The rule for tt.histogram.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

namespace mlir::tile::tt {

/// Each trip compares all the elements with as many bins as a tile has room for.
static Values histogram(HistogramOp op, Importer &b) {
  constexpr int64_t mostElements = 1 << 14;
  int64_t count = op.getSource().getType().getNumElements(), bins = op.getType().getNumElements();
  int64_t each = std::gcd(
      bins, int64_t(llvm::bit_floor(uint64_t(std::max<int64_t>(mostElements / count, 1)))));
  Value values = b[op.getSource()];
  values =
      b.convert(values, b.getIntegerType(std::max(bitWidthOf(getElementTypeOrSelf(values)), 32U)));
  if (op.getMask())
    values = b.select(b[op.getMask()], values, -1);
  SmallVector<int64_t> pairs{each, count}, groups{bins / each, each};
  auto countGroup = [&](OpBuilder &nested, Location loc, Value group, ValueRange counts) {
    ArithBuilder in(loc, nested);
    Value bin = in.add(in.iota(pairs, 0), in.broadcast(in.mul(group, each), pairs));
    Value hits = in.eq(in.broadcast(values, pairs), in.convert(bin, getElementTypeOrSelf(values)));
    Value sums = buildReduction(in, vector::CombiningKind::ADD,
                                in.convertUnsigned(hits, in.getI32Type()), 1);
    Value isOwn = in.eq(in.iota(groups, 0), in.broadcast(group, groups));
    scf::YieldOp::create(in, in.select(isOwn, in.broadcast(sums, groups), counts[0]));
  };
  auto loop = scf::ForOp::create(b, b.i32(0), b.i32(groups[0]), b.i32(1),
                                 b.broadcast(b.i32(0), groups), countGroup);
  return {b.reshape(loop.getResult(0), bins)};
}

void addHistogramRules(Rules &rules) { rules.add(histogram); }

} // namespace mlir::tile::tt
