#include "pipeline/ir/Simt.h"

#include "pipeline/ir/SimtDialect.cpp.inc"

#define GET_OP_CLASSES
#include "pipeline/ir/SimtOps.cpp.inc"

namespace mlir::simt {

void SimtDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "pipeline/ir/SimtOps.cpp.inc"
      >();
}

static LogicalResult verifyWords(Operation *op, TypeRange words) {
  bool several = (words.size() == 2 || words.size() == 4) &&
                 llvm::all_of(words, [](Type word) { return word.isInteger(32); });
  if (words.size() != 1 && !several)
    return op->emitOpError("moves one word, or two or four of i32");
  return success();
}

LogicalResult LoadOp::verify() {
  if (getMask() && !llvm::equal(getOthers().getTypes(), getResultTypes()))
    return emitOpError("needs one other value for each result");
  return verifyWords(*this, getResultTypes());
}

LogicalResult StoreOp::verify() { return verifyWords(*this, getWords().getTypes()); }

LogicalResult CopyOp::verify() {
  return getBytes() == 4 || getBytes() == 16 ? success() : emitOpError("moves 4 or 16 bytes");
}

static LogicalResult verifyParts(Operation *op, TypeRange parts, Type whole) {
  if (parts.size() < 2 || !llvm::all_equal(parts) || !parts[0].isIntOrFloat() ||
      parts.size() * parts[0].getIntOrFloatBitWidth() != whole.getIntOrFloatBitWidth())
    return op->emitOpError("needs two or more parts of one type, which fill the whole");
  return success();
}

LogicalResult PackOp::verify() { return verifyParts(*this, getParts().getTypes(), getType()); }

LogicalResult UnpackOp::verify() {
  return verifyParts(*this, getResultTypes(), getWhole().getType());
}

OpFoldResult PackOp::fold(FoldAdaptor) {
  auto unpack = getParts()[0].getDefiningOp<UnpackOp>();
  return unpack && llvm::equal(unpack.getParts(), getParts()) ? unpack.getWhole() : Value();
}

LogicalResult UnpackOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &results) {
  auto pack = getWhole().getDefiningOp<PackOp>();
  if (!pack || !llvm::equal(pack.getParts().getTypes(), getResultTypes()))
    return failure();
  llvm::append_range(results, pack.getParts());
  return success();
}

} // namespace mlir::simt
