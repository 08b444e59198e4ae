// Prints and assertions.
#include "pipeline/frontend/triton/Rules.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile::tt {

static Values assertion(AssertOp op, Importer &b) {
  ExpectOp::create(b, b.broadcast(b[op.getCondition()], sizesOf(op.getCondition().getType())),
                   op.getMessage());
  return {};
}

/// The end of a line's format, and what fills it.
static std::pair<std::string, Value> spell(ArithBuilder &b, Value x, bool inHex, bool isSigned) {
  if (isa<FloatType>(x.getType()) && !inHex)
    return {"%f", b.convert(x, b.getF64Type())};
  x = isa<FloatType>(x.getType()) ? b.bitsOf(x) : x;
  if (inHex)
    return {"0x%0" + std::to_string(2 * storageBytes(x.getType())) + "llx",
            b.convertUnsigned(x, b.getI64Type())};
  isSigned &= !x.getType().isInteger(1);
  return {isSigned ? "%lld" : "%llu",
          isSigned ? b.convert(x, b.getI64Type()) : b.convertUnsigned(x, b.getI64Type())};
}

/// Each line has the program's place in the grid, and then the element's in its tensor.
static Values print(PrintOp op, Importer &b) {
  if (llvm::any_of(op.getValues().getTypes(), pointsToMemory))
    return b.refuse() << "tt.print cannot take pointers; convert them to integers", Values();
  std::string prefix = llvm::join(llvm::split(op.getPrefix(), '%'), "%%"),
              program = "pid (%d, %d, %d)";
  if (op.getValues().empty())
    gpu::PrintfOp::create(b, program + prefix + "\n", b.kernel.programIds);
  for (auto [number, tile] : llvm::enumerate(b[op.getValues()])) {
    OpBuilder::InsertionGuard restore(b);
    SmallVector<OpFoldResult> position;
    Values numbers(ArrayRef<Value>(b.kernel.programIds));
    for (int64_t size : sizesOf(tile.getType())) {
      auto loop = scf::ForOp::create(b, b.index(0), b.index(size), b.index(1));
      b.setInsertionPointToStart(loop.getBody());
      position.push_back(loop.getInductionVar());
      numbers.push_back(b.convert(loop.getInductionVar(), b.getI32Type()));
    }
    auto [format, value] =
        spell(b, isTile(tile) ? vector::ExtractOp::create(b, tile, position) : tile, op.getHex(),
              number >= op.getIsSigned().size() || op.getIsSigned()[number]);
    numbers.push_back(value);
    std::string place = llvm::join(SmallVector<StringRef>(position.size(), "%d"), ", ");
    std::string which =
        op.getValues().size() > 1 ? "(operand " + std::to_string(number) + ") " : "";
    gpu::PrintfOp::create(
        b, llvm::join_items("", program, " idx (", place, ")", prefix, which, format, "\n"),
        numbers);
  }
  return {};
}

void addDebuggingRules(Rules &rules) { rules.add(assertion, print); }

} // namespace mlir::tile::tt
