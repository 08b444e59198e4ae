// Each parameter is added to the entry point and to the metadata in one call, so the two agree.
#include "pipeline/Builder.h"
#include "pipeline/Passes.h"
#include "pipeline/abi/KernelRecord.h"
#include "pipeline/abi/LaunchExpression.h"
#include "pipeline/abi/OwnMemory.h"
#include "pipeline/dialect/Annotations.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERABI
#include "pipeline/Passes.h.inc"

using runtime::ParameterKind;

constexpr unsigned tensorMapBytes = 128, tensorMapAlignment = 64;

static FailureOr<runtime::Expression> expressionFor(Value value, Operation *user, StringRef what) {
  Value culprit;
  if (std::optional<runtime::Expression> tree = launchExpression(value, culprit))
    return *tree;
  InFlightDiagnostic error = user->emitError()
                             << "the launcher computes " << what
                             << ", so it may depend only on scalar arguments and sizes";
  error.attachNote(culprit.getLoc()) << "it depends on this";
  return failure();
}

/// Notes whether anything reads, or writes, through `pointer`.
static void noteEffects(Value pointer, runtime::MemrefShape &shape) {
  for (Operation *user : pointer.getUsers()) {
    if (auto map = dyn_cast<TensorMapOp>(user)) {
      (map.getWritten() ? shape.written : shape.read) |= !map.use_empty();
    } else if (isPure(user) && llvm::any_of(user->getResultTypes(),
                                            llvm::IsaPred<LLVM::LLVMPointerType, MemRefType>)) {
      noteEffects(user->getResult(0), shape);
    } else if (!isa<MemRefType>(pointer.getType()) && !isa<simt::LowBitsOp>(user)) {
      bool reads = hasEffect<MemoryEffects::Read>(user, pointer),
           writes = hasEffect<MemoryEffects::Write>(user, pointer);
      // An op that declares neither has taken the pointer somewhere that cannot be followed.
      shape.read |= reads || !writes;
      shape.written |= writes || !reads;
    }
  }
}

static runtime::Origin originOf(BlockArgument argument) {
  auto origin = cast<func::FuncOp>(argument.getOwner()->getParentOp())
                    .getArgAttrOfType<StringAttr>(argument.getArgNumber(), attr::origin);
  return !origin             ? runtime::Origin::Source
         : origin == "state" ? runtime::Origin::State
                             : runtime::Origin::Hidden;
}

static runtime::Argument describe(BlockArgument argument) {
  runtime::Argument described{argumentName(argument),
                              llvm::to_string(getElementTypeOrSelf(argument))};
  described.origin = originOf(argument);
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type)
    return described;
  auto extent = [](int64_t x) {
    return ShapedType::isStatic(x) ? runtime::Extent(x) : std::nullopt;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  runtime::MemrefShape &shape = described.memref.emplace();
  llvm::append_range(shape.sizes, llvm::map_range(type.getShape(), extent));
  llvm::append_range(shape.strides, llvm::map_range(strides, extent));
  shape.offset = extent(offset);
  shape.contiguous = type.getLayout().isIdentity();
  shape.alignBytes = alignmentOf(argument);
  noteEffects(argument, shape);
  return described;
}

namespace {
class Signature {
public:
  Signature(func::FuncOp kernel, runtime::Kernel &metadata)
      : kernel(kernel), metadata(metadata), sourceArguments(kernel.getNumArguments()),
        b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front())) {}

  /// Reads off the IR all that the launcher computes, while it still speaks of the arguments.
  LogicalResult describeLaunch() {
    for (BlockArgument argument : kernel.getArguments()) {
      metadata.arguments.push_back(describe(argument));
      llvm::append_range(metadata.preconditions,
                         runtime::impliedPreconditions(metadata.arguments.back()));
    }
    if (failed(describeSharedMemory()))
      return failure();
    for (auto [axis, blocks] : llvm::enumerate(metadata.grid))
      blocks = runtime::Expression::of(runtime::Operator::Grid, "", axis);
    if (!isThreadKernel(kernel) && kernel.getOps<LaunchOp>().empty())
      return kernel.emitError("this kernel has no tile.launch; run map-grid before this pass");
    return failure(kernel.walk([&](Operation *op) { return WalkResult(describeLaunch(op)); })
                       .wasInterrupted());
  }

  /// Gives the bytes that the parameters take.
  unsigned lower() {
    b.setInsertionPointToStart(&kernel.front());
    inState = true;
    lowerArguments(runtime::Origin::State);
    inState = false;
    lowerState();
    lowerArguments(runtime::Origin::Source);
    lowerTensorMaps();
    lowerArguments(runtime::Origin::Hidden);
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<LaunchOp, RequireOp>(op) || isOpTriviallyDead(op))
        op->erase();
    });
    return bytes;
  }

  LogicalResult eraseSourceArguments() {
    for (Value argument : kernel.getArguments().take_front(sourceArguments))
      for (Operation *user : argument.getUsers())
        return user->emitError(
            "this op still uses a memref; run normalize and distribute before this pass");
    llvm::BitVector old(kernel.getNumArguments());
    return kernel.eraseArguments(old.set(0, sourceArguments));
  }

private:
  LogicalResult describeSharedMemory() {
    const Chip &chip = targetOf(kernel)->chip;
    FailureOr<Value> total = placeOwnMemory(kernel);
    if (failed(total))
      return failure();
    metadata.sharedBytes = getInteger(kernel, attr::sharedBytes).value_or(0);
    if (*total && !chip.sizesSharedAtLaunch)
      metadata.sharedBytes = chip.sharedBytes;
    if (chip.declaresShared && (!*total || !chip.sizesSharedAtLaunch))
      return setInteger(kernel, attr::declaredBytes, metadata.sharedBytes), success();
    FailureOr<runtime::Expression> tree = expressionFor(
        *total ? *total : b.index(metadata.sharedBytes), kernel, "the shared memory's size");
    if (succeeded(tree))
      metadata.dynamicSharedBytes = *tree;
    return tree;
  }

  void lowerArguments(runtime::Origin origin) {
    for (auto [number, argument] : llvm::enumerate(metadata.arguments))
      if (argument.origin == origin)
        argument.memref ? lowerMemref(kernel.getArgument(number), argument)
                        : lowerScalar(kernel.getArgument(number), argument);
  }

  /// Gathers the state's fields into one struct, laid out as C would.
  void lowerState() {
    runtime::Parameter whole{.kind = ParameterKind::State};
    SmallVector<Type> members;
    auto isMember = [&](const Field &field) {
      return field.parameter.kind != ParameterKind::Pointer ||
             targetOf(kernel)->chip.passesPointersInStructs;
    };
    unsigned alignment = 1;
    for (Field &field : llvm::make_filter_range(fields, isMember)) {
      runtime::Parameter &member = whole.fields.emplace_back(field.parameter);
      member.byteOffset = llvm::alignTo(whole.byteSize, member.byteSize);
      whole.byteSize = member.byteOffset + member.byteSize;
      alignment = std::max(alignment, member.byteSize);
      members.push_back(field.standIn.getType(0));
    }
    whole.byteSize = llvm::alignTo(whole.byteSize, alignment);
    Value state =
        members.empty()
            ? Value()
            : addParameter(whole, LLVM::LLVMStructType::getLiteral(b.getContext(), members));
    for (int64_t next = 0; Field &field : fields) {
      ArithBuilder at(field.standIn);
      Value value = isMember(field) ? LLVM::ExtractValueOp::create(at, state, next++)
                                    : addParameter(field.parameter, field.standIn.getType(0));
      field.standIn.replaceAllUsesWith(ValueRange(value));
    }
  }

  LogicalResult describeLaunch(Operation *op) {
    std::vector<runtime::Expression> trees;
    auto translate = [&](ValueRange values, StringRef what) {
      for (Value value : values) {
        FailureOr<runtime::Expression> tree = expressionFor(value, op, what);
        if (failed(tree))
          return false;
        trees.push_back(*tree);
      }
      return true;
    };
    if (auto launch = dyn_cast<LaunchOp>(op)) {
      if (!translate(launch.getOperands(), "the grid"))
        return failure();
      llvm::move(trees, metadata.grid.begin());
    } else if (auto require = dyn_cast<RequireOp>(op)) {
      if (!translate(require.getCondition(), "this condition"))
        return failure();
      auto isSame = [&](const runtime::Precondition &other) { return other.condition == trees[0]; };
      if (llvm::none_of(metadata.preconditions, isSame))
        metadata.preconditions.push_back({trees[0], require.getMessage().str()});
    } else if (auto map = dyn_cast<TensorMapOp>(op)) {
      auto view = map.getView().getDefiningOp<ViewOp>();
      if (!translate(view->getOperands().drop_front(), "this tensor's shape"))
        return failure();
      tensorMaps.push_back({map, recipeFor(map, view, trees)});
    }
    return success();
  }

  /// `trees` are the view's offset, sizes and strides.
  static runtime::Parameter recipeFor(TensorMapOp map, ViewOp view,
                                      ArrayRef<runtime::Expression> trees) {
    using runtime::Expression, runtime::Operator;
    std::string name = argumentName(view.getArgument());
    size_t rank = view.getSizes().size();
    runtime::TensorMapRecipe recipe{
        Expression::of(Operator::Add, {Expression::of(Operator::Offset, name), trees[0]}),
        trees.slice(1, rank).vec(),
        trees.take_back(rank).vec(),
        {map.getBox().begin(), map.getBox().end()},
        unsigned(map.getSwizzle())};
    return {.kind = ParameterKind::TensorMap, .argument = name, .tensorMap = recipe};
  }

  Value addParameter(runtime::Parameter parameter, Type type) {
    bool isMap = parameter.kind == ParameterKind::TensorMap;
    if (parameter.kind != ParameterKind::State)
      parameter.byteSize = isMap                              ? tensorMapBytes
                           : isa<LLVM::LLVMPointerType>(type) ? 8
                                                              : storageBytes(type);
    if (inState)
      return fields
          .emplace_back(Field{parameter, UnrealizedConversionCastOp::create(b, type, ValueRange())})
          .standIn.getResult(0);
    parameter.byteOffset = llvm::alignTo(bytes, isMap ? tensorMapAlignment : parameter.byteSize);
    bytes = parameter.byteOffset + parameter.byteSize;
    NamedAttrList attributes;
    attributes.set(attr::byteOffset, b.getI64IntegerAttr(parameter.byteOffset));
    if (isMap) {
      attributes.set("llvm.byval",
                     TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(), tensorMapBytes)));
      attributes.set("llvm.align", b.getI64IntegerAttr(tensorMapAlignment));
    }
    metadata.parameters.push_back(std::move(parameter));
    unsigned number = kernel.getNumArguments();
    (void)kernel.insertArgument(number, type, attributes.getDictionary(b.getContext()),
                                kernel.getLoc());
    return kernel.getArgument(number);
  }

  /// Every back end takes integers of whole bytes, and f32 and f64.
  void lowerScalar(Value argument, const runtime::Argument &described) {
    Type type = argument.getType();
    Type passed = type.isF32() || type.isF64() ? type : b.getIntegerType(8 * storageBytes(type));
    Value value = addParameter({.kind = ParameterKind::Scalar, .argument = described.name}, passed);
    argument.replaceAllUsesWith(isa<FloatType>(type) ? b.bitcast(value, type)
                                                     : b.convert(value, type));
  }

  void lowerMemref(Value argument, const runtime::Argument &described) {
    const runtime::MemrefShape &shape = *described.memref;
    auto extent = [&](runtime::Extent known, ParameterKind kind, unsigned dim = 0) {
      if (known)
        return b.index(*known);
      Type type = kind == ParameterKind::Offset ? b.getI64Type() : b.getI32Type();
      Value passed =
          addParameter({.kind = kind, .argument = described.name, .dimension = dim}, type);
      return b.convertUnsigned(passed, b.getIndexType());
    };
    Value base = addParameter({.kind = ParameterKind::Pointer, .argument = described.name},
                              LLVM::LLVMPointerType::get(b.getContext(), simt::globalSpace));
    SmallVector<Value> sizes, strides;
    for (auto [dim, size] : llvm::enumerate(shape.sizes))
      sizes.push_back(extent(size, ParameterKind::Size, dim));
    for (auto [dim, stride] : llvm::enumerate(shape.strides)) {
      strides.push_back(shape.contiguous ? b.index(1) : extent(stride, ParameterKind::Stride, dim));
      for (Value inner : shape.contiguous ? ArrayRef(sizes).drop_front(dim + 1) : ArrayRef<Value>())
        strides.back() = b.mul(strides.back(), inner);
    }
    Value offset = extent(shape.offset, ParameterKind::Offset);

    // A dimension of size 1 may have any stride. Rounding it keeps even the masked addresses
    // aligned.
    unsigned elementBytes = storageBytes(argument.getType());
    for (Value &stride : MutableArrayRef(strides).drop_back(!strides.empty()))
      stride = b.bitAnd(stride, -int64_t{shape.alignBytes / elementBytes});
    Value first = simt::AddressOp::create(b, base, b.mul(offset, elementBytes), b.index(0), 0);

    for (Operation *user : argument.getUsers())
      if (Value value = llvm::TypeSwitch<Operation *, Value>(user)
                            .Case([&](SizeOp op) { return sizes[op.getDim()]; })
                            .Case([&](StrideOp op) { return strides[op.getDim()]; })
                            .Case([&](OffsetOp) { return offset; })
                            .Case([&](PointerOp) { return shape.offset == 0 ? base : first; })
                            .Default(Value()))
        user->getResult(0).replaceAllUsesWith(value);
  }

  void lowerTensorMaps() {
    for (auto &[op, parameter] : tensorMaps) {
      auto same = llvm::find_if(metadata.parameters, [&](const runtime::Parameter &other) {
        return other.argument == parameter.argument && other.tensorMap == parameter.tensorMap;
      });
      op.replaceAllUsesWith(
          same == metadata.parameters.end()
              ? addParameter(parameter, op.getType())
              : kernel.getArgument(sourceArguments + (same - metadata.parameters.begin())));
    }
  }

  func::FuncOp kernel;
  runtime::Kernel &metadata;
  unsigned sourceArguments;
  ArithBuilder b;
  unsigned bytes = 0;
  /// A field of the state, and what stands for it until the struct's type is known.
  struct Field {
    runtime::Parameter parameter;
    UnrealizedConversionCastOp standIn;
  };
  std::vector<Field> fields;
  bool inState = false;
  SmallVector<std::pair<TensorMapOp, runtime::Parameter>, 0> tensorMaps;
};

struct LowerAbiPass : impl::LowerAbiBase<LowerAbiPass> {
  void runOnOperation() override {
    // Assemblers and drivers give these a meaning of their own.
    llvm::StringSet<> symbols{"WARP_SZ", "free",   "malloc", "memcpy",
                              "memmove", "memset", "printf", "vprintf"};
    for (func::FuncOp kernel : getOperation().getOps<func::FuncOp>())
      if (failed(lower(kernel, symbolFor(kernel.getName(), symbols))))
        return signalPassFailure();
  }

  /// A name that every object format takes.
  static std::string symbolFor(StringRef name, llvm::StringSet<> &taken) {
    std::string symbol = name.empty() || !llvm::isAlpha(name[0]) ? "k" : "";
    for (char c : name)
      symbol += llvm::isAlnum(c) ? c : '_';
    while (!taken.insert(symbol).second)
      symbol += '_';
    return symbol;
  }

  static LogicalResult lower(func::FuncOp kernel, const std::string &symbol) {
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return failure();
    runtime::Kernel metadata{.name = kernel.getName().str(), .symbol = symbol};
    metadata.block = launchedBlockOf(kernel);
    metadata.cluster = clusterOf(kernel);
    if (auto loops = kernel->getAttrOfType<ArrayAttr>(attr::loops))
      for (auto loop : loops.getAsRange<DenseI64ArrayAttr>())
        metadata.loops.push_back({unsigned(loop[0]), unsigned(loop[1])});

    Signature signature(kernel, metadata);
    if (failed(signature.describeLaunch()))
      return failure();
    const Chip &chip = targetOf(kernel)->chip;
    if (unsigned bytes = signature.lower();
        bytes > chip.maxParameterBytes && chip.buffersParameters)
      metadata.parameterBufferBytes = llvm::alignTo(bytes, 4);
    else if (bytes > chip.maxParameterBytes)
      return kernel.emitError() << "this kernel's parameters take " << bytes << " bytes, and "
                                << chip.name << " passes " << chip.maxParameterBytes
                                << "; give its memrefs static sizes, or pass fewer arguments";
    if (failed(signature.eraseSourceArguments()))
      return failure();
    kernel.setName(symbol);
    recordMetadata(kernel, metadata);
    return success();
  }
};
} // namespace
} // namespace mlir::tile
