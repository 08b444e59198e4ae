#include "pipeline/analysis/Integers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringMap.h"

#include <gtest/gtest.h>

namespace mlir::tile {
namespace {

class Integers : public testing::Test {
protected:
  /// Parses a function's body. An op with the attribute `is = "x"` gives `values["x"]`.
  void parse(const std::string &body) {
    context.loadDialect<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect, scf::SCFDialect,
                        TileDialect, vector::VectorDialect>();
    std::string text = "func.func @f(%n: index, %m: memref<?x?xf32>, %byte: i8, %word: i32) {\n" +
                       body + "\nreturn\n}";
    module = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(module);
    module->walk([&](Operation *op) {
      if (auto name = op->getAttrOfType<StringAttr>("is"))
        values[name] = op->getResult(0);
    });
  }

  std::pair<int64_t, int64_t> bounds(StringRef name) {
    Interval found = integers.interval(values.at(name));
    return {found.least, found.greatest};
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  llvm::StringMap<Value> values;
  IntegerAnalysis integers;
};

using Bounds = std::pair<int64_t, int64_t>;

TEST_F(Integers, TheHeadersExample) {
  parse(R"(
    %c64 = arith.constant 64 : index
    %c100 = arith.constant 100 : index
    %count = arith.minui %n, %c100 : index
    %pitch = tile.stride %m[0] {is = "pitch"} : memref<?x?xf32>
    tile.grid(%count) { ^bb0(%p: index):
      %row = arith.muli %p, %c64 {is = "row"} : index
      %first = vector.broadcast %row : index to vector<4xindex>
      %step = vector.step : vector<4xindex>
      %rows = arith.addi %first, %step {is = "rows"} : vector<4xindex>
      %pitches = vector.broadcast %pitch : index to vector<4xindex>
      %offsets = arith.muli %rows, %pitches {is = "offsets"} : vector<4xindex>
      %squares = arith.muli %rows, %rows {is = "squares"} : vector<4xindex>
    })");
  Value point = values["row"].getDefiningOp()->getOperand(0);
  Affine rows = integers.affine(values["rows"]);
  EXPECT_EQ(rows.terms.lookup(point), 64);
  EXPECT_EQ(Bounds(rows.weight(1), rows.weight(2)), Bounds(1, 2));
  EXPECT_FALSE(rows.unknown);
  Polynomial row = Polynomial::of(point) * 64 + Polynomial::coordinate(shapeOf(values["rows"]), 0);
  EXPECT_TRUE(integers.polynomial(values["offsets"]) == row * Polynomial::of(values["pitch"]));
  EXPECT_FALSE(integers.polynomial(values["squares"]));
  EXPECT_EQ(bounds("rows"), Bounds(0, 6339));
  EXPECT_EQ(integers.zeroBits(values["row"]), 6U);
  EXPECT_TRUE(integers.isUniform(values["row"]));
}

TEST_F(Integers, PolynomialsStopWhereArithmeticMayWrap) {
  parse(R"(
    %c4 = arith.constant 4 : i32
    %small = arith.extsi %byte {is = "small"} : i8 to i32
    %fits = arith.muli %small, %c4 {is = "fits"} : i32
    %wraps = arith.muli %word, %c4 {is = "wraps"} : i32
    %promised = arith.muli %word, %c4 overflow<nsw> {is = "promised"} : i32
    %unsigned = arith.extui %byte {is = "unsigned"} : i8 to i32
    %cut = arith.index_cast %n {is = "cut"} : index to i32)");
  auto of = [&](StringRef name) { return *integers.polynomial(values[name]); };
  EXPECT_TRUE(of("fits") == of("small") * 4);
  EXPECT_EQ(of("promised").terms()[0].coefficient, 4);
  for (StringRef name : {"wraps", "unsigned", "cut"})
    EXPECT_TRUE(of(name) == Polynomial::of(values[name])) << name.str();
}

TEST_F(Integers, LoopsKeepWhatEveryTripKeeps) {
  parse(R"(
    %c0 = arith.constant 0 : index
    %c12 = arith.constant 12 : index
    %c64 = arith.constant 64 : index
    %c200 = arith.constant 200 : index
    %x, %y = scf.for %i = %c0 to %c200 step %c64 iter_args(%a = %c64, %b = %c64) -> (index, index) {
      %own = arith.addi %i, %c0 {is = "variable"} : index
      %next = arith.addi %b, %c12 : index
      scf.yield %b, %next : index, index
    } {is = "late"})");
  EXPECT_EQ(bounds("variable"), Bounds(0, 192));
  // The first value loses its zeros only on the second trip.
  EXPECT_EQ(integers.zeroBits(values["late"]), 2U);
}

TEST_F(Integers, ThreadsDifferThroughControl) {
  parse(R"(
    %thread = gpu.thread_id x
    %block = gpu.block_id x {is = "block"}
    %first = arith.cmpi eq, %thread, %n : index
    %chosen = scf.if %first -> index { scf.yield %n : index } else { scf.yield %block : index } {is = "chosen"})");
  EXPECT_TRUE(integers.isUniform(values["block"]));
  EXPECT_FALSE(integers.isUniform(values["chosen"]));
}

TEST_F(Integers, LongChainsNeedNoStack) {
  constexpr int64_t links = 50'000;
  std::string body = "%c8 = arith.constant 8 : index\n%v0 = arith.andi %n, %c8 : index\n";
  for (int64_t link = 1; link <= links; ++link)
    body += "%v" + std::to_string(link) + " = arith.addi %v" + std::to_string(link - 1) + ", %c8 " +
            (link == links ? R"({is = "last"})" : "") + " : index\n";
  parse(body);
  EXPECT_EQ(integers.affine(values["last"]).constant, 8 * links);
  EXPECT_EQ(integers.polynomial(values["last"])->terms().size(), 2U);
  EXPECT_EQ(bounds("last"), Bounds(8 * links, 8 * links + 8));
  EXPECT_EQ(integers.zeroBits(values["last"]), 3U);
}

} // namespace
} // namespace mlir::tile
