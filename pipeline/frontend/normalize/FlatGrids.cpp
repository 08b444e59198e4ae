// A grid axis of rows x columns points, which the body takes apart by a division, becomes two axes.
// Later passes then see which blocks are neighbours, and no thread divides.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/frontend/normalize/Symbols.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

static bool isQuotientOf(Operation *op, Value point) {
  return isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op) && op->getOperand(0) == point;
}

static bool isRemainderOf(Operation *op, Value point) {
  return isa<arith::RemUIOp, arith::RemSIOp>(op) && op->getOperand(0) == point;
}

/// The affine dialect's divisions test the sign of what they divide.
static LogicalResult signOfPoint(arith::CmpIOp op, PatternRewriter &rewriter) {
  auto point = dyn_cast<BlockArgument>(op.getLhs());
  if (!point || !isa<GridOp>(point.getOwner()->getParentOp()) ||
      op.getPredicate() != arith::CmpIPredicate::slt || !matchPattern(op.getRhs(), m_Zero()))
    return failure();
  rewriter.replaceOp(op, ArithBuilder(op.getLoc(), rewriter).boolean(false));
  return success();
}

/// A value as a product. Unlike its polynomial, this leaves the sums in it whole.
static Monomial factorsOf(Value value) {
  constexpr unsigned maxProducts = 8;
  Monomial product;
  SmallVector<Value> pending{value};
  for (unsigned products = 0; !pending.empty();) {
    Value next = pending.pop_back_val();
    if (std::optional<int64_t> constant = getConstantIntValue(next))
      product.coefficient = int64_t(uint64_t(product.coefficient) * *constant);
    else if (auto op = next.getDefiningOp<arith::MulIOp>(); op && ++products <= maxProducts)
      pending.append({op.getRhs(), op.getLhs()});
    else
      product.factors.push_back(next);
  }
  return product;
}

/// The count of an axis as a product of numbers that are not negative, if it is one.
static std::optional<Monomial> productOf(Value count, Symbols &symbols) {
  if (auto atLeast = count.getDefiningOp<arith::MaxSIOp>();
      atLeast && matchPattern(atLeast.getRhs(), m_Zero()))
    count = atLeast.getLhs();
  Monomial product = factorsOf(count);
  auto isCount = [&](Value x) { return symbols.integers.interval(x).least >= 0; };
  return product.coefficient > 0 && llvm::all_of(product.factors, isCount) ? std::optional(product)
                                                                           : std::nullopt;
}

static void splitAxis(GridOp grid, BlockArgument point, const Monomial &rows,
                      const Monomial &columns, Symbols &symbols, PatternRewriter &rewriter) {
  ArithBuilder b(grid.getLoc(), rewriter);
  unsigned axis = point.getArgNumber();
  Value height = symbols.build(b, rows), width = symbols.build(b, columns);
  Block *body = grid.getBody();
  Value row = body->insertArgument(axis + 1, point.getType(), point.getLoc());
  Value column = body->insertArgument(axis + 2, point.getType(), point.getLoc());

  auto isWidth = [&](Value x) { return Polynomial(factorsOf(x)) == columns; };
  auto isRowStart = [&](Value x) {
    auto product = x.getDefiningOp<arith::MulIOp>();
    return product && llvm::any_of(std::array{0, 1}, [&](int side) {
             Operation *quotient = product->getOperand(side).getDefiningOp();
             return quotient && isQuotientOf(quotient, point) && isWidth(quotient->getOperand(1)) &&
                    isWidth(product->getOperand(1 - side));
           });
  };
  SmallVector<std::pair<Operation *, Value>> replacements;
  for (Operation *user : point.getUsers())
    if (isQuotientOf(user, point) && isWidth(user->getOperand(1)))
      replacements.emplace_back(user, row);
    else if ((isRemainderOf(user, point) && isWidth(user->getOperand(1))) ||
             (isa<arith::SubIOp>(user) && isRowStart(user->getOperand(1))))
      replacements.emplace_back(user, column);
  for (auto [op, value] : replacements)
    rewriter.replaceOp(op, value);
  b.setInsertionPointToStart(body);
  rewriter.replaceAllUsesWith(point, b.add(b.mul(row, width), column));
  body->eraseArgument(axis);
  rewriter.modifyOpInPlace(grid, [&] { grid->setOperands(axis, 1, {height, width}); });
}

static LogicalResult flatGrid(GridOp grid, PatternRewriter &rewriter) {
  Symbols symbols;
  for (auto [point, count] : llvm::zip(grid.getBody()->getArguments(), grid.getCounts()))
    for (Operation *user : point.getUsers()) {
      if (!isQuotientOf(user, point))
        continue;
      std::optional<Monomial> all = productOf(count, symbols);
      Monomial columns = factorsOf(user->getOperand(1));
      std::optional<Monomial> rows = all ? all->over(columns) : std::nullopt;
      if (!rows || Polynomial(*rows) == 1 || Polynomial(columns) == 1)
        continue;
      splitAxis(grid, point, *rows, columns, symbols, rewriter);
      return success();
    }
  return failure();
}

void populateFlatGridRules(RewritePatternSet &patterns) { patterns.add(signOfPoint).add(flatGrid); }

} // namespace mlir::tile
