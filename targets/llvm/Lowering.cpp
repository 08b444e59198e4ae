#include "targets/llvm/Lowering.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "targets/Masks.h"
#include "targets/llvm/Helpers.h"
#include "targets/llvm/OwnMemory.h"
#include "targets/llvm/Prints.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

#include <map>

namespace mlir::tile {
namespace {
using Rewriter = ConversionPatternRewriter;

unsigned bytesOf(TypeRange words) { return words.size() * words[0].getIntOrFloatBitWidth() / 8; }

void lower(simt::AddressOp op, simt::AddressOp::Adaptor operands, Rewriter &b,
           const TypeConverter &) {
  Value immediate =
      LLVM::ConstantOp::create(b, op.getLoc(), operands.getLane().getType(), op.getImmediate());
  Value pointer = operands.getBase();
  for (Value offset : {operands.getUniform(), operands.getLane(), immediate})
    pointer = LLVM::GEPOp::create(b, op.getLoc(), op.getType(), b.getI8Type(), pointer, offset);
  b.replaceOp(op, pointer);
}

/// Marks a fence that is to get the scope of the atomics.
constexpr StringLiteral acrossBlocks = "across_blocks";

void lower(simt::LowBitsOp op, simt::LowBitsOp::Adaptor operands, Rewriter &b,
           const TypeConverter &) {
  b.replaceOpWithNewOp<LLVM::PtrToIntOp>(op, op.getType(), operands.getAddress());
}

void lower(simt::LoadOp op, simt::LoadOp::Adaptor operands, Rewriter &b, const TypeConverter &) {
  TypeRange words = op.getResultTypes();
  Type type = words.size() == 1 ? words[0] : VectorType::get(int64_t(words.size()), words[0]);
  Value all = LLVM::LoadOp::create(b, op.getLoc(), type, operands.getAddress(), bytesOf(words));
  b.replaceOp(op, unbundle(b, op.getLoc(), all));
}

void lower(simt::StoreOp op, simt::StoreOp::Adaptor operands, Rewriter &b, const TypeConverter &) {
  b.replaceOpWithNewOp<LLVM::StoreOp>(op, bundle(b, op.getLoc(), operands.getWords()),
                                      operands.getAddress(), bytesOf(op.getWords().getTypes()));
}

void lower(simt::PackOp op, simt::PackOp::Adaptor operands, Rewriter &b, const TypeConverter &) {
  b.replaceOpWithNewOp<LLVM::BitcastOp>(op, op.getType(),
                                        bundle(b, op.getLoc(), operands.getParts()));
}

void lower(simt::UnpackOp op, simt::UnpackOp::Adaptor operands, Rewriter &b,
           const TypeConverter &types) {
  auto type = VectorType::get(op.getNumResults(), types.convertType(op.getType(0)));
  b.replaceOp(op, unbundle(b, op.getLoc(),
                           LLVM::BitcastOp::create(b, op.getLoc(), type, operands.getWhole())));
}

void lower(simt::AtomicOp op, simt::AtomicOp::Adaptor operands, Rewriter &b,
           const TypeConverter &) {
  using enum arith::AtomicRMWKind;
  using Llvm = LLVM::AtomicBinOp;
  static const std::map<arith::AtomicRMWKind, Llvm> operations{
      {addf, Llvm::fadd}, {addi, Llvm::add},  {assign, Llvm::xchg}, {andi, Llvm::_and},
      {ori, Llvm::_or},   {xori, Llvm::_xor}, {maxs, Llvm::max},    {maxu, Llvm::umax},
      {mins, Llvm::min},  {minu, Llvm::umin}};
  b.replaceOpWithNewOp<LLVM::AtomicRMWOp>(op, operations.at(op.getKind()), operands.getAddress(),
                                          operands.getValue(), LLVM::AtomicOrdering::monotonic);
}

void lower(simt::FenceOp op, simt::FenceOp::Adaptor, Rewriter &b, const TypeConverter &) {
  auto fence = b.replaceOpWithNewOp<LLVM::FenceOp>(
      op, op.getAcquires() ? LLVM::AtomicOrdering::acquire : LLVM::AtomicOrdering::acq_rel, "");
  fence->setAttr(acrossBlocks, b.getUnitAttr());
}

void lower(simt::CompareExchangeOp op, simt::CompareExchangeOp::Adaptor operands, Rewriter &b,
           const TypeConverter &) {
  auto relaxed = LLVM::AtomicOrdering::monotonic;
  auto pair =
      LLVM::AtomicCmpXchgOp::create(b, op.getLoc(), operands.getAddress(), operands.getExpected(),
                                    operands.getValue(), relaxed, relaxed);
  pair->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  b.replaceOpWithNewOp<LLVM::ExtractValueOp>(op, pair, 0);
}

template <typename Op>
struct SimtLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;
  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor operands, Rewriter &b) const override {
    lower(op, operands, b, *this->getTypeConverter());
    return success();
  }
};

/// tilec promises that such an op spoils one element, where LLVM's poison would spoil all it
/// touches.
void containPoison(Operation *op) {
  OpBuilder b(op);
  bool divides = isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::SRemOp, LLVM::URemOp>(op);
  if (!divides && !isa<LLVM::ShlOp, LLVM::LShrOp, LLVM::AShrOp, LLVM::FPToSIOp, LLVM::FPToUIOp>(op))
    return;
  Location loc = op->getLoc();
  Value last = op->getOperands().back();
  APInt known;
  bool isKnown = op->getNumOperands() == 2 && matchPattern(last, m_ConstantInt(&known));
  if (isKnown && (divides ? known.isStrictlyPositive() : known.ult(known.getBitWidth())))
    return;
  if (divides) {
    Value zero = LLVM::ConstantOp::create(b, loc, last.getType(), 0);
    Value one = LLVM::ConstantOp::create(b, loc, last.getType(), 1);
    Value undefined = LLVM::ICmpOp::create(b, loc, LLVM::ICmpPredicate::eq, last, zero);
    if (isa<LLVM::SDivOp, LLVM::SRemOp>(op)) {
      auto equals = [&](Value x, const APInt &y) {
        return LLVM::ICmpOp::create(b, loc, LLVM::ICmpPredicate::eq, x,
                                    LLVM::ConstantOp::create(b, loc, x.getType(), y));
      };
      unsigned width = last.getType().getIntOrFloatBitWidth();
      Value isLeast = equals(op->getOperand(0), APInt::getSignedMinValue(width));
      Value overflows =
          LLVM::AndOp::create(b, loc, isLeast, equals(last, APInt::getAllOnes(width)));
      undefined = LLVM::OrOp::create(b, loc, undefined, overflows);
    }
    return op->setOperand(1, LLVM::SelectOp::create(b, loc, undefined, one, last));
  }
  b.setInsertionPointAfter(op);
  auto frozen = LLVM::FreezeOp::create(b, loc, op->getResult(0));
  op->getResult(0).replaceAllUsesExcept(frozen, frozen);
}
} // namespace

bool uses(ModuleOp module, StringRef dialect) {
  return module
      .walk([&](Operation *op) {
        return WalkResult(failure(op->getName().getDialectNamespace() == dialect));
      })
      .wasInterrupted();
}

void branchOnAssertions(ModuleOp module,
                        function_ref<void(ImplicitLocOpBuilder &, StringRef)> stop) {
  module.walk([&](cf::AssertOp op) {
    ArithBuilder b(op);
    b.setInsertionPoint(scf::IfOp::create(b, b.bitXor(op.getArg(), 1)).thenYield());
    stop(b, op.getMsg());
    op.erase();
  });
}

/// Each op moves all that follows it to a new block. Going backwards keeps that from being
/// quadratic.
static void flattenControlFlow(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa_and_present<scf::SCFDialect>(op->getDialect()) && op->getNumRegions())
      ops.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  for (Operation *op : ops)
    (void)applicator.matchAndRewrite(op, rewriter); // The conversion reports one that is left.
}

LogicalResult lowerToLlvm(ModuleOp module, const Family &family) {
  MLIRContext *context = module.getContext();
  if (failed(matchPrintsToFormats(module)))
    return failure();
  branchOnMasks(module);
  for (auto kernel : module.getOps<func::FuncOp>())
    for (unsigned number = 0; number < kernel.getNumArguments(); ++number)
      kernel.removeArgAttr(number, attr::byteOffset);
  declareOwnMemory(module, family.stackSpace);
  outlineHelpers(module);
  flattenControlFlow(module);

  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<ModuleOp, UnrealizedConversionCastOp>();
  patterns.add<SimtLowering<simt::AddressOp>, SimtLowering<simt::LowBitsOp>,
               SimtLowering<simt::LoadOp>, SimtLowering<simt::StoreOp>, SimtLowering<simt::PackOp>,
               SimtLowering<simt::UnpackOp>, SimtLowering<simt::AtomicOp>,
               SimtLowering<simt::CompareExchangeOp>, SimtLowering<simt::FenceOp>>(types);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns, false, familyBenefit - 1);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  // Upstream's lowering of a vendor's op may leave these behind.
  populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  populateGpuMemorySpaceAttributeConversions(types, [](gpu::AddressSpace space) {
    return space == gpu::AddressSpace::Workgroup ? simt::sharedSpace
           : space == gpu::AddressSpace::Private ? simt::privateSpace
                                                 : simt::globalSpace;
  });
  family.addOwn(types, patterns, target);
  // Only the folders that RuleSet.cpp lists are trusted, and LLVM folds what is left.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(module, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  module.walk(containPoison);
  auto setScope = [&](auto op) {
    bool isSystem = op->template getParentOfType<LLVM::LLVMFuncOp>()->hasAttr(attr::systemScope);
    op.setSyncscope(isSystem ? "" : family.deviceScope);
  };
  module.walk([&](LLVM::FenceOp op) {
    if (op->removeAttr(acrossBlocks))
      setScope(op);
  });
  module.walk([&](LLVM::AtomicRMWOp op) { setScope(op); });
  module.walk([&](LLVM::AtomicCmpXchgOp op) { setScope(op); });
  return success();
}

} // namespace mlir::tile
