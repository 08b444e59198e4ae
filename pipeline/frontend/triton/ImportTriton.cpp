// A Triton kernel becomes a tile kernel in these steps:
//
//  1. Its helpers are inlined, and each pointer gets its root.
//  2. Its atomics get their fences.
//  3. It gets a tile kernel's arguments, and a grid around its body.
//  4. The rules replace its ops, and then reductions and scans are expanded.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/Passes.h"
#include "pipeline/frontend/import/InlineHelpers.h"
#include "pipeline/frontend/triton/Roots.h"
#include "pipeline/frontend/triton/Rules.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::tt {

void Rules::add(StringRef name, std::function<Values(Operation *, Importer &)> rule) {
  struct Pattern : ConversionPattern {
    Pattern(const TypeConverter &types, StringRef name, MLIRContext *context)
        : ConversionPattern(types, name, 1, context) {}
    Pattern(const TypeConverter &types, MLIRContext *context)
        : ConversionPattern(types, MatchAnyOpTypeTag(), 0, context) {}
    LogicalResult matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                                  ConversionPatternRewriter &rewriter) const override {
      Importer b(op, operands, rewriter, *getTypeConverter(), *kernel);
      Values made = run(op, b);
      if (b.hasRefused || (made.empty() && op->getNumResults()))
        return failure();
      op->getNumResults() == 1 ? rewriter.replaceOpWithMultiple(op, {made})
                               : rewriter.replaceOp(op, made);
      return success();
    }
    decltype(rule) run;
    const Surroundings *kernel = nullptr;
  };
  MLIRContext *context = patterns.getContext();
  auto pattern = name.empty() ? std::make_unique<Pattern>(types, context)
                              : std::make_unique<Pattern>(types, name, context);
  pattern->run = std::move(rule);
  pattern->kernel = &kernel;
  patterns.add(std::move(pattern));
}

/// As Rules.h lists them.
static LogicalResult convertType(Type type, SmallVectorImpl<Type> &parts) {
  Type index = IndexType::get(type.getContext());
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && (!tensor.hasStaticShape() || !tensor.getNumElements() || tensor.getEncoding() ||
                 !(tensor.getElementType().isIntOrFloat() || pointsToMemory(type))))
    return failure();
  if (!pointsToMemory(type))
    return parts.push_back(tensor ? VectorType::get(tensor.getShape(), tensor.getElementType())
                                  : type),
           success();
  size_t rank = sizesOf(valueTypeOf(type)).size();
  parts.push_back(index);
  if (tensor)
    parts.push_back(VectorType::get(tensor.getShape(), index));
  else if (isa<DescriptorType>(type))
    parts.append(2 * rank, index), parts.push_back(IntegerType::get(type.getContext(), 1));
  else
    parts.append(3 * rank, index);
  return success();
}

namespace {
class KernelImporter {
public:
  explicit KernelImporter(func::FuncOp kernel)
      : kernel(kernel), roots(kernel),
        b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front())) {}

  LogicalResult run() {
    if (kernel.getNumResults())
      return kernel.emitError("a kernel returns nothing; write the result through a pointer");
    if (failed(findRoots()))
      return failure();
    loosenArithmetic(kernel);
    if (orderAtomics(kernel))
      keepProgramsApart();
    Operation *first = &kernel.front().front();
    b.setInsertionPoint(first);
    for (BlockArgument argument : kernel.getArguments())
      if (failed(importArgument(argument)))
        return failure();
    addGrid(first);
    kernel->removeAttr(attr::triton);
    // The rules build no op that they could not, and upstream's own checks find the sizes that do
    // not agree.
    if (failed(convertOps()) || failed(expandCombiners(kernel)))
      return failure();
    eraseDeadOps(kernel);
    return mlir::verify(kernel);
  }

private:
  LogicalResult findRoots() {
    for (BlockArgument argument : kernel.getArguments())
      if (pointsToMemory(argument.getType()))
        starts[argument] = {
            kernel.getArgument(roots.of(argument).value_or(argument.getArgNumber())),
            roots.mayBeWrittenIndirectly(argument)};
    auto note = [&](Operation *op) -> WalkResult {
      for (Value value :
           llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults()))) {
        if (!pointsToMemory(value.getType()))
          continue;
        std::optional<unsigned> root = roots.of(value);
        if (!root)
          return op->emitError("a kernel that uses pointers must have one among its arguments");
        surroundings.roots.try_emplace(op, kernel.getArgument(*root));
      }
      return WalkResult::advance();
    };
    return failure(kernel.walk(note).wasInterrupted());
  }

  /// Programs that wait for one another need a block each, started in the order of their numbers.
  void keepProgramsApart() {
    MLIRContext *context = kernel.getContext();
    BoolAttr no = b.getBoolAttr(false);
    if (!kernel->hasAttr(attr::schedule))
      attr::schedule.set(kernel, ScheduleAttr::get(context, {}, {}, {}, {},
                                                   OrderAttr::get(context, 1, no, no, std::nullopt),
                                                   {}, {}, {}, {}, {}, {}, {}));
  }

  LogicalResult importArgument(BlockArgument argument) {
    unsigned number = argument.getArgNumber();
    Type type = argument.getType();
    auto promised = kernel.getArgAttrOfType<IntegerAttr>(number, "tt.divisibility");
    int64_t multiple = promised ? promised.getValue().getLimitedValue(INT32_MAX) : 1;
    if (!llvm::isPowerOf2_64(multiple))
      return emitError(argument.getLoc(), "tt.divisibility takes a power of two");
    NamedAttrList hints;
    for (NamedAttribute hint : NamedAttrList(kernel.getArgAttrDict(number)))
      if (!hint.getName().strref().starts_with("tt."))
        hints.push_back(hint);
    b.setLoc(argument.getLoc());

    if (isa<DescriptorType>(type) || isa<PointerType>(type)) {
      Type element = getElementTypeOrSelf(valueTypeOf(type));
      if (!isStorable(element) || isBlock(type))
        return emitError(argument.getLoc())
               << "an argument of type " << type << " is not supported";
      // Triton's host makes a descriptor only of an array that TMA can take.
      multiple = std::max<int64_t>(
          {isa<DescriptorType>(type) ? 16 : multiple, roots.widestBytesOf(number), 1});
      hints.set(attr::align, b.getI64IntegerAttr(multiple));
      hints.set(attr::pointer, b.getUnitAttr());
      if (failed(importPointer(argument, element)))
        return failure();
    } else if (multiple > 1 && type.isInteger() && multiple <= llvm::maxIntN(bitWidthOf(type))) {
      requireMultiple(argument, multiple);
    }
    kernel.setArgAttrs(number, hints);
    return success();
  }

  void requireMultiple(BlockArgument argument, int64_t multiple) {
    std::string message =
        llvm::formatv("'{0}' must be a multiple of {1}, as the kernel was compiled to assume",
                      argumentName(argument), multiple);
    cf::AssertOp::create(b, b.eq(b.remUnsigned(argument, multiple), 0), message);
  }

  /// The argument becomes a memref, and its uses get its distance from their root.
  LogicalResult importPointer(BlockArgument argument, Type element) {
    Type type = argument.getType();
    auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    argument.setType(MemRefType::get({}, element));
    auto [root, isWritten] = starts.at(argument);
    Value offset = b.index(0);
    if (root != argument)
      offset =
          b.div(b.sub(AddressOfOp::create(b, argument, isWritten), AddressOfOp::create(b, root)),
                storageBytes(element));
    Value pointer = UnrealizedConversionCastOp::create(b, pointerTypeOf(type), offset).getResult(0);
    if (auto descriptor = dyn_cast<DescriptorType>(type))
      if (pointer = describe(argument, descriptor, pointer); !pointer)
        return failure();
    for (OpOperand *use : uses)
      use->set(pointer);
    return success();
  }

  /// A descriptor's sizes and strides are the arguments that follow it.
  Value describe(BlockArgument argument, DescriptorType type, Value pointer) {
    size_t rank = type.getBox().getRank();
    auto rest = kernel.getArguments().drop_front(argument.getArgNumber() + 1);
    auto hasWidth = [](unsigned bits) {
      return [bits](Value x) { return x.getType().isInteger(bits); };
    };
    if (rest.size() < 2 * rank || !llvm::all_of(rest.take_front(rank), hasWidth(32)) ||
        !llvm::all_of(rest.slice(rank, rank), hasWidth(64)))
      return emitError(argument.getLoc(),
                       "a descriptor's sizes and strides must follow it, as i32 and i64"),
             nullptr;
    Values strides(rest.slice(rank, rank));
    for (BlockArgument stride : rest.slice(rank, rank - 1))
      requireMultiple(stride, 16 / storageBytes(type.getBox().getElementType()));
    cf::AssertOp::create(b, b.eq(strides.back(), 1),
                         "the last stride of '" + argumentName(argument) + "' must be 1");
    strides.back() = b.constant(b.getI64Type(), 1);
    return DescriptorOp::create(b, type, pointer, rest.take_front(rank), strides, nullptr);
  }

  /// Programs that differ only along an axis which the kernel never asks about do the same. Unless
  /// they make atomics, doing that once is one of the orders that they could have run in.
  std::array<bool, 3> axesThatMatter() {
    std::array<bool, 3> matters{};
    kernel.walk([&](Operation *op) {
      if (auto id = dyn_cast<ProgramIdOp>(op))
        matters[unsigned(id.getAxis())] = true;
      if (isa<AtomicOp, ExchangeOp, UpdateBoxOp, PrintOp>(op))
        matters = {true, true, true};
    });
    matters[0] |= !matters[1] && !matters[2];
    return matters;
  }

  /// Its body is the ops from `first` on. Blocks start in the order of x, which therefore comes
  /// last.
  void addGrid(Operation *first) {
    b.setLoc(kernel.getLoc());
    kernel.setType(b.getFunctionType(kernel.front().getArgumentTypes(), {}));
    std::array<bool, 3> matters = axesThatMatter();
    SmallVector<unsigned> axes;
    Values counts;
    Value isEmpty = b.boolean(false);
    for (unsigned axis : {0, 1, 2}) {
      NamedAttribute hints[] = {
          b.getNamedAttr(attr::origin, b.getStringAttr("grid")),
          b.getNamedAttr(attr::name, b.getStringAttr(Twine("grid.") + Twine("xyz"[axis])))};
      (void)kernel.insertArgument(kernel.getNumArguments(), b.getIndexType(),
                                  b.getDictionaryAttr(hints), kernel.getLoc());
      Value count = kernel.getArguments().back();
      cf::AssertOp::create(b, b.le(count, INT32_MAX),
                           "a grid must have under 2^31 programs along each axis");
      surroundings.programCounts[axis] = b.convert(count, b.getI32Type());
      if (matters[axis])
        axes.insert(axes.begin(), axis), counts.insert(counts.begin(), count);
      else
        isEmpty = b.bitOr(isEmpty, b.eq(count, 0));
    }
    counts[0] = b.select(isEmpty, 0, counts[0]);

    auto grid = scf::ForallOp::create(b, getAsOpFoldResult(counts), ValueRange(), std::nullopt);
    b.setInsertionPointToStart(grid.getBody());
    for (auto [axis, point] : llvm::zip(axes, grid.getInductionVars()))
      surroundings.programIds[axis] = b.convert(point, b.getI32Type());
    grid.getBody()->getOperations().splice(grid.getTerminator()->getIterator(),
                                           kernel.front().getOperations(), first->getIterator(),
                                           kernel.front().getTerminator()->getIterator());
  }

  LogicalResult convertOps() {
    MLIRContext *context = kernel.getContext();
    TypeConverter types;
    types.addConversion(convertType);
    Rules rules(context, types, surroundings);
    for (auto addRules :
         {addShapeRules, addArithmeticRules, addLibraryRules, addProductRules, addHistogramRules,
          addPointerRules, addAccessRules, addBoxRules, addDebuggingRules})
      addRules(rules);
    ConversionTarget target(*context);
    scf::populateSCFStructuralTypeConversionsAndLegality(types, rules.patterns, target);
    target.addIllegalDialect<TritonDialect>();
    target.addLegalOp<ReduceReturnOp, ScanReturnOp, UnrealizedConversionCastOp>();
    target.addDynamicallyLegalOp<ReduceOp, ScanOp>(
        [&](Operation *op) { return types.isLegal(op); });
    target.markUnknownOpDynamicallyLegal([&](Operation *op) { return types.isLegal(op); });

    // A rule that refuses has said why, and the driver's own message would add nothing.
    bool hasSaid = false;
    ScopedDiagnosticHandler firstOnly(
        context, [&](Diagnostic &) { return success(std::exchange(hasSaid, true)); });
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    config.buildMaterializations = false;
    if (failed(applyFullConversion(kernel, target, std::move(rules.patterns), config)))
      return failure();
    SmallVector<UnrealizedConversionCastOp> casts;
    kernel.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    return success();
  }

  func::FuncOp kernel;
  Roots roots;
  /// For each pointer argument: its root, and whether it may be written through that.
  DenseMap<Value, std::pair<Value, bool>> starts;
  Surroundings surroundings;
  ArithBuilder b;
};

} // namespace

/// Triton's hints are for its own schedules, or are promises that no launcher can check.
static void dropHints(func::FuncOp kernel) {
  kernel.walk([](Operation *op) {
    for (NamedAttribute hint : llvm::to_vector(op->getDiscardableAttrs()))
      if (hint.getName().strref().starts_with("tt."))
        op->removeDiscardableAttr(hint.getName());
    // A tile kernel's accesses are in order without barriers.
    if (isa<BarrierOp, gpu::BarrierOp, LLVM::AssumeOp>(op))
      op->erase();
  });
  eraseDeadOps(kernel);
}

} // namespace mlir::tile::tt

namespace mlir::tile {
#define GEN_PASS_DEF_IMPORTTRITON
#include "pipeline/frontend/Passes.h.inc"

namespace {
struct ImportTritonPass : impl::ImportTritonBase<ImportTritonPass> {
  void runOnOperation() override {
    auto all = llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(),
                                      [](func::FuncOp one) { return one->hasAttr(attr::triton); });
    auto kernels = llvm::filter_to_vector(
        all, [](func::FuncOp one) { return one.isPublic() && !one.isExternal(); });
    if (!kernels.empty() && failed(inlineHelpersOf(kernels)))
      return signalPassFailure();
    for (func::FuncOp function : all)
      if (!llvm::is_contained(kernels, function))
        function.erase();
    for (func::FuncOp kernel : kernels) {
      tt::dropHints(kernel);
      if (failed(tt::KernelImporter(kernel).run()))
        return signalPassFailure();
    }
  }
};
} // namespace
} // namespace mlir::tile
