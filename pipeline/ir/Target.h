// All that the pipeline knows of a chip. targets/ implements it.
#pragma once

#include "pipeline/ir/Tile.h"
#include "pipeline/layout/MatrixLayout.h"
#include "runtime/metadata/Metadata.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

namespace runtime = ::tilec::runtime;

class Distributor;

/// The constants, in bytes, that an instruction adds to an address for free.
struct ImmediateRange {
  int64_t min = 0, max = 0;
};

/// The most that one instruction does as it reads shared memory.
enum class SharedReads : uint8_t {
  Plain,
  Transposing, ///< It transposes elements of 16 bits.
  Fragments,   ///< It reads a matrix fragment, whichever way that is stored.
};

/// The chip's atomic add of f32 and f64.
enum class FloatAtomics : uint8_t {
  None,
  Exact,
  FlushF32, ///< In global memory, it takes subnormal operands and sums of f32 for zero.
};

/// The most that a chip does to two narrow numbers in one word.
enum class PairedMath : uint8_t {
  None,
  Integers, ///< Arithmetic on f16, which may flush subnormals, and so serves only to convert
            ///< integers.
  F16,      ///< Arithmetic on f16.
  Bf16,     ///< That, and on bf16, and roundings of f32 to either.
  F8,       ///< Those, and conversions of f8E4M3FN and f8E5M2.
};

/// How a chip's threads copy to shared memory in the background.
struct ThreadCopies {
  StringRef name = "cp.async";
  /// Whether a warp's runs land side by side, in the order of its lanes. The swizzle then decides
  /// what each lane reads, so the tile must be a box.
  bool areByWarps = false;
};

/// Who says how much shared memory a block has.
enum class SharedSizing : uint8_t { Launch, Object, Either };

/// How a kernel's parameters reach it.
enum class Parameters : uint8_t {
  ByValue,
  BarePointers,    ///< Likewise, but no struct among them may hold a pointer.
  ByValueOrBuffer, ///< Those past `maxParameterBytes` go in a buffer.
};

/// How warpgroups trade registers, on a chip where they can.
struct RegisterTrade {
  unsigned unit, least, most;
  /// What a TMA producer needs without and with multicast, and what it can use for a grid of many
  /// axes.
  unsigned producer, multicastProducer, roomyProducer;
  /// The least and the most that a producer gets whose threads make copies.
  unsigned leastCopier, mostCopier;
  /// What a role gets that only starts products.
  unsigned multiplier;
};

/// One row of a family's table.
struct Chip {
  /// Whether its fastest matrix instructions are a warpgroup's.
  bool hasWarpgroups() const {
    return !matrixInstructions.empty() && matrixInstructions[0].issuer == Issuer::Warpgroup;
  }

  StringRef name;
  StringRef description;
  unsigned warpSize = 32;
  unsigned maxThreads = 1024;
  unsigned maxClusterBlocks = 1;
  /// The most that can share a tile: as many, if the target has the ops for that.
  unsigned tileClusterBlocks = 1;
  int64_t sharedBytes = 0;
  /// What the driver takes for each block. `sharedBytes` already allows for one.
  int64_t sharedReserve = 0;
  /// What an SM has for all its blocks, if that is more than one can take.
  int64_t processorSharedBytes = 0;
  unsigned sharedBanks = 32;
  /// The 32-bit registers of one SM, and the most of them that a thread can have.
  int64_t registers = 65536, threadRegisters = 255;
  /// The columns of an SM's tensor memory, each a word in 128 lanes.
  int64_t tensorColumns = 0;
  /// The SMs of a typical device, for counting waves. Launches ask the device itself.
  unsigned processors = 64;
  /// The smallest piece of global memory that it moves.
  unsigned sectorBytes = 32;
  unsigned maxParameterBytes = 4096;
  Parameters parameters = Parameters::ByValue;
  SharedSizing sharedSizing = SharedSizing::Launch;
  /// The most blocks along each axis of a launch.
  std::array<int64_t, 3> maxGrid{};
  ImmediateRange globalImmediates, sharedImmediates;
  /// For a chip whose instructions add 32-bit offsets to a uniform base: the constants they add.
  std::optional<ImmediateRange> nearImmediates;
  /// The dies over which consecutive blocks are dealt, each with a cache of its own.
  unsigned chiplets = 1;
  /// Whether the lanes of a warp can read each other's registers.
  bool hasShuffle = true;
  /// Whether one instruction gives a warp the value of its first active lane.
  bool readsFirstLane = false;
  /// Whether one instruction gives the greatest, or the least, of three numbers.
  bool comparesThree = false;
  SharedReads sharedReads = SharedReads::Plain;
  FloatAtomics floatAtomics = FloatAtomics::Exact;
  /// Whether it adds f16 to global memory atomically.
  bool hasHalfAtomics = false;
  /// Whether it adds bf16 too, and one instruction adds 16 bytes of those or of f32.
  bool hasWideAtomics = false;
  /// Whether the back end converts between bf16 and f32.
  bool convertsBf16 = true;
  PairedMath pairedMath = PairedMath::None;
  /// Whether the back end stores a tile to a ring too soon, and so waits for its load in mid-trip.
  bool stallsOnRings = false;
  /// Whether it keeps a block's stores to shared memory from running under that block's products.
  bool idlesWhileFilling = false;
  /// What can copy to shared memory in the background. Those that are faster come first.
  std::vector<Engine> copyEngines;
  ThreadCopies threadCopies;
  std::optional<RegisterTrade> registerTrade;
  /// Whether a kernel can call a function, and whether it can stop at a failed assertion.
  bool hasCalls = true, hasTraps = true;
  /// The letters by which the constraints of its inline assembly name registers and constants.
  StringRef assemblyConstraints = {};
  /// The dialects of its own, which a thread kernel may use.
  std::vector<StringRef> dialects;
  /// Those that are faster come first.
  std::vector<MatrixInstruction> matrixInstructions;
  /// The shared memory that a kernel which issues those must have at least, for each of its warps.
  int64_t matrixScratchBytes = 0;
};

inline StringRef nameOf(Engine engine, const Chip &chip) {
  return engine == Engine::Tensor ? "TMA" : chip.threadCopies.name;
}

/// In bytes.
struct NearAddress {
  Value base;          ///< Uniform.
  Value uniform, lane; ///< Both i32.
  int64_t immediate;
  bool startsAtTile; ///< Whether `base` is the first element of the access's own tile.
};

/// One lane's elements of what a matrix instruction takes.
struct Fragments {
  ValueRange lhs, rhs, acc;
  /// For an instruction that applies scales. They are empty if the product has none for it.
  ValueRange lhsScales = {}, rhsScales = {};
};

enum class OutputKind : uint8_t { Object, Assembly, LlvmIr };

struct EmitOptions {
  OutputKind kind = OutputKind::Object;
  bool lineInfo = false;
};

/// One pass of a target's pipeline.
struct PassStep {
  enum Scope : uint8_t { Module, Kernels, TileKernels, ThreadKernels };

  StringRef phase, pass;
  Scope scope = TileKernels;
};

class Target {
public:
  explicit Target(Chip chip) : chip(std::move(chip)) {}
  virtual ~Target() = default;

  /// The instruction of this name, or null.
  const MatrixInstruction *findInstruction(StringRef name) const;

  /// The target whose warps a thread kernel sees.
  virtual const Target &forThreadKernels() const { return *this; }

  /// The passes that take a source to the dialect that `emit` reads.
  virtual SmallVector<PassStep> pipeline() const = 0;
  bool hasPass(StringRef pass) const {
    return llvm::any_of(pipeline(), [&](const PassStep &step) { return step.pass == pass; });
  }

  /// Loads the dialects of the chip's own instructions.
  virtual void loadDialects(MLIRContext &context) const {}
  /// Distributes `op` with the chip's own instructions. Gives nothing to leave it to the general
  /// rule, and must take every op for which the chip's row claims an instruction.
  virtual std::optional<LogicalResult> distribute(Operation *op, Distributor &distributor) const {
    return std::nullopt;
  }
  /// Issues one of the chip's warp-wide matrix instructions, and gives the result's elements.
  virtual SmallVector<Value> multiply(ImplicitLocOpBuilder &b, const MatrixInstruction &instruction,
                                      const Fragments &operands) const;

  /// Replaces a simt.load, simt.store or simt.copy with the chip's own access. The offsets are not
  /// negative, and where the access is not masked off their sum is below `nearBytes`.
  virtual void accessNear(Operation *access, const NearAddress &address) const {}

  /// The i32 `word` of the lane whose number differs by `bit`, or null if only a shuffle gets it.
  virtual Value swapLanes(ImplicitLocOpBuilder &b, Value word, unsigned bit) const { return {}; }
  /// Waits for the other warps of the current role. Only a target that has roles is asked to.
  virtual void synchronizeRole(Distributor &distributor) const {}
  /// For a chip with wide atomics: adds up to 16 bytes of floats to those at an aligned global
  /// address.
  virtual void addWide(ImplicitLocOpBuilder &, Value /*address*/, ValueRange /*terms*/) const {}

  /// Whether its lowering is to see `llvm.noalias`. LLVM would take that to mean that a barrier, at
  /// which other threads' writes arrive, leaves the memory as it was.
  virtual bool keepsNoAlias() const { return false; }

  /// The usual extension of an object's file, which also names its format.
  virtual StringRef objectExtension() const = 0;
  /// The last pass, which takes per-thread code to the chip's dialect.
  StringRef loweringPass() const { return pipeline().back().pass; }

  virtual runtime::Requirements requirements(ModuleOp lowered) const = 0;
  virtual FailureOr<std::string> emit(ModuleOp lowered, const EmitOptions &options) const = 0;
  /// Adds what only the finished object knows of each kernel.
  virtual void describeObject(StringRef object, ModuleOp lowered,
                              MutableArrayRef<runtime::Kernel> kernels) const {}

  /// Where the driver would otherwise assemble the object as it loads it: the machine code that the
  /// program `assembler` makes of it. Adds what that says of each kernel. Elsewhere it is empty.
  virtual FailureOr<std::string> assemble(StringRef object, StringRef assembler, ModuleOp lowered,
                                          const EmitOptions &options,
                                          MutableArrayRef<runtime::Kernel> kernels) const {
    return std::string();
  }

  /// An object as text, in which a person can see what changed.
  virtual std::string disassemble(StringRef object) const = 0;

  const Chip chip;
};

/// The target that the module around `op` names. Reports at `op` and gives null if it names none.
const Target *targetOf(Operation *op);

/// Those of the schedule's first role, or else of the kernel's hint.
std::optional<int64_t> warpsOf(func::FuncOp kernel);

/// The threads that share a tile outside any role, by the kernel's schedule or else its hint.
/// Reports if it has neither. In a thread kernel each vector is one thread's own, so this is a
/// block of one.
FailureOr<BlockShape> blockOf(func::FuncOp kernel);

/// The threads that share the tiles of `op`, in a kernel for which `blockOf` succeeds.
BlockShape blockAt(Operation *op);

/// Those of a role's region.
BlockShape blockOfRole(Region &role);

/// The threads that are launched along each axis: zeros if the caller chooses them.
std::array<unsigned, 3> launchedBlockOf(func::FuncOp kernel);
inline unsigned threadsOf(func::FuncOp kernel) { return llvm::product_of(launchedBlockOf(kernel)); }
std::array<unsigned, 3> clusterOf(func::FuncOp kernel);
/// How many of its blocks are to share an SM.
int64_t residentBlocksOf(func::FuncOp kernel);

/// The most shared memory that its schedule, or else its chip, lets it take.
int64_t sharedLimitOf(func::FuncOp kernel);

/// The registers that each of a block's `threads` starts with, where roles trade them.
unsigned startingRegisters(const Chip &chip, unsigned threads, unsigned residentBlocks);

} // namespace mlir::tile
