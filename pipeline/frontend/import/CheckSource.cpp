// Checks what later passes take for granted, while the source is still as the user wrote it.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/Passes.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/MemorySpaces.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKSOURCE
#include "pipeline/frontend/Passes.h.inc"

/// Tiles are unrolled into registers, and one of this size already takes far more than a chip has.
constexpr unsigned maxTileIndexBits = 18;

static bool isKernel(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  return function && function.isPublic();
}

static bool isWithin(Attribute attribute, int64_t low, int64_t high) {
  auto integer = dyn_cast<IntegerAttr>(attribute);
  return integer && integer.getValue().sge(low) && integer.getValue().sle(high);
}

/// A thread kernel's block or cluster.
static LogicalResult checkExtents(Operation *kernel, StringRef name, DenseI32ArrayAttr extents) {
  const Target *target = targetOf(kernel);
  if (!target)
    return failure();
  bool isBlock = name == attr::threads;
  int64_t most = isBlock ? target->chip.maxThreads : target->chip.maxClusterBlocks, total = 1;
  if (!extents || extents.size() != 3)
    return kernel->emitError() << name << " takes three numbers";
  for (int32_t extent : extents.asArrayRef())
    total *= std::clamp<int64_t>(extent, 0, most + 1);
  if (total <= most && (total || (isBlock && llvm::count(extents.asArrayRef(), 0) == 3)))
    return success();
  return kernel->emitError() << "this kernel's " << (isBlock ? "block" : "cluster") << " is "
                             << extents[0] << "x" << extents[1] << "x" << extents[2] << ", and on "
                             << target->chip.name << " it must be a constant from 1 to " << most
                             << (isBlock ? " threads" : " blocks");
}

static bool isHalfByte(Type type) {
  return type.isSignlessInteger(4) || isa<Float4E2M1FNType>(type);
}

static LogicalResult checkAlignment(Location loc, Attribute bytes) {
  if (!isWithin(bytes, 1, 1 << 20) || !cast<IntegerAttr>(bytes).getValue().isPowerOf2())
    return emitError(loc) << "tile.align takes a power of two, in bytes, not " << bytes;
  return success();
}

/// A function that stands for a field of the state, or for a hidden argument.
static LogicalResult checkSupplied(Operation *op, StringRef hint, StringAttr name) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || !function.isExternal() || function.getNumArguments() ||
      function.getNumResults() != 1 || (op->hasAttr(attr::state) && op->hasAttr(attr::hidden)))
    return op->emitError()
           << hint
           << " belongs, alone, on a private function with no body, no arguments and one result";
  if (!name || name.empty() || name.strref().contains('='))
    return op->emitError() << hint << " takes a name, with no = in it";
  auto memref = dyn_cast<MemRefType>(function.getResultTypes()[0]);
  if (!isStorable(memref ? memref.getElementType() : function.getResultTypes()[0]) ||
      (memref && !memref.isStrided()))
    return op->emitError()
           << name << " must be a scalar or a strided memref, of a type that an argument may have";
  if (memref && spaceOf(memref) != Space::Global &&
      (spaceOf(memref) != Space::Shared || hint == attr::state))
    return op->emitError()
           << name << " must lie in global memory; only a hidden argument may be workgroup memory";
  Attribute alignment = function.getResultAttr(0, attr::align);
  return alignment ? checkAlignment(op->getLoc(), alignment) : success();
}

static LogicalResult checkHint(Operation *op, NamedAttribute hint) {
  StringRef name = hint.getName();
  Attribute value = hint.getValue();
  auto demand = [&](bool holds, const Twine &rule) {
    return holds ? success() : op->emitError() << name << " " << rule;
  };
  if ((name == attr::threads || name == attr::cluster) && isKernel(op) && isThreadKernel(op))
    return checkExtents(op, name, dyn_cast<DenseI32ArrayAttr>(value));
  if (name == attr::sharedBytes && isa<gpu::DynamicSharedMemoryOp>(op))
    return success();
  if (isThreadKernel(op) && (name == attr::warps || name == attr::schedule ||
                             name == attr::stages || name == attr::stage))
    return demand(false,
                  "is for tile kernels; a thread kernel's author manages its threads and buffers");
  if (name == attr::warps)
    return failed(demand(isKernel(op), "belongs on a kernel, a public func.func"))
               ? failure()
               : demand(isa<IntegerAttr>(value), "takes a number of warps");
  if (name == attr::subnormals)
    return failed(demand(isKernel(op), "belongs on a kernel"))
               ? failure()
               : demand(value == Builder(op).getStringAttr("flush"),
                        "takes only \"flush\"; without it, subnormals are kept");
  if (name == attr::stages)
    return failed(demand(isa<scf::ForOp>(op), "belongs on an scf.for, after its body"))
               ? failure()
               : demand(isWithin(value, 1, maxStages) || value == Builder(op).getStringAttr("auto"),
                        "takes \"auto\" or a number from 1 to " + Twine(maxStages));
  if (name == attr::stage)
    return failed(demand(isa<scf::ForOp>(op->getParentOp()), "belongs on an op in an scf.for"))
               ? failure()
               : demand(isWithin(value, 0, maxStages - 1),
                        "takes a number from 0 to " + Twine(maxStages - 1));
  if (name == attr::layout)
    return demand(isa<ConvertLayoutOp>(op),
                  "belongs on a tile.convert_layout; pin any other tile with tile.pin");
  if (name == attr::align)
    return demand(false, "belongs on a kernel's memref argument");
  if (name == attr::state || name == attr::hidden)
    return checkSupplied(op, name, dyn_cast<StringAttr>(value));
  if (name == attr::schedule || name == attr::systemScope)
    return demand(isKernel(op), "belongs on a kernel, a public func.func");
  return op->emitError() << "unknown hint " << name
                         << "; the hints are tile.align, tile.warps, tile.stages, tile.stage, "
                            "tile.schedule, tile.subnormals, tile.state and tile.hidden";
}

/// Whether a hint is as `import-triton` writes it. The caller's grid is the last three arguments.
static bool isFromTriton(StringRef hint, BlockArgument argument) {
  if (auto memref = dyn_cast<MemRefType>(argument.getType()))
    return hint == attr::pointer && !memref.getRank();
  unsigned after = argument.getOwner()->getNumArguments() - 1 - argument.getArgNumber();
  return hint == attr::origin && argument.getType().isIndex() && after < 3 &&
         gridAxisOf(argument) == 2 - after;
}

static LogicalResult checkArgumentHints(func::FuncOp function, BlockArgument argument) {
  DictionaryAttr hints = function.getArgAttrDict(argument.getArgNumber());
  for (NamedAttribute hint : hints ? hints.getValue() : ArrayRef<NamedAttribute>()) {
    StringRef name = hint.getName();
    if (!name.starts_with("tile.") || name == attr::name || isFromTriton(name, argument))
      continue;
    if (name != attr::align)
      return emitError(argument.getLoc())
             << "unknown hint " << name << " on an argument, which takes only tile.align";
    if (!isKernel(function) || !isa<MemRefType>(argument.getType()))
      return emitError(argument.getLoc(), "tile.align belongs on a kernel's memref argument");
    if (failed(checkAlignment(argument.getLoc(), hint.getValue())))
      return failure();
  }
  return success();
}

static LogicalResult checkType(Location loc, Type type) {
  // Any other dialect's type comes from one of its ops, which `normalize` will judge.
  if (!isa<BuiltinDialect>(type.getDialect()))
    return success();
  bool isInMemory = isa<MemRefType>(type);
  if (auto memref = dyn_cast<MemRefType>(type)) {
    if (!memref.isStrided())
      return emitError(loc) << type << " is not supported; a memref has a strided layout or none";
    auto [strides, offset] = memref.getStridesAndOffset();
    if (llvm::any_of(strides, [](int64_t s) { return s < 0 && ShapedType::isStatic(s); }))
      return emitError(loc) << type << " has a negative stride; reverse the indices instead";
    if (isa<VectorType>(memref.getElementType()))
      return emitError(loc) << type << " holds vectors; make their sizes dimensions of the memref";
    type = memref.getElementType();
  } else if (auto tile = dyn_cast<VectorType>(type)) {
    if (tile.isScalable())
      return emitError(loc) << type << " is scalable; give the tile a fixed size";
    if (TileShape(tile.getShape()).indexBits() > maxTileIndexBits)
      return emitError(loc) << type
                            << " is too large: with each size rounded up to a power of two, "
                            << "a tile has at most " << (1 << maxTileIndexBits)
                            << " elements; loop over smaller tiles";
    type = tile.getElementType();
    if (isHalfByte(type))
      return success();
  }
  if (isStorable(type) || (type.isTF32() && !isInMemory))
    return success();
  if (type.isTF32())
    return emitError(loc, "memory cannot hold tf32; read f32, and round it with arith.truncf");
  if (isHalfByte(type))
    return emitError(loc) << "the type " << type << " is not supported outside a vector; read a "
                          << "tile of bytes, and split them with vector.bitcast";
  return emitError(loc)
         << "the type " << type << " is not supported; use i1, i8, i16, i32, i64, "
         << "index, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, f8E8M0FNU, f16, bf16, f32 or f64, "
         << "alone or in a vector or a ranked memref";
}

static LogicalResult checkImmediate(Operation *op, int64_t immediate, VectorType tile) {
  const Target *target = targetOf(op);
  if (!target)
    return failure();
  int64_t most = target->chip.nearImmediates.value_or(ImmediateRange{0, nearBytes}).max,
          bytes = storageBytes(tile);
  if (immediate < 0 || immediate > most || immediate % bytes)
    return op->emitError() << "the immediate is " << immediate << ", and on " << target->chip.name
                           << " it must be a multiple of " << bytes << " from 0 to " << most
                           << "; move the rest to the uniform offset";
  return success();
}

/// A vendor's op may want a constant of any width, such as the i14 of a buffer's stride.
static bool isForVendor(Value value) {
  const Target *target = value.getType().isSignlessInteger() && !isStorable(value.getType()) &&
                                 matchPattern(value, m_Constant())
                             ? targetOf(value.getDefiningOp())
                             : nullptr;
  return target && llvm::all_of(value.getUsers(), [&](Operation *user) {
           return llvm::is_contained(target->chip.dialects, user->getName().getDialectNamespace());
         });
}

/// An affine expression divides only by positive numbers.
static LogicalResult checkDivisors(Operation *op) {
  auto check = [&](AffineExpr expr) -> WalkResult {
    bool divides = llvm::is_contained(
        {AffineExprKind::Mod, AffineExprKind::FloorDiv, AffineExprKind::CeilDiv}, expr.getKind());
    auto divisor =
        divides ? dyn_cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS()) : nullptr;
    if (!divisor || divisor.getValue() > 0)
      return WalkResult::advance();
    return op->emitError() << "this affine expression divides by " << divisor.getValue()
                           << ", and a divisor must be positive";
  };
  for (NamedAttribute attribute : op->getAttrs()) {
    auto map = dyn_cast<AffineMapAttr>(attribute.getValue());
    auto set = dyn_cast<IntegerSetAttr>(attribute.getValue());
    for (AffineExpr expr : map   ? map.getValue().getResults()
                           : set ? set.getValue().getConstraints()
                                 : ArrayRef<AffineExpr>())
      if (expr.walk(check).wasInterrupted())
        return failure();
  }
  return success();
}

static LogicalResult checkShift(memref::ViewOp op) {
  int64_t shift = getConstantIntValue(op.getByteShift()).value_or(0);
  if (!isStorable(op.getType().getElementType()) || shift % storageBytes(op.getType()) == 0)
    return success();
  return op.emitError() << "this view starts at byte " << shift
                        << ", and its elements must be aligned to " << storageBytes(op.getType())
                        << " bytes";
}

static LogicalResult checkAccumulator(vector::ContractionOp op) {
  Type operands = op.getLhsType().getElementType(), sum = getElementTypeOrSelf(op.getAcc());
  if (isa<FloatType>(operands) == isa<FloatType>(sum))
    return success();
  return op.emitError() << "this contraction sums products of " << operands << " in " << sum
                        << "; convert the operands first";
}

/// Each dimension of an access's tile, unless its size is 1, lies along one of the memref's.
static LogicalResult checkRank(Operation *op, VectorType tile, MemRefType memref) {
  if (llvm::product_of(tile.getShape().take_back(memref.getRank())) == tile.getNumElements())
    return success();
  return op->emitError() << tile << " has more dimensions than " << memref
                         << "; reshape one of them";
}

/// f8E8M0FNU has no negative numbers, and no zero with which a masked sum could be filled.
static LogicalResult checkPowersOfTwo(Operation *op) {
  if (op->getNumResults() != 1 || !isa<Float8E8M0FNUType>(getElementTypeOrSelf(op->getResult(0))))
    return success();
  if (FloatAttr constant;
      matchPattern(op, m_Constant(&constant)) && constant.getValue().isNegative())
    return op->emitError("f8E8M0FNU has no negative numbers");
  if (isa<vector::ReductionOp, vector::MultiDimReductionOp>(op)
          ? isa<vector::MaskOp>(op->getParentOp())
          : isa<affine::AffineParallelOp, gpu::AllReduceOp, gpu::SubgroupReduceOp>(op))
    return op->emitError(
        "this reduction may need a zero, which f8E8M0FNU lacks; extend it to f32 first");
  return success();
}

/// Refuses the forms that MLIR's verifiers pass, and its documentation gives no meaning.
static LogicalResult checkMeaning(Operation *op) {
  if (isa_and_present<affine::AffineDialect>(op->getDialect()) && failed(checkDivisors(op)))
    return failure();
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case(checkShift)
      .Case(checkAccumulator)
      .Case<vector::MaskedLoadOp, vector::MaskedStoreOp, vector::ExpandLoadOp,
            vector::CompressStoreOp, affine::AffineVectorLoadOp, affine::AffineVectorStoreOp>(
          [](auto op) { return checkRank(op, op.getVectorType(), op.getMemRefType()); })
      .Default(success());
}

static LogicalResult checkOp(Operation *op) {
  if (failed(checkMeaning(op)) || failed(checkPowersOfTwo(op)))
    return failure();
  if (auto load = dyn_cast<BufferLoadOp>(op);
      load && failed(checkImmediate(op, load.getImmediate(), load.getType())))
    return failure();
  if (auto store = dyn_cast<BufferStoreOp>(op);
      store && failed(checkImmediate(op, store.getImmediate(), store.getValue().getType())))
    return failure();
  for (NamedAttribute hint : op->getDiscardableAttrs())
    if (hint.getName().strref().starts_with("tile.") && failed(checkHint(op, hint)))
      return failure();
  if (isa_and_present<TileDialect>(op->getDialect()) && !isa<BufferLoadOp, BufferStoreOp>(op) &&
      isThreadKernel(op) != isa<MemoryOp>(op))
    return op->emitError()
           << op->getName()
           << (isa<MemoryOp>(op)
                   ? " is not for a tile kernel; use a hidden argument"
                   : " works on a block's tiles, which a thread kernel does not have");
  for (Value result : op->getResults())
    if (!isForVendor(result) && failed(checkType(op->getLoc(), result.getType())))
      return failure();
  for (Region &region : op->getRegions())
    if (region.getBlocks().size() > 1)
      return op->emitError("branches between blocks are not supported; use scf.if and scf.while");
  return success();
}

static LogicalResult checkSignature(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments()) {
    if (failed(checkArgumentHints(function, argument)) ||
        failed(checkType(argument.getLoc(), argument.getType())))
      return failure();
    if (auto memref = dyn_cast<MemRefType>(argument.getType());
        memref && isKernel(function) && spaceOf(memref) != Space::Global &&
        (spaceOf(memref) != Space::Shared || !isThreadKernel(function)))
      return emitError(argument.getLoc())
             << "a kernel's argument lies in global memory, and this one in "
             << memref.getMemorySpace()
             << (spaceOf(memref) == Space::Shared ? "; use a hidden argument"
                                                  : "; remove that space");
    if (isKernel(function) && !isStorable(argument.getType()) &&
        !isa<MemRefType>(argument.getType()))
      return emitError(argument.getLoc())
             << "a kernel's arguments are scalars and memrefs, and %" << argumentName(argument)
             << " is a " << argument.getType()
             << (isThreadKernel(function) ? "" : "; if this function is a helper, mark it private");
  }
  if (isKernel(function) && function.getNumResults())
    return function.emitError("a kernel returns nothing; write the result to a memref, or mark "
                              "this function private if it is a helper");
  if (isKernel(function) && function->hasAttr(attr::warps))
    return blockOf(function);
  return success();
}

namespace {
struct CheckSourcePass : impl::CheckSourceBase<CheckSourcePass> {
  void runOnOperation() override {
    if (failed(check(getOperation())))
      signalPassFailure();
  }

  static LogicalResult check(ModuleOp module) {
    for (NamedAttribute hint : module->getDiscardableAttrs())
      if (StringRef name = hint.getName();
          name.starts_with("tile.") &&
          !llvm::is_contained<StringRef>(
              {attr::target, attr::defines, attr::programs, attr::constants}, name))
        return module.emitError() << name << " does not belong on the module";
    for (Operation &op : module.getOps()) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (isa<memref::GlobalOp>(op))
        continue;
      if (!function)
        return op.emitError()
               << op.getName()
               << " is not supported here; a source holds kernels, their helpers and globals";
      if (function.walk<WalkOrder::PreOrder>([](Operation *op) { return WalkResult(checkOp(op)); })
              .wasInterrupted())
        return failure();
      if (!function.isExternal() && failed(checkSignature(function)))
        return failure();
    }
    if (!module->hasAttr(attr::programs) &&
        llvm::none_of(module.getOps(), [](Operation &op) { return isKernel(&op); }))
      return module.emitError("this source has no kernel; write one as a public func.func that "
                              "holds an scf.forall, or as a gpu.func ... kernel");
    return success();
  }
};
} // namespace
} // namespace mlir::tile
