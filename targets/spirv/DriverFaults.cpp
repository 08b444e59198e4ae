#include "pipeline/Builder.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::spv {

/// Mesa 22.3 narrows a signed comparison of an i32 that was extended to 64 bits with a constant,
/// and gets the wrong answer. The constant may appear only once the driver has folded, so no such
/// extension is left for it to see: the upper half is made with a shift.
static void extendByHalves(spirv::SConvertOp op) {
  Value low = op.getOperand();
  if (!low.getType().isInteger(32) || !op.getType().isInteger(64))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value high = spirv::ShiftRightArithmeticOp::create(b, low, constant(b, low.getType(), 31));
  Value halves = spirv::CompositeConstructOp::create(b, VectorType::get(2, low.getType()),
                                                     ValueRange{low, high});
  op.replaceAllUsesWith(spirv::BitcastOp::create(b, op.getType(), halves).getResult());
  op.erase();
}

/// NVIDIA's driver 580 computes ((x & 1) * 3 + j) * 2 >> 2 as if the bit were set. It gets a choice
/// between 0 and 3 right.
static void chooseByBit(spirv::IMulOp op) {
  Operation *bit = op.getOperand1().getDefiningOp();
  APInt factor, mask;
  if (!isa_and_present<spirv::BitwiseAndOp, spirv::UModOp>(bit) ||
      !matchPattern(bit->getOperand(1), m_ConstantInt(&mask)) ||
      mask != (isa<spirv::BitwiseAndOp>(bit) ? 1 : 2) ||
      !matchPattern(op.getOperand2(), m_ConstantInt(&factor)) || factor.isPowerOf2())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value zero = constant(b, op.getType(), 0);
  Value isClear = spirv::IEqualOp::create(b, op.getOperand1(), zero);
  op.replaceAllUsesWith(spirv::SelectOp::create(b, isClear, zero, op.getOperand2()).getResult());
  op.erase();
}

/// Debian 12's validation layer holds the sum of all kernels' shared arrays to the limit for one.
/// Where that would fail they all use the largest, though a small kernel then takes more room.
static void poolSharedArrays(spirv::ModuleOp module, int64_t limitBytes) {
  auto bytesOf = [](spirv::GlobalVariableOp array) -> int64_t {
    Type words = cast<spirv::PointerType>(array.getType()).getPointeeType();
    return int64_t{4} * cast<spirv::ArrayType>(words).getNumElements();
  };
  SmallVector<spirv::GlobalVariableOp> arrays;
  int64_t totalBytes = 0;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (variable.storageClass() == spirv::StorageClass::Workgroup)
      totalBytes += bytesOf(arrays.emplace_back(variable));
  if (totalBytes <= limitBytes)
    return;
  llvm::stable_sort(arrays, [&](auto x, auto y) { return bytesOf(x) < bytesOf(y); });
  spirv::GlobalVariableOp largest = arrays.pop_back_val();
  // A variable is serialized where it stands, and must come before its uses.
  largest->moveBefore(&module.getBody()->front());
  module.walk([&](spirv::AddressOfOp op) {
    if (cast<spirv::PointerType>(op.getType()).getStorageClass() != spirv::StorageClass::Workgroup)
      return;
    op.setVariable(largest.getSymName());
    op.getPointer().setType(cast<spirv::PointerType>(largest.getType()));
  });
  for (spirv::GlobalVariableOp array : arrays)
    array.erase();
}

/// PoCL 7.1 repeats a load after a barrier rather than keep what was computed from it, although the
/// memory may have changed. It does not repeat a volatile one.
static void pinLoadsBeforeBarriers(Block *block) {
  auto isBarrier = [](spirv::ControlBarrierOp) { return WalkResult::interrupt(); };
  // The ops since the last barrier, going backwards, on whose results nothing after it depends.
  DenseSet<Operation *> settled;
  for (Operation &op : llvm::reverse(*block)) {
    if (op.walk(isBarrier).wasInterrupted()) {
      settled.clear();
    } else if (llvm::all_of(op.getUsers(), [&](Operation *user) {
                 return settled.contains(block->findAncestorOpInBlock(*user));
               })) {
      settled.insert(&op);
    } else if (auto load = dyn_cast<spirv::LoadOp>(op)) {
      using enum spirv::StorageClass;
      if (llvm::is_contained({Workgroup, CrossWorkgroup},
                             cast<spirv::PointerType>(load.getPtr().getType()).getStorageClass()))
        load.setMemoryAccess(load.getMemoryAccess().value_or(spirv::MemoryAccess::None) |
                             spirv::MemoryAccess::Volatile);
    }
  }
}

/// The upper half of an unsigned product, from the products of the operands' halves.
static Value upperProduct(ArithBuilder &b, Value x, Value y, int64_t half) {
  auto low = [&](Value whole) { return b.bitAnd(whole, llvm::maskTrailingOnes<uint64_t>(half)); };
  auto high = [&](Value whole) { return b.shiftRightUnsigned(whole, half); };
  Value xLow = low(x), xHigh = high(x), yLow = low(y), yHigh = high(y);
  Value carried = high(b.mul(xLow, yLow));
  Value first = b.add(b.mul(xHigh, yLow), carried), rest = low(first);
  Value second = b.add(b.mul(xLow, yHigh), rest);
  Value sum = b.mul(xHigh, yHigh);
  sum = b.add(sum, high(first));
  return b.add(sum, high(second));
}

void expandExtendedArithmetic(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::AddUIExtendedOp, arith::MulUIExtendedOp, arith::MulSIExtendedOp>(op))
      return;
    ArithBuilder b(op);
    Value x = op->getOperand(0), y = op->getOperand(1);
    int64_t bits = x.getType().isIndex() ? 64 : x.getType().getIntOrFloatBitWidth();
    bool adds = isa<arith::AddUIExtendedOp>(op);
    Value lower = adds ? b.add(x, y) : b.mul(x, y);
    Value upper = adds ? b.ltUnsigned(lower, x) : upperProduct(b, x, y, bits / 2);
    if (isa<arith::MulSIExtendedOp>(op))
      for (auto [sign, other] : {std::pair(x, y), std::pair(y, x)})
        upper = b.sub(upper, b.bitAnd(b.shiftRight(sign, bits - 1), other));
    op->replaceAllUsesWith(ValueRange{lower, upper});
    op->erase();
  });
}

void closeWithBarriers(Operation *root) {
  root->walk([](Block *block) {
    auto isBarrier = [](gpu::BarrierOp) { return WalkResult::interrupt(); };
    if (!isa<scf::SCFDialect>(block->getParentOp()->getDialect()) ||
        !block->walk(isBarrier).wasInterrupted())
      return;
    ArithBuilder b(block->getTerminator());
    gpu::BarrierOp::create(b);
  });
}

void avoidDriverFaults(spirv::ModuleOp module, int64_t sharedBytes) {
  if (isOpenCl(module))
    return module.walk(pinLoadsBeforeBarriers);
  module.walk(extendByHalves);
  module.walk(chooseByBit);
  poolSharedArrays(module, sharedBytes);
}

} // namespace mlir::tile::spv
