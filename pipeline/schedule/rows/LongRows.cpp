#include "pipeline/schedule/rows/LongRows.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/Rearrangement.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {

bool LongRows::isLong(Value value) const {
  auto tile = dyn_cast<VectorType>(value.getType());
  return tile && tile.getRank() && tile.getShape().back() == length;
}

bool LongRows::isLong(Operation *op) const {
  auto isOne = [&](Value x) { return isLong(x); };
  return llvm::any_of(op->getOperands(), isOne) || llvm::any_of(op->getResults(), isOne);
}

bool LongRows::reducesRows(Operation *op) const {
  return isa<ReduceOp>(op) && isLong(op->getOperand(0)) && !isLong(op->getResult(0));
}

void LongRows::reducePicks() const {
  for (Operation &op : llvm::make_early_inc_range(grid.getOps())) {
    if (!isa<TakeOp, SliceOp>(op) || !isLong(op.getOperand(0)) ||
        shapeOf(op.getOperand(0)).elements() != length || shapeOf(op.getResult(0)).elements() != 1)
      continue;
    ArithBuilder b(&op);
    Value row = b.reshape(op.getOperand(0), length);
    Type element = getElementTypeOrSelf(row);
    Value place =
        isa<TakeOp>(op) ? b.scalarOf(op.getOperand(1)) : b.i32(cast<SliceOp>(op).getStart().back());
    Value bits = isa<FloatType>(element) ? b.bitsOf(row) : row;
    Value alone = b.select(b.eq(b.iota(length, 0), b.broadcast(place, length)), bits, 0);
    Value picked = ReduceOp::create(b, VectorType::get({}, getElementTypeOrSelf(bits)),
                                    vector::CombiningKind::OR, alone, ArrayRef<int64_t>{0});
    op.getResult(0).replaceAllUsesWith(
        b.reshape(b.bitcast(picked, element), tileTypeOf(op.getResult(0)).getShape()));
    op.erase();
  }
}

static bool worksInParts(Operation *op, const LongRows &rows) {
  if (SplatElementsAttr splat; isa<arith::ConstantOp>(op))
    return matchPattern(op, m_Constant(&splat));
  if (isa<vector::ShapeCastOp, vector::TransposeOp>(op))
    return rows.isLong(op->getOperand(0)) && rows.isLong(op->getResult(0));
  if (isa<LoadOp, StoreOp>(op))
    return op->getParentOp() == rows.grid && !cast<AccessOpInterface>(op).getOffsets();
  if (isa<ReduceOp, CheckIndicesOp>(op))
    return op->getParentOp() == rows.grid;
  return isElementwise(op) || isa<vector::BroadcastOp, vector::StepOp>(op);
}

Operation *LongRows::findEntangled() const {
  Operation *found = nullptr, *kernel = grid->getParentOp();
  kernel->walk([&](Operation *op) {
    bool isNested = op->getParentOp() != grid && op->getParentOp() != kernel;
    if (!found && isLong(op) && (isNested || !worksInParts(op, *this)))
      found = op;
  });
  return found;
}

/// Keeps what lies past the row's end out of memory, and out of reductions.
static void maskPastEnd(Operation *part, Value start, const LongRows &rows) {
  if (!isa<LoadOp, StoreOp, ReduceOp, CheckIndicesOp>(part))
    return;
  ArithBuilder b(part);
  Value left = b.broadcast(b.convert(b.sub(rows.length, start), b.getI32Type()), rows.partLength);
  Value first = part->getOperand(0);
  Value exists = b.broadcast(b.lt(b.iota(rows.partLength, 0), left), tileTypeOf(first).getShape());
  llvm::TypeSwitch<Operation *>(part)
      .Case<LoadOp, StoreOp>(
          [&](auto op) { op.getMaskMutable().assign(b.both(op.getMask(), exists)); })
      .Case([&](ReduceOp op) {
        op.getSourceMutable().set(
            b.select(exists, first, identityOf(b, op.getKind(), first.getType())));
      })
      .Case([&](CheckIndicesOp op) {
        op.getCountsMutable()[0].set(b.select(exists, op.getCounts()[0], 0));
      });
}

static Operation *cloneForPart(ArithBuilder &b, Operation *op, Value start, IRMapping &parts,
                               const LongRows &rows) {
  b.setLoc(op->getLoc());
  if (isa<vector::StepOp>(op)) {
    Value step = vector::StepOp::create(b, VectorType::get(rows.partLength, b.getIndexType()));
    parts.map(op->getResult(0), b.add(step, b.broadcast(start, rows.partLength)));
    return parts.lookup(op->getResult(0)).getDefiningOp();
  }
  auto access = dyn_cast<AccessOpInterface>(op);
  int64_t axis = access ? access.getDims().back() : -1;
  Value index = axis < 0 ? Value() : b.add(parts.lookupOrDefault(access.getIndices()[axis]), start);
  Operation *part = b.clone(*op, parts);
  if (index)
    part->setOperand(access.getIndices().getBeginOperandIndex() + axis, index);
  for (Value result : part->getResults())
    if (auto tile = dyn_cast<VectorType>(result.getType()); rows.isLong(result))
      result.setType(VectorType::Builder(tile).setDim(tile.getRank() - 1, rows.partLength));
  if (auto constant = dyn_cast<arith::ConstantOp>(part))
    constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                              .resizeSplat(cast<ShapedType>(constant.getType())));
  if (rows.length % rows.partLength)
    maskPastEnd(part, start, rows);
  return part;
}

Operation *LongRows::buildPart(ArithBuilder &b, Operation *op, Value start,
                               IRMapping &parts) const {
  auto isMissing = [&](Value x) { return isLong(x) && !parts.contains(x); };
  Operation *made = nullptr;
  for (SmallVector<Operation *> open{op}; !open.empty();) {
    OperandRange operands = open.back()->getOperands();
    if (auto missing = llvm::find_if(operands, isMissing); missing != operands.end())
      open.push_back((*missing).getDefiningOp());
    else
      made = cloneForPart(b, open.pop_back_val(), start, parts, *this);
  }
  return made;
}

void LongRows::erase() const {
  grid->getParentOp()->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isLong(op))
      op->erase();
  });
}

bool conflictAcrossParts(AccessOpInterface first, AccessOpInterface second, const LongRows &rows) {
  bool isSamePlace = rows.isLong(first) && rows.isLong(second) &&
                     first.getMemref() == second.getMemref() &&
                     llvm::equal(first.getIndices(), second.getIndices()) &&
                     first.getDims() == second.getDims() && first.getDims().back() >= 0;
  return (writesMemory(first) || writesMemory(second)) && !isSamePlace &&
         mayOverlap(viewOf(first).getArgument(), viewOf(second).getArgument());
}

} // namespace mlir::tile
