// Each parameter is added to the entry point and to the metadata in one call, so the two agree.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/lowering/Passes.h"
#include "pipeline/lowering/abi/DescribeLaunch.h"
#include "pipeline/lowering/abi/KernelRecord.h"
#include "pipeline/transforms/math/NarrowFloats.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERABI
#include "pipeline/lowering/Passes.h.inc"

using runtime::ParameterKind;

constexpr unsigned tensorMapBytes = 128, tensorMapAlignment = 64;

namespace {
class Signature {
public:
  Signature(func::FuncOp kernel, runtime::Kernel &metadata)
      : kernel(kernel), metadata(metadata), sourceArguments(kernel.getNumArguments()),
        b(kernel.getLoc(), OpBuilder::atBlockBegin(&kernel.front())) {}

  /// Gives the bytes that the parameters take.
  unsigned lower(TensorMaps &tensorMaps) {
    b.setInsertionPointToStart(&kernel.front());
    inState = true;
    lowerArguments(runtime::Origin::State);
    inState = false;
    lowerState();
    lowerArguments(runtime::Origin::Source);
    lowerTensorMaps(tensorMaps);
    lowerArguments(runtime::Origin::Hidden);
    lowerGrid();
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<LaunchOp, ClusterOp, RequireOp>(op) || isOpTriviallyDead(op))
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
  void lowerArguments(runtime::Origin origin) {
    for (auto [number, argument] : llvm::enumerate(metadata.arguments))
      if (argument.origin == origin)
        argument.memref ? lowerMemref(kernel.getArgument(number), argument)
                        : lowerScalar(kernel.getArgument(number), argument);
  }

  void lowerGrid() {
    for (unsigned number : llvm::seq(sourceArguments))
      if (std::optional<unsigned> axis = gridAxisOf(kernel.getArgument(number))) {
        Value count =
            addParameter({.kind = ParameterKind::Grid, .dimension = *axis}, b.getI32Type());
        kernel.getArgument(number).replaceAllUsesWith(b.convertUnsigned(count, b.getIndexType()));
      }
  }

  /// Gathers the state's fields into one struct, laid out as C would.
  void lowerState() {
    runtime::Parameter whole{.kind = ParameterKind::State};
    SmallVector<Type> members;
    auto isMember = [&](const Field &field) {
      return field.parameter.kind != ParameterKind::Pointer ||
             targetOf(kernel)->chip.parameters != Parameters::BarePointers;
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

  void keepNoAlias(BlockArgument memref, Value pointer) {
    auto parameter = dyn_cast<BlockArgument>(pointer);
    if (Attribute mark = kernel.getArgAttr(memref.getArgNumber(), "llvm.noalias");
        mark && parameter && targetOf(kernel)->keepsNoAlias())
      kernel.setArgAttr(parameter.getArgNumber(), "llvm.noalias", mark);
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
    keepNoAlias(cast<BlockArgument>(argument), base);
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
                            .Case([&](AddressOfOp) {
                              return b.convert(simt::LowBitsOp::create(b, b.getI64Type(), first),
                                               b.getIndexType());
                            })
                            .Default(Value()))
        user->getResult(0).replaceAllUsesWith(value);
  }

  void lowerTensorMaps(TensorMaps &tensorMaps) {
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
};

struct LowerAbiPass : impl::LowerAbiBase<LowerAbiPass> {
  void runOnOperation() override {
    // Assemblers and drivers give these a meaning of their own.
    llvm::StringSet<> symbols{"WARP_SZ", "free",   "malloc", "memcpy",
                              "memmove", "memset", "printf", "vprintf"};
    // A kernel's symbol does not depend on the variants, so all kernels come first.
    auto kernels = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    std::ranges::stable_partition(kernels, std::not_fn(isVariant));
    std::vector<runtime::Kernel> records;
    for (func::FuncOp kernel : kernels) {
      FailureOr<runtime::Kernel> record = lower(kernel, symbolFor(kernel.getName(), symbols));
      if (failed(record) || failed(file(std::move(*record), kernel, records)))
        return signalPassFailure();
    }
    for (const runtime::Kernel &record : records)
      recordMetadata(getOperation(), record);
  }

  /// Adds a kernel's record to `records`, and a variant's to that of its kernel.
  static LogicalResult file(runtime::Kernel record, func::FuncOp kernel,
                            std::vector<runtime::Kernel> &records) {
    StringAttr name = attr::variantOf.on(kernel);
    if (!name)
      return records.push_back(std::move(record)), success();
    auto original = std::ranges::find(records, name.str(), &runtime::Kernel::name);
    if (original == records.end())
      return kernel.emitError() << "this is a variant of " << name << ", which is no kernel here";
    record.name = original->name;
    original->variants.push_back(std::move(record));
    return success();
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

  static FailureOr<runtime::Kernel> lower(func::FuncOp kernel, const std::string &symbol) {
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return failure();
    runtime::Kernel metadata{.symbol = symbol};
    metadata.name = kernel.getName();
    metadata.block = launchedBlockOf(kernel);
    metadata.cluster = clusterOf(kernel);
    metadata.startsEarly = kernel->hasAttr(attr::startsEarly);
    if (auto loops = kernel->getAttrOfType<ArrayAttr>(attr::loops))
      for (auto loop : loops.getAsRange<DenseI64ArrayAttr>())
        metadata.loops.push_back({unsigned(loop[0]), unsigned(loop[1])});

    FailureOr<TensorMaps> tensorMaps = describeLaunch(kernel, metadata);
    if (failed(tensorMaps))
      return failure();
    expandArgumentExtensions(kernel);
    Signature signature(kernel, metadata);
    const Chip &chip = targetOf(kernel)->chip;
    if (unsigned bytes = signature.lower(*tensorMaps);
        bytes > chip.maxParameterBytes && chip.parameters == Parameters::ByValueOrBuffer)
      metadata.parameterBufferBytes = llvm::alignTo(bytes, 4);
    else if (bytes > chip.maxParameterBytes)
      return kernel.emitError() << "this kernel's parameters take " << bytes << " bytes, and "
                                << chip.name << " passes " << chip.maxParameterBytes
                                << "; give its memrefs static sizes, or pass fewer arguments";
    if (failed(signature.eraseSourceArguments()))
      return failure();
    kernel.setName(symbol);
    return metadata;
  }
};
} // namespace
} // namespace mlir::tile
