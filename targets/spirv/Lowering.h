// The parts of `lower-to-spirv`.
//
// A pointer to global memory is an i64, its address. Any other is an i32, an offset in bytes into
// the kernel's one array of words for that space.
#pragma once

#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

namespace mlir::tile::spv {

/// On a function's variable: the simt address space that it is the array for.
constexpr StringLiteral spaceAttribute = "tile.space";
/// On a simt.load or simt.store of global memory that must be coherent.
constexpr StringLiteral coherentAttribute = "tile.coherent";
/// On a gpu.barrier that need not order global memory.
constexpr StringLiteral onlySharedAttribute = "tile.only_shared";
/// The specialization constants that give Vulkan the block, if any kernel leaves it to the caller.
constexpr StringLiteral blockSymbol = "tilec.block";
inline std::string blockSymbolOf(unsigned axis) { return (blockSymbol + "." + Twine(axis)).str(); }

/// Whether the module that is being built in is OpenCL's flavour of SPIR-V, and not Vulkan's.
inline bool isOpenCl(spirv::ModuleOp module) {
  return module.getMemoryModel() == spirv::MemoryModel::OpenCL;
}
inline bool isOpenCl(OpBuilder &b) {
  return isOpenCl(b.getInsertionBlock()->getParent()->getParentOfType<spirv::ModuleOp>());
}

/// Whether it is for one of Profiles.h's, which have Vulkan's own memory model.
inline bool isProfile(spirv::ModuleOp module) {
  return module.getMemoryModel() == spirv::MemoryModel::Vulkan;
}
inline bool isProfile(OpBuilder &b) {
  Operation *around = b.getInsertionBlock()->getParentOp();
  return isProfile(isa<spirv::ModuleOp>(around) ? cast<spirv::ModuleOp>(around)
                                                : around->getParentOfType<spirv::ModuleOp>());
}

/// For a barrier or a fence that passes the contents of these memories between threads.
inline spirv::MemorySemantics orderingOf(OpBuilder &b, spirv::MemorySemantics memories) {
  using enum spirv::MemorySemantics;
  return AcquireRelease | memories | (isProfile(b) ? MakeAvailable | MakeVisible : None);
}

/// In Vulkan's memory model, barriers order only the loads and stores that are marked so.
template <typename Op>
Op sharedWithOthers(Op op) {
  if (isProfile(op->template getParentOfType<spirv::ModuleOp>()))
    op.setMemoryAccess(op.getMemoryAccess().value_or(spirv::MemoryAccess::None) |
                       spirv::MemoryAccess::NonPrivatePointer);
  return op;
}

void declareShared(ImplicitLocOpBuilder &b, StringRef kernel, int64_t bytes);
void dropUnusedViews(spirv::ModuleOp module);
/// To one of shared memory's elements, which outside a profile must be words.
Value sharedPointer(ImplicitLocOpBuilder &b, Type element, Value index);
Value loadShared(ImplicitLocOpBuilder &b, Value pointer);
void storeShared(ImplicitLocOpBuilder &b, Value pointer, Value value);

/// One that is a scalar.
Value builtIn(ImplicitLocOpBuilder &b, spirv::BuiltIn name);
/// Numbers a tile kernel's threads by their subgroups, and lowers its shuffles.
void useSubgroups(func::FuncOp kernel, unsigned size);

/// As `Target::multiply`, with as many of the instruction `native` as the operands fill.
SmallVector<Value> issueMatrices(ArithBuilder &b, const MatrixInstruction &native, ValueRange lhs,
                                 ValueRange rhs, ValueRange acc);
/// Lowers each simt.multiply.
void expandMatrices(spirv::FuncOp kernel, const Target &target);

/// Marks the accesses by which a kernel's threads may pass data through global memory.
void markCoherentAccesses(func::FuncOp kernel, bool forProfile);
/// Keeps the loads that a tile kernel's loops start early from being waited for.
void arrangeLoops(func::FuncOp kernel);
/// NVIDIA's driver copies a loop of products eight times. That gains a tenth if the loop only
/// multiplies. With branches or arithmetic it takes seconds, and too many registers.
void limitUnrolling(spirv::LoopOp loop);
/// Makes atomic sums of f32 exact for subnormals, even on a device that flushes them.
void keepSubnormalsInAtomics(func::FuncOp kernel);
/// Rewrites the arithmetic whose edges SPIR-V leaves undefined, or upstream converts wrongly.
void defineEdges(Operation *root);
/// Gives Vulkan one instruction for each maxnumf and minnumf, which Binary.cpp writes as NMax or
/// NMin. Upstream would test both operands for NaNs, at five more instructions in NVIDIA's code.
void convertExtremaOfNumbers(Operation *root);
/// Computes carries and upper halves with plain arithmetic, on all types but those to be kept.
void expandExtendedArithmetic(Operation *root, function_ref<bool(Type)> isKept);

/// Marks each product and sum that `fastmath<contract>` lets a Vulkan driver fuse. A math.fma with
/// that flag becomes such a pair.
void allowFusing(Operation *root);
/// Keeps the driver from regrouping the other sums, and from dropping a conversion and its inverse.
void forbidOtherFusing(spirv::ModuleOp module);

/// After `expand-math`, bf16 and f8 are only moved about, so integers can stand for them.
void holdNarrowFloatsAsIntegers(Operation *root);
/// Computes in i32 what is computed in i1 or i4.
void widenSubByteArithmetic(Operation *root);

// These replace a kernel's parameters with what its flavour of entry point has.
void readPushConstants(func::FuncOp kernel, spirv::ModuleOp module);
void takeArguments(func::FuncOp kernel);
/// Moves each kernel into `module` as an entry point.
LogicalResult buildEntryPoints(ModuleOp source, spirv::ModuleOp module);

/// PoCL 7.1 loses stores that only some threads make at the end of a loop with a barrier in it. So
/// each region that has a barrier also ends with one.
void closeWithBarriers(Operation *root);
/// NVIDIA's driver 580 crashes on some loops that carry a boolean, such as one that is given the
/// same on every trip. So they carry it as an integer.
void carryWordsForBooleans(Operation *root);
/// Lavapipe 26.2 makes a global load whose address is the same in all lanes even if none is active,
/// as in the trip after a loop's last. So each address gets a zero that seems to differ by lane.
void varyAddressesByLane(spirv::FuncOp kernel);
/// Lavapipe takes x + 0 for x, and x * 0 for 0, whatever the modes and decorations. A zero may
/// reach such an op only once the driver has folded or unrolled, so all but those that are only
/// compared are made at run time.
void hideZeros(spirv::FuncOp kernel);
/// Rewrites correct code that a known driver gets wrong, or refuses.
void avoidDriverFaults(spirv::ModuleOp module);

/// Declares the entry points, and the capabilities that the finished module uses.
void declareInterface(spirv::ModuleOp module);

void populateMemoryPatterns(const SPIRVTypeConverter &types, RewritePatternSet &patterns);
void populateThreadPatterns(const SPIRVTypeConverter &types, RewritePatternSet &patterns);

/// A conversion pattern from a function, which gives what replaces the op's results.
template <typename Op>
void addLowering(const TypeConverter &types, RewritePatternSet &patterns,
                 SmallVector<Value> (*lower)(Op, typename Op::Adaptor, ImplicitLocOpBuilder &)) {
  struct Pattern : OpConversionPattern<Op> {
    Pattern(const TypeConverter &types, MLIRContext *context, decltype(lower) lower)
        : OpConversionPattern<Op>(types, context, /*benefit=*/10), run(lower) {}
    LogicalResult matchAndRewrite(Op op, typename Op::Adaptor operands,
                                  ConversionPatternRewriter &rewriter) const override {
      ImplicitLocOpBuilder b(op.getLoc(), rewriter);
      rewriter.replaceOp(op, run(op, operands, b));
      return success();
    }
    decltype(lower) run;
  };
  patterns.add<Pattern>(types, patterns.getContext(), lower);
}

inline Value constant(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return spirv::ConstantOp::create(b, type, b.getIntegerAttr(type, value));
}

/// The i32 at an address in global memory.
Value loadWord(ImplicitLocOpBuilder &b, Value address);

/// An integer of another width, with zeros above, or a value with the same bits.
Value recast(ImplicitLocOpBuilder &b, Value value, Type type);
/// The i64 that has these two i32 as its halves.
Value joinHalves(ImplicitLocOpBuilder &b, Value low, Value high);

} // namespace mlir::tile::spv
