// vector.print becomes gpu.printf, in the format of upstream's runner.
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Rule.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

static void printText(ArithBuilder &b, StringRef text) {
  std::string format;
  for (char c : text)
    format.append(c == '%' ? 2 : 1, c);
  if (!format.empty())
    gpu::PrintfOp::create(b, format, ValueRange());
}

static void printScalar(ArithBuilder &b, Value x) {
  Type type = x.getType();
  if (isa<FloatType>(type))
    gpu::PrintfOp::create(b, "%g", b.convert(x, b.getF64Type()));
  else if (type.isIndex() || type.isInteger(1))
    gpu::PrintfOp::create(b, "%llu", b.convertUnsigned(x, b.getI64Type()));
  else
    gpu::PrintfOp::create(b, "%lld", b.convert(x, b.getI64Type()));
}

/// Prints the part of `tile` that starts with `position`.
static void printTile(ArithBuilder &b, Value tile, SmallVector<OpFoldResult> position) {
  TileShape shape = shapeOf(tile);
  if (position.size() == shape.rank())
    return printScalar(b, vector::ExtractOp::create(b, tile, position));
  printText(b, "( ");
  auto loop = scf::ForOp::create(b, b.index(0), b.index(shape.size(position.size())), b.index(1));
  b.setInsertionPointToStart(loop.getBody());
  auto later = scf::IfOp::create(b, b.ne(loop.getInductionVar(), 0));
  b.setInsertionPoint(later.thenYield());
  printText(b, ", ");
  b.setInsertionPointAfter(later);
  position.push_back(loop.getInductionVar());
  printTile(b, tile, position);
  b.setInsertionPointAfter(loop);
  printText(b, " )");
}

static void print(vector::PrintOp op, ArithBuilder &b) {
  if (std::optional<StringRef> text = op.getStringLiteral())
    return printText(b, *text);
  if (Value x = op.getSource(); x && isTile(x))
    printTile(b, shapeOf(x).rank() ? x : b.reshape(x, 1), {});
  else if (x)
    printScalar(b, x);
  using enum vector::PrintPunctuation;
  static const DenseMap<vector::PrintPunctuation, StringRef> marks{
      {NewLine, "\n"}, {Comma, ", "}, {Open, "( "}, {Close, " )"}};
  printText(b, marks.lookup(op.getPunctuation()));
}

void populatePrintRules(RewritePatternSet &patterns) { addRule(patterns, print); }

} // namespace mlir::tile
