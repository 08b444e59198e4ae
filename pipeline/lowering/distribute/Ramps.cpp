#include "pipeline/lowering/distribute/Ramps.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/lowering/distribute/Distributor.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {

using Order = arith::CmpIPredicate;

static unsigned widthOf(Value integer) { return bitWidthOf(integer.getType()); }

/// It holds modulo the range of the tile's type.
static std::optional<Polynomial> polynomialOf(Value tile, IntegerAnalysis &integers) {
  return widthOf(tile) == 64   ? integers.polynomial(tile)
         : widthOf(tile) == 32 ? integers.polynomialModulo32(tile)
                               : std::nullopt;
}

/// The weights of a tile, if they are small constants.
static std::optional<SmallVector<int64_t>> weightsOf(Value tile, IntegerAnalysis &integers) {
  constexpr int64_t mostWeight = 1 << 20;
  std::optional<Polynomial> sum = polynomialOf(tile, integers);
  if (!sum)
    return std::nullopt;
  SmallVector<int64_t> weights;
  for (Bits bit : splitBits(shapeOf(tile).allBits())) {
    std::optional<int64_t> weight = sum->weight(bit).asConstant();
    if (!weight || *weight < -mostWeight || *weight > mostWeight)
      return std::nullopt;
    weights.push_back(*weight);
  }
  return weights;
}

/// `x < bound` is the same for a run of elements that count up from a multiple of its length, if
/// the bound is such a multiple too. Gives the index bits that number the longest such run.
static Bits runBitsOf(arith::CmpIOp op, IntegerAnalysis &integers) {
  using enum arith::CmpIPredicate;
  if (op.getPredicate() == eq || op.getPredicate() == ne)
    return 0;
  bool isMirrored = llvm::is_contained({sgt, sle, ugt, ule}, op.getPredicate());
  std::optional<Polynomial> x = polynomialOf(op->getOperand(isMirrored), integers),
                            bound = polynomialOf(op->getOperand(!isMirrored), integers);
  if (!x || !bound)
    return 0;
  Bits run = 0;
  Polynomial rest = *x;
  for (int64_t length = 2;; length *= 2) {
    const Monomial *next = llvm::find_if(rest.terms(), [&](const Monomial &term) {
      return term.bit && term.factors.empty() && term.coefficient == length / 2;
    });
    auto isMultiple = [&](const Monomial &term) {
      unsigned zeros = std::countr_zero(uint64_t(term.coefficient));
      for (Value factor : term.factors)
        zeros += integers.zeroBits(factor);
      return zeros >= llvm::Log2_64(length);
    };
    if (next == rest.terms().end())
      return run;
    Bits bit = next->bit;
    rest = rest - *next;
    if (((rest.bits() | bound->bits()) & bit) || !llvm::all_of(bound->terms(), isMultiple) ||
        !llvm::all_of(rest.terms(), isMultiple))
      return run;
    run |= bit;
  }
}

Ramps::Ramps(Operation *kernel) {
  IntegerAnalysis integers;
  auto survey = [&](Value tile) {
    constexpr int64_t margin = int64_t{1} << 28;
    if (auto weights = weightsOf(tile, integers)) {
      int64_t most = llvm::maxIntN(widthOf(tile)) - margin;
      ramps[tile] = {std::move(*weights), !integers.interval(tile).isWithin(-most, most)};
    }
  };
  kernel->walk([&](Operation *op) {
    // A row's few tests are not worth a bound's registers, unless they mask a matrix.
    if (isa<arith::CmpIOp>(op) && isTile(op->getResult(0)) &&
        (shapeOf(op->getResult(0)).rank() > 1 ||
         llvm::any_of(op->getUsers(), llvm::IsaPred<vector::BroadcastOp, vector::ShapeCastOp>)))
      llvm::for_each(op->getOperands(), survey);
    if (auto compare = dyn_cast<arith::CmpIOp>(op); compare && isTile(compare))
      idleBits[op] = runBitsOf(compare, integers);
  });
}

/// Each of a thread's elements of a ramp, less the first.
static SmallVector<int64_t> risesOf(ArrayRef<int64_t> weights, ArrayRef<Bits> registers) {
  return llvm::map_to_vector(registers, [&](Bits index) {
    return llvm::sum_of(
        llvm::map_range(splitBits(index), [&](Bits bit) { return weights[llvm::Log2_32(bit)]; }));
  });
}

namespace {
/// Tests whether the elements from `lowest` to `lowest + span` are below one bound, or at most it.
class Threshold {
public:
  /// For signed elements that do not wrap. A bound beyond them all is as good as one just beyond.
  static Threshold plain(ArithBuilder &b, Value lowest, int64_t span, Value bound, bool isClosed) {
    Value near = b.clamp(bound, b.sub(lowest, 1), b.add(lowest, span + 1));
    return {b.add(b.convert(b.sub(near, lowest), b.getI32Type()), isClosed)};
  }

  /// The elements that pass are those from the type's least value up to the bound. Counted from
  /// `lowest`, that is an arc of the circle on which the type wraps.
  static Threshold arc(ArithBuilder &b, Value lowest, int64_t span, Value bound, bool isClosed,
                       bool isSigned) {
    Value start = b.sub(isSigned ? llvm::minIntN(widthOf(lowest)) : 0, lowest),
          end = b.sub(bound, lowest);
    auto near = [&](Value x) {
      return b.convert(b.select(b.ltUnsigned(x, span + 1), x, span + 1), b.getI32Type());
    };
    return {b.add(near(end), isClosed), near(start), b.ltUnsigned(end, start)};
  }

  Value passes(ArithBuilder &b, int64_t height) const {
    auto isBelow = [&](Value x) {
      return arith::CmpIOp::create(b, Order::slt, b.i32(height), x).getResult();
    };
    return start ? b.bitXor(isBelow(end), b.bitXor(isBelow(start), goesRound)) : isBelow(end);
  }

  Value end, start = {}, goesRound = {};
};
} // namespace

bool Ramps::distributeComparison(arith::CmpIOp op, unsigned side, Distributor &d) const {
  // A bound takes some instructions to prepare, so many elements must share each.
  constexpr size_t leastSharing = 8;
  using enum arith::CmpIPredicate;
  auto isOneOf = [&](std::initializer_list<Order> some) {
    return llvm::is_contained(some, op.getPredicate());
  };
  auto ramp = ramps.find(op.getOperand(side));
  if (ramp == ramps.end() || isOneOf({eq, ne}))
    return false;
  SmallVector<Bits> registers = d.layoutOf(op).registers();
  SmallVector<int64_t> rises = risesOf(ramp->second.weights, registers);
  const Registers &bounds = d[op.getOperand(1 - side)];
  llvm::MapVector<Value, Threshold> thresholds;
  llvm::MapVector<std::pair<int64_t, Value>, Value> tests;
  for (auto [index, rise] : llvm::zip(registers, rises))
    thresholds.try_emplace(bounds.at(index)), tests.try_emplace({rise, bounds.at(index)});
  if (tests.size() < leastSharing * thresholds.size())
    return false;

  // A lower bound is the negation of an upper one.
  ArithBuilder &b = d.b;
  bool isUpper = isOneOf({slt, sle, ult, ule}) == (side == 0),
       isSigned = isOneOf({slt, sle, sgt, sge});
  bool isClosed = isOneOf({sle, sge, ule, uge}) == isUpper;
  auto [least, most] = std::ranges::minmax(rises);
  Value lowest = b.add(d[ramp->first].at(0), least);
  for (auto &[bound, threshold] : thresholds)
    threshold = isSigned && !ramp->second.mayWrap
                    ? Threshold::plain(b, lowest, most - least, bound, isClosed)
                    : Threshold::arc(b, lowest, most - least, bound, isClosed, isSigned);
  for (auto &[key, test] : tests)
    test = b.bitXor(thresholds[key.second].passes(b, key.first - least), !isUpper);
  for (auto [index, rise] : llvm::zip(registers, rises))
    d[op].set(index, tests[{rise, bounds.at(index)}]);
  return true;
}

/// The constant and the bound of a test `constant < bound`.
static std::optional<std::pair<int64_t, Value>> asUpperBound(Value test) {
  auto op = test.getDefiningOp<arith::CmpIOp>();
  if (!op || op.getPredicate() != arith::CmpIPredicate::slt || !op.getRhs().getType().isInteger(32))
    return std::nullopt;
  std::optional<int64_t> constant = getConstantIntValue(op.getLhs());
  return constant ? std::optional(std::pair(*constant, op.getRhs())) : std::nullopt;
}

/// One comparison serves for two upper bounds on the same ramp. Gives whether these are such.
static bool mergeUpperBounds(arith::AndIOp op, Distributor &d) {
  SmallVector<Bits> registers = d.layoutOf(op).registers();
  auto boundsAt = [&](Bits index) {
    return std::pair(asUpperBound(d[op.getLhs()].at(index)),
                     asUpperBound(d[op.getRhs()].at(index)));
  };
  auto areAlike = [&](Bits index) {
    auto [x, y] = boundsAt(index);
    return x && y && x->first == y->first;
  };
  if (!llvm::all_of(registers, areAlike))
    return false;
  DenseMap<std::pair<Value, Value>, Value> least;
  DenseMap<std::pair<int64_t, Value>, Value> tests;
  for (Bits index : registers) {
    auto [x, y] = boundsAt(index);
    Value &room = least[{x->second, y->second}];
    room = room ? room : d.b.min(x->second, y->second);
    Value &test = tests[{x->first, room}];
    test = test ? test
                : arith::CmpIOp::create(d.b, arith::CmpIPredicate::slt, d.b.i32(x->first), room);
    d[op].set(index, test);
  }
  return true;
}

bool Ramps::distribute(Operation *op, Distributor &d) const {
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    if (!distributeComparison(compare, 0, d) && !distributeComparison(compare, 1, d))
      distributeElementwise(op, d);
    // An access whose mask is one value along each run needs no branch for runs that it cuts.
    const Layout &layout = d.layoutOf(compare);
    Bits idle = idleBits.lookup(op) & layout.registerBits();
    for (Bits index : layout.registers())
      d[compare].set(index, d[compare].at(index & ~idle));
    return true;
  }
  auto both = dyn_cast<arith::AndIOp>(op);
  return both && mergeUpperBounds(both, d);
}

} // namespace mlir::tile
