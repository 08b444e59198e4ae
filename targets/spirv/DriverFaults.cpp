#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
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
  op.replaceAllUsesWith(joinHalves(b, low, high));
  op.erase();
}

/// NVIDIA's driver 580 gets some chains of 64-bit products wrong, such as (x - x / n * n) * 3 / 3.
/// It gets them right as products of halves, which is how any GPU computes them.
static void multiplyByHalves(spirv::IMulOp op) {
  if (!op.getType().isInteger(64))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto pair = VectorType::get(2, b.getI32Type());
  auto halvesOf = [&](Value both) {
    Value low = spirv::CompositeExtractOp::create(b, both, 0);
    return std::pair<Value, Value>(low, spirv::CompositeExtractOp::create(b, both, 1));
  };
  auto [xLow, xHigh] = halvesOf(spirv::BitcastOp::create(b, pair, op.getOperand1()));
  auto [yLow, yHigh] = halvesOf(spirv::BitcastOp::create(b, pair, op.getOperand2()));
  auto [low, high] = halvesOf(spirv::UMulExtendedOp::create(b, xLow, yLow));
  for (auto [x, y] : {std::pair(xLow, yHigh), std::pair(xHigh, yLow)})
    high = spirv::IAddOp::create(b, high, spirv::IMulOp::create(b, x, y));
  op.replaceAllUsesWith(joinHalves(b, low, high));
  op.erase();
}

/// The same driver drops a narrowing and the widening that follows it, even if they are marked as
/// exact. It cannot see through arithmetic on the bits, which here only makes a NaN quiet.
static void keepRounding(spirv::FConvertOp op) {
  auto narrow = cast<FloatType>(op.getType());
  Value wide = op.getOperand();
  if (narrow.getWidth() > wide.getType().getIntOrFloatBitWidth() ||
      llvm::none_of(op->getUsers(), llvm::IsaPred<spirv::FConvertOp>))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op->getNextNode());
  Type integer = b.getIntegerType(narrow.getWidth());
  auto bits = spirv::BitcastOp::create(b, integer, op);
  Value isNan = spirv::IsNanOp::create(b, wide);
  Value quietBit = constant(b, integer, int64_t{1} << (narrow.getFPMantissaWidth() - 2));
  Value flag = spirv::SelectOp::create(b, isNan, quietBit, constant(b, integer, 0));
  Value same = spirv::BitcastOp::create(b, narrow, spirv::BitwiseOrOp::create(b, bits, flag));
  op.getResult().replaceAllUsesExcept(same, bits);
}

/// The same driver leaves a sign above a narrow integer that it has made from a float.
static void convertThroughWord(spirv::ConvertFToSOp op) {
  Value result = op->getResult(0);
  Type narrow = result.getType();
  if (narrow.getIntOrFloatBitWidth() >= 32)
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op->getNextNode());
  result.setType(b.getI32Type());
  auto narrowed = spirv::UConvertOp::create(b, narrow, result);
  result.replaceAllUsesExcept(narrowed, narrowed);
}

/// An i32 that no driver knows to be zero: the top bit of the grid's depth.
static Value hiddenZero(ImplicitLocOpBuilder &b) {
  Value grid = spirv::getBuiltinVariableValue(b.getInsertionBlock()->getParentOp(),
                                              spirv::BuiltIn::NumWorkgroups, b.getI32Type(), b);
  Value depth = spirv::CompositeExtractOp::create(b, grid, 2);
  return spirv::ShiftRightLogicalOp::create(b, depth, constant(b, b.getI32Type(), 31));
}

void hideZeros(spirv::FuncOp kernel) {
  auto isHidden = [](OpOperand &use) {
    return !llvm::is_contained(use.getOwner()->getResultTypes(),
                               IntegerType::get(use.get().getContext(), 1));
  };
  llvm::MapVector<FloatAttr, SmallVector<OpOperand *>> uses;
  kernel.walk([&](spirv::ConstantOp op) {
    if (auto value = dyn_cast<FloatAttr>(op.getValue()); value && value.getValue().isZero())
      for (OpOperand &use : llvm::make_filter_range(op->getUses(), isHidden))
        uses[value].push_back(&use);
  });
  if (uses.empty())
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  Value bit = hiddenZero(b);
  for (auto &[value, usesOfValue] : uses) {
    Value zero = spirv::ConvertUToFOp::create(b, value.getType(), bit);
    if (value.getValue().isNegative())
      zero = spirv::FNegateOp::create(b, zero);
    for (OpOperand *use : usesOfValue)
      use->set(zero);
  }
}

/// Debian 12's validation layer holds the sum of all kernels' shared arrays to the limit for one,
/// unless they are marked as aliased. No kernel has two, so the mark says nothing more.
static void aliasSharedArray(spirv::GlobalVariableOp variable) {
  if (variable.storageClass() == spirv::StorageClass::Workgroup)
    variable->setAttr("aliased", UnitAttr::get(variable.getContext()));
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

/// PoCL 7.1 loses the stores under a branch that directly follows a barrier, and its optimizer may
/// move away whatever stands between the two. It does not lose them after a second barrier.
static void repeatBarrier(spirv::ControlBarrierOp op) { OpBuilder(op).clone(*op); }

void carryWordsForBooleans(Operation *root) {
  root->walk([](scf::WhileOp loop) {
    ArithBuilder b(loop);
    auto isBoolean = [](Value x) { return x.getType().isInteger(1); };
    SmallVector<Value> received(loop.getResults());
    for (Region &region : loop->getRegions())
      llvm::append_range(received, region.getArguments());
    for (Value x : llvm::filter_to_vector(received, isBoolean)) {
      x.setType(b.getI32Type());
      b.setInsertionPointAfterValue(x);
      Value truth = b.eq(x, 1);
      x.replaceAllUsesExcept(truth, truth.getDefiningOp());
    }
    for (MutableOperandRange passed :
         {loop.getInitsMutable(), loop.getConditionOp().getArgsMutable(),
          loop.getYieldOp().getResultsMutable()})
      for (OpOperand &x : passed)
        if (isBoolean(x.get())) {
          b.setInsertionPoint(x.getOwner());
          x.set(b.select(x.get(), b.i32(1), 0));
        }
  });
}

void varyAddressesByLane(spirv::FuncOp kernel) {
  ArithBuilder b(&kernel.front().front());
  Value lane = builtIn(b, spirv::BuiltIn::SubgroupLocalInvocationId);
  Value zero = b.convertUnsigned(b.bitAnd(lane, hiddenZero(b)), b.getIndexType());
  kernel.walk([&](simt::LoadOp load) {
    Value pointer = load.getAddress();
    if (!simt::isGlobal(pointer))
      return;
    b.setInsertionPoint(load), b.setLoc(load.getLoc());
    auto sum = pointer.getDefiningOp<simt::AddressOp>();
    load.getAddressMutable().assign(
        sum ? simt::AddressOp::create(b, sum.getBase(), sum.getUniform(),
                                      b.add(sum.getLane(), zero), sum.getImmediate())
            : simt::AddressOp::create(b, pointer, b.index(0), zero, 0));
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

void avoidDriverFaults(spirv::ModuleOp module) {
  if (isOpenCl(module)) {
    module.walk(pinLoadsBeforeBarriers);
    return module.walk(repeatBarrier);
  }
  module.walk(extendByHalves);
  module.walk(multiplyByHalves);
  module.walk(keepRounding);
  module.walk(convertThroughWord);
  module.walk(aliasSharedArray);
}

} // namespace mlir::tile::spv
