// Products in tensor memory. One thread starts them, and then *commits*: it has the chip arrive at
// an mbarrier once all that it has started has ended.
//
// A queue's products take its barriers in turn, and each thread counts them.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/blackwell/Encodings.h"
#include "targets/nvidia/blackwell/Rules.h"

#include "llvm/ADT/StringSwitch.h"

namespace mlir::tile::nvidia {
namespace {

/// The instructions of one blackwell.mma, as the chip sees them.
class Tcgen05Issuer {
public:
  Tcgen05Issuer(blackwell::MmaOp op, const MatrixInstruction &instruction, Distributor &d)
      : op(op), instruction(instruction), d(d), b(d.b),
        leading(op->getOperand(instruction.isSwapped)),
        right(describe(op->getOperand(!instruction.isSwapped), Side::Right)) {
    if (isa<BufferType>(leading.getType()))
      left.emplace(describe(leading, Side::Left));
  }

  void run() {
    constexpr int64_t mostColumns = 256;
    ArrayRef<int64_t> sizes = op.getSums().getType().getTile().getShape();
    int64_t rows = sizes[instruction.isSwapped], columns = sizes[!instruction.isSwapped];
    fenceAfterSync(b);
    for (int64_t row = 0; row < rows; row += instruction.groupRows)
      for (int64_t column = 0; column < columns; column += mostColumns)
        for (int64_t k = 0; k < right.operand.shape.size(0); k += instruction.k)
          issue(row, column, std::min(mostColumns, columns - column), k);
  }

private:
  Descriptors describe(Value buffer, Side side) const {
    return {d, buffer,
            operandOfTcgen05(cast<BufferType>(buffer.getType()), side, instruction.isSwapped),
            b.i32(0)};
  }

  Value cellAt(Value cells, int64_t row, int64_t column) const {
    blackwell::CellLayout where = cast<blackwell::CellsType>(cells.getType()).getLayout();
    return tensorPointer(b, b.add(d.handleOf(cells), where.addressOf(where.indexOf(row, column))));
  }

  void issue(int64_t row, int64_t column, int64_t columns, int64_t k) {
    int64_t stretch = instruction.scaleStretch ? k / instruction.scaleStretch : 0;
    InstructionForm form{instruction.groupRows * (blackwell::isPaired(op) ? pairedBlocks : 1),
                         columns, left && left->operand.runsDownRows, right.operand.runsDownRows,
                         unsigned(stretch % blackwell::cellBytes)};
    Value sums = cellAt(op.getSums(), row, column),
          a = left ? left->at(left->operand.shape.indexOf({row, k})) : cellAt(leading, row, k),
          other = right.at(right.operand.shape.indexOf({k, column})),
          description = b.i32(describeInstruction(instruction, form)),
          accumulates = k ? b.boolean(true) : op.getAccumulates();
    if (!instruction.scaleStretch)
      return void(NVVM::Tcgen05MMAOp::create(
          b, kind(), groupOf(op), NVVM::Tcgen05MMACollectorOp::DISCARD,
          /*aShift=*/false, sums, a, other, description, accumulates, Value(), Value()));
    Value ofRows = cellAt(op.getScales()[instruction.isSwapped], row, stretch),
          ofColumns = cellAt(op.getScales()[!instruction.isSwapped], column, stretch);
    NVVM::Tcgen05MMABlockScaleOp::create(
        b, instruction.isPacked ? NVVM::MMABlockScaleKind::MXF4 : NVVM::MMABlockScaleKind::MXF8F6F4,
        groupOf(op), NVVM::Tcgen05MMABlockScale::DEFAULT, NVVM::Tcgen05MMACollectorOp::DISCARD,
        sums, a, other, description, accumulates, ofRows, ofColumns);
  }

  NVVM::Tcgen05MMAKind kind() const {
    using enum NVVM::Tcgen05MMAKind;
    return llvm::StringSwitch<NVVM::Tcgen05MMAKind>(instruction.operandType)
        .Case("tf32", TF32)
        .Case("i8", I8)
        .StartsWith("f8", F8F6F4)
        .Default(F16);
  }

  blackwell::MmaOp op;
  const MatrixInstruction &instruction;
  Distributor &d;
  ArithBuilder &b;
  Value leading;
  Descriptors right;
  std::optional<Descriptors> left; ///< Nothing if that operand is in tensor memory.
};

} // namespace

/// In a pair, both blocks hear of it.
static void commitProducts(Operation *op, ArithBuilder &b, Value barrier) {
  Value both =
      blackwell::isPaired(op) ? b.constant(b.getI16Type(), (1 << pairedBlocks) - 1) : Value();
  NVVM::Tcgen05CommitOp::create(b, barrier, both, groupOf(op));
}

static Value countOf(Distributor &d, Value queue) {
  return LLVM::LoadOp::create(d.b, d.b.getI32Type(), d.handleOf(queue));
}

static Value barrierOfProduct(Distributor &d, Value queue, Value number) {
  return barrierOf(d, queue, d.b.bitAnd(number, blackwell::queueSlots - 1));
}

/// Before the first, this names the phase that a new barrier counts as having ended.
static void awaitProduct(Distributor &d, Value queue, Value number) {
  Value parity = d.b.bitAnd(d.b.divUnsigned(number, blackwell::queueSlots), 1);
  awaitPhase(d, barrierOfProduct(d, queue, number), parity);
}

LogicalResult distributeOp(blackwell::MmaOp op, Distributor &d) {
  const MatrixInstruction *instruction = instructionOf(op, d.target);
  if (!instruction || !instruction->usesTensorMemory || d.isOneThread() == bool(op.getQueue()))
    return op.emitError(
        "this needs one of tcgen05's instructions, and a queue unless its role has one thread");
  if (failed(checkReadable(op, *instruction)))
    return failure();
  Tcgen05Issuer issuer(op, *instruction, d);
  Value queue = op.getQueue();
  if (!queue)
    return issuer.run(), success();
  ArithBuilder &b = d.b;
  Value number = countOf(d, queue);
  LLVM::StoreOp::create(b, b.add(number, 1), d.handleOf(queue));
  // ptxas knows that an elected lane is alone, and so needs no loop over the lanes.
  b.setInsertionPoint(scf::IfOp::create(b, b.eq(d.firstOfWarp(), 0)).thenYield());
  inLanes(d, NVVM::ElectSyncOp::create(b, b.getI1Type(), Value()), [&] {
    issuer.run();
    // Some thread must see each phase of a barrier end.
    awaitProduct(d, queue, b.sub(number, blackwell::queueSlots));
    commitProducts(op, b, barrierOfProduct(d, queue, number));
  });
  return success();
}

void distributeOp(blackwell::WaitOp op, Distributor &d) {
  uint64_t pending = std::min<uint64_t>(op.getPending(), blackwell::queueSlots - 1);
  awaitProduct(d, op.getQueue(), d.b.sub(countOf(d, op.getQueue()), pending + 1));
}

static bool isInMultiplier(const Distributor &d) {
  return d.isOneThread() && d.currentRole()
                                ->walk([](blackwell::MmaOp) { return WalkResult::interrupt(); })
                                .wasInterrupted();
}

bool distributeSignal(SendOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  if (isInMultiplier(d))
    return commitProducts(op, b, barrierOf(d, op.getChannel(), op.getSlot())), true;
  // The first block's barrier counts the bytes of both, and its own producer's arrival.
  if (blackwell::isPaired(op))
    b.setInsertionPoint(scf::IfOp::create(b, b.eq(rankInPair(b), 0)).thenYield());
  return false;
}

bool distributeSignal(ReleaseOp op, Distributor &d) {
  ArithBuilder &b = d.b;
  if (isInMultiplier(d))
    return commitProducts(op, b, passOldestSlot(op, d)), true;
  if (!blackwell::isPaired(op))
    return false;
  Value barrier = addressInBlock(b, passOldestSlot(op, d), b.i32(0));
  NVVM::SyncWarpOp::create(b, b.i32(-1));
  inLanes(d, b.eq(b.bitAnd(d.thread(), d.target.chip.warpSize - 1), 0),
          [&] { NVVM::MBarrierArriveOp::create(b, Type(), barrier, Value()); });
  return true;
}

} // namespace mlir::tile::nvidia
