// A source may deal a flat grid's points to rows and columns in an order of its own: by divisions
// in i32, or in bands, as Triton's kernels do. The order is the compiler's to choose, and it needs
// two axes to see which blocks share a read.
//
// That arithmetic visits each row and column once only if nothing in it wraps, which no range can
// prove. So the flat axis stays, and the launch picks between the two forms:
//
//   counts   fits ? (1, rows, columns) : (count, 1, 1)
//   row      fits ? second point : what the source computes from the first
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/normalize/Hoisting.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Symbols.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {
namespace {
/// `point` is `quotient * divisor + remainder`.
struct Division {
  Value quotient, remainder, divisor;
  SmallVector<Operation *> steps;
};

/// How a row and a column come from a point.
struct Dealing {
  Value row, column;
  /// The ops that compute them.
  SmallVector<Operation *> steps;
  /// What the point is first divided by: the points in a band, or in a row if there are no bands.
  Value divisor;
  Value bandRows = {}, rows = {};
};
} // namespace

/// The first of the ops that have these operands, in either order if they commute.
template <typename... Ops>
static Operation *userOf(Value lhs, Value rhs = {}) {
  for (Operation *user : lhs.getUsers()) {
    if (!isa<Ops...>(user))
      continue;
    bool isLeft = user->getOperand(0) == lhs;
    if ((isLeft || user->hasTrait<OpTrait::IsCommutative>()) &&
        (!rhs || user->getOperand(isLeft) == rhs))
      return user;
  }
  return nullptr;
}

static Value otherOperand(Operation *op, Value one) {
  return op->getOperand(op->getOperand(0) == one);
}

static Operation *quotientOf(Value x, Value divisor = {}) {
  return userOf<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(x, divisor);
}

static Operation *remainderOf(Value x, Value divisor) {
  return userOf<arith::RemSIOp, arith::RemUIOp>(x, divisor);
}

static std::optional<Division> divisionOf(Value point, Value divisor = {}) {
  Operation *quotient = quotientOf(point, divisor);
  if (!quotient)
    return std::nullopt;
  Value whole = quotient->getResult(0);
  divisor = quotient->getOperand(1);
  if (Operation *rest = remainderOf(point, divisor))
    return Division{whole, rest->getResult(0), divisor, {quotient, rest}};
  Operation *start = userOf<arith::MulIOp>(whole, divisor);
  if (Operation *rest = start ? userOf<arith::SubIOp>(point, start->getResult(0)) : nullptr)
    return Division{whole, rest->getResult(0), divisor, {quotient, start, rest}};
  return std::nullopt;
}

/// Matches this, where `band` and `within` are the point's quotient and remainder:
///
///   first = band * bandRows            height = min(rows - first, bandRows)
///   row = first + within % height      column = within / height
///
/// The row may take the point's own remainder, which only rotates each column of a band.
static std::optional<Dealing> bandsOf(Value point, const Division &bands) {
  for (Operation *product : bands.quotient.getUsers()) {
    if (!isa<arith::MulIOp>(product))
      continue;
    Value first = product->getResult(0), bandRows = otherOperand(product, bands.quotient);
    for (Operation *left : first.getUsers()) {
      if (!isa<arith::SubIOp>(left) || left->getOperand(1) != first)
        continue;
      Operation *least = userOf<arith::MinSIOp, arith::MinUIOp>(left->getResult(0), bandRows);
      if (!least)
        continue;
      Value height = least->getResult(0);
      Operation *column = quotientOf(bands.remainder, height);
      Operation *step = remainderOf(bands.remainder, height);
      step = step ? step : remainderOf(point, height);
      Operation *row = step ? userOf<arith::AddIOp>(first, step->getResult(0)) : nullptr;
      if (!row || !column)
        continue;
      Dealing dealing{row->getResult(0), column->getResult(0), bands.steps, bands.divisor,
                      bandRows,          left->getOperand(0)};
      dealing.steps.append({product, left, least, step, row, column});
      return dealing;
    }
  }
  return std::nullopt;
}

static std::optional<Dealing> dealingOf(BlockArgument point) {
  Value number = point;
  if (point.hasOneUse() && isa<arith::IndexCastOp, arith::IndexCastUIOp>(*point.user_begin()))
    number = point.user_begin()->getResult(0);
  std::optional<Division> division = divisionOf(number);
  if (!division || bitWidthOf(number.getType()) < 32)
    return std::nullopt;
  std::optional<Dealing> dealing = bandsOf(number, *division);
  // FlatGrids.cpp splits an axis outright where it is divided in 64 bits.
  if (!dealing && number != point)
    dealing = {division->quotient, division->remainder, division->steps, division->divisor};
  if (!dealing)
    return std::nullopt;
  auto isStep = [&](Operation *op) { return llvm::is_contained(dealing->steps, op); };
  auto isHidden = [&](Operation *step) {
    Value result = step->getResult(0);
    return result == dealing->row || result == dealing->column ||
           llvm::all_of(result.getUsers(), isStep);
  };
  return llvm::all_of(number.getUsers(), isStep) && llvm::all_of(dealing->steps, isHidden)
             ? dealing
             : std::nullopt;
}

/// What `value` is the product of, provided that no factor is negative and that the product fits in
/// an i32. No step on the way to it can then wrap, unless a factor of zero hides that.
static Monomial factorsIfSmall(Value value) {
  constexpr unsigned maxSteps = 16;
  Monomial product;
  SmallVector<Value> pending{value};
  for (unsigned steps = 0; !pending.empty(); ++steps) {
    Value next = pending.pop_back_val();
    Operation *op = steps < maxSteps ? next.getDefiningOp() : nullptr;
    int64_t constant = getConstantIntValue(next).value_or(0);
    if (constant > 0 && constant <= INT32_MAX / product.coefficient)
      product.coefficient *= constant;
    else if (isa_and_present<arith::MulIOp, arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
             bitWidthOf(op->getOperand(0).getType()) >= 32)
      llvm::append_range(pending, op->getOperands());
    else if (isa_and_present<arith::MaxSIOp>(op) && matchPattern(op->getOperand(1), m_Zero()))
      pending.push_back(op->getOperand(0));
    else
      product.factors.push_back(next);
  }
  return product;
}

/// Whether no factor is negative and the product fits in an i32. It tests only what ranges leave
/// open, and is false if even 64 bits might not hold the product.
static Value buildIsSmall(ArithBuilder &b, const Polynomial &product, Symbols &symbols) {
  int64_t greatest = symbols.integers.interval(product).greatest;
  Value isSmall = b.boolean(greatest < INT64_MAX);
  for (Value factor : product.terms().front().factors)
    if (symbols.integers.interval(factor).least < 0)
      isSmall = b.both(isSmall, b.le(0, factor));
  return greatest <= INT32_MAX ? isSmall
                               : b.both(isSmall, b.le(symbols.build(b, product), INT32_MAX));
}

/// The launch repeats the grid's counts up to 15 times, in trees of at most 10,000 terms.
static bool isShortAtLaunch(Value value) {
  constexpr size_t maxTerms = 500;
  Value culprit;
  std::optional<runtime::Expression> tree = launchExpression(value, culprit);
  return tree && termsOf(*tree) <= maxTerms;
}

static void addAxes(GridOp grid, unsigned axis, const Dealing &dealing) {
  Value count = grid.getCounts()[axis];
  Monomial all = factorsIfSmall(count), divisor = factorsIfSmall(dealing.divisor);
  std::optional<Monomial> height = all.over(divisor), width = divisor;
  SmallVector<Value> inputs{dealing.divisor};
  if (dealing.bandRows) {
    height = factorsIfSmall(dealing.rows);
    width = divisor.over(factorsIfSmall(dealing.bandRows));
    inputs.append({dealing.bandRows, dealing.rows});
  }
  if (!width || !llvm::all_of(inputs, isShortAtLaunch) || failed(hoistBefore(inputs, grid)))
    return;

  ArithBuilder b(grid);
  // The caller of a Triton kernel gives the count, and only the launch can tell if it is a
  // multiple.
  if (!height)
    height =
        Monomial{1, {b.divUnsigned(count, b.max(b.convert(dealing.divisor, b.getIndexType()), 1))}};
  Symbols symbols;
  Polynomial points = Polynomial(*height) * *width;
  Value rows = symbols.build(b, *height), columns = symbols.build(b, *width);
  Value fits = buildIsSmall(b, points, symbols);
  if (points != all)
    fits = b.both(fits, b.eq(b.mul(rows, columns), count));
  if (dealing.bandRows)
    fits = b.both(fits, b.both(buildIsSmall(b, divisor, symbols), b.lt(0, dealing.bandRows)));
  if (matchPattern(fits, m_Zero()) || !isShortAtLaunch(fits))
    return;

  grid->setOperand(axis, b.select(fits, 1, count));
  for (auto [value, length] : {std::pair(dealing.row, rows), {dealing.column, columns}}) {
    b.setInsertionPoint(grid);
    grid->insertOperands(grid->getNumOperands(), b.select(fits, length, 1));
    Value point = grid.getBody()->addArgument(b.getIndexType(), value.getLoc());
    auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
    b.setInsertionPointAfterValue(value);
    Value chosen = b.select(fits, b.convert(point, value.getType()), value);
    for (OpOperand *use : uses)
      if (!llvm::is_contained(dealing.steps, use->getOwner()))
        use->set(chosen);
  }
}

void exposeGridAxes(GridOp grid) {
  // Only products gain enough from their neighbours to pay for one more axis.
  if (!grid.walk([](vector::ContractionOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return;
  for (BlockArgument point : grid.getBody()->getArguments())
    if (std::optional<Dealing> dealing = dealingOf(point))
      return addAxes(grid, point.getArgNumber(), *dealing);
}

} // namespace mlir::tile
