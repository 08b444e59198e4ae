// All that the pipeline knows of a chip. targets/ implements it.
#pragma once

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

/// One row of a family's table.
struct Chip {
  StringRef name;
  StringRef description;
  unsigned warpSize = 32;
  unsigned maxThreads = 1024;
  unsigned maxClusterBlocks = 1;
  int64_t sharedBytes = 0;
  unsigned sharedBanks = 32;
  /// The 32-bit registers of one processor.
  int64_t registers = 65536;
  /// The smallest piece of global memory that it moves.
  unsigned sectorBytes = 32;
  unsigned maxParameterBytes = 4096;
  /// Whether more than that go in a buffer.
  bool buffersParameters = false;
  /// Whether a struct among the parameters may hold a pointer.
  bool passesPointersInStructs = true;
  /// Whether an object can fix how much shared memory it has, and whether a launch can.
  bool declaresShared = false, sizesSharedAtLaunch = true;
  /// The most blocks along each axis of a launch.
  std::array<int64_t, 3> maxGrid{};
  ImmediateRange globalImmediates, sharedImmediates;
  /// For a chip whose instructions add 32-bit offsets to a uniform base: the constants they add.
  std::optional<ImmediateRange> nearImmediates;
  /// The dies over which consecutive blocks are dealt, each with a cache of its own.
  unsigned chiplets = 1;
  /// Whether the lanes of a warp can read each other's registers.
  bool hasShuffle = true;
  /// Whether one instruction reads a fragment from shared memory, whichever way it is stored.
  bool hasMatrixLoads = false;
  /// Whether it can at least transpose elements of 16 bits as it reads them.
  bool hasTransposingLoads = false;
  /// Whether it adds f32 and f64 atomically.
  bool hasAtomicFloatAdd = true;
  /// Whether that add, of f32 in global memory, takes subnormal operands and sums for zero.
  bool atomicAddFlushes = false;
  /// Whether the back end converts between bf16 and f32.
  bool convertsBf16 = true;
  /// Whether threads, and whether a tensor copy engine, can copy to shared memory asynchronously.
  bool hasThreadCopies = false, hasTensorCopies = false;
  /// Whether a kernel can call a function, and whether it can stop at a failed assertion.
  bool hasCalls = true, hasTraps = true;
  /// The dialects of its own, which a thread kernel may use.
  std::vector<StringRef> dialects;
  /// Those that are faster come first.
  std::vector<MatrixInstruction> matrixInstructions;
};

/// In bytes.
struct NearAddress {
  Value base;          ///< Uniform.
  Value uniform, lane; ///< Both i32.
  int64_t immediate;
};

enum class OutputKind : uint8_t { Object, Assembly, LlvmIr };

struct EmitOptions {
  OutputKind kind = OutputKind::Object;
  bool lineInfo = false;
};

class Target {
public:
  explicit Target(Chip chip) : chip(std::move(chip)) {}
  virtual ~Target() = default;

  /// The instruction of this name, or null.
  const MatrixInstruction *findInstruction(StringRef name) const;

  /// Loads the dialects of the chip's own instructions.
  virtual void loadDialects(MLIRContext &context) const {}
  /// Distributes `op` with the chip's own instructions. Gives nothing to leave it to the general
  /// rule, and must take every op for which the chip's row claims an instruction.
  virtual std::optional<LogicalResult> distribute(Operation *op, Distributor &distributor) const {
    return std::nullopt;
  }
  /// Issues one of the chip's warp-wide matrix instructions on the elements of three fragments.
  virtual SmallVector<Value> multiply(ImplicitLocOpBuilder &b, const MatrixInstruction &instruction,
                                      ValueRange lhs, ValueRange rhs, ValueRange acc) const;

  /// Replaces a simt.load or simt.store with the chip's own access. The offsets are not negative,
  /// and where the access is not masked off their sum is below `nearBytes`.
  virtual void accessNear(Operation *access, const NearAddress &address) const {}

  /// The i32 `word` of the lane whose number differs by `bit`, or null if only a shuffle gets it.
  virtual Value swapLanes(ImplicitLocOpBuilder &b, Value word, unsigned bit) const { return {}; }
  /// Waits for the other consumers of a `tile.roles`, which only a target that has roles meets.
  virtual void awaitConsumers(Distributor &distributor) const {}

  /// The usual extension of an object's file, which also names its format.
  virtual StringRef objectExtension() const = 0;
  /// The pass that takes per-thread code to the dialect that `emit` reads.
  virtual StringRef loweringPass() const = 0;
  virtual runtime::Requirements requirements(ModuleOp lowered) const = 0;
  virtual FailureOr<std::string> emit(ModuleOp lowered, const EmitOptions &options) const = 0;
  /// Adds what only the finished object knows of each kernel.
  virtual void describeObject(StringRef object, ModuleOp lowered,
                              MutableArrayRef<runtime::Kernel> kernels) const {}

  /// An object as text, in which a person can see what changed.
  virtual std::string disassemble(StringRef object) const = 0;

  const Chip chip;
};

/// The target that the module around `op` names. Reports at `op` and gives null if it names none.
const Target *targetOf(Operation *op);

/// The threads that share a tile, once `choose-warps` has run. Reports if it has not. In a thread
/// kernel each vector is one thread's own, so this is a block of one.
FailureOr<BlockShape> blockOf(func::FuncOp kernel);
/// The threads that are launched along each axis: zeros if the caller chooses them.
std::array<unsigned, 3> launchedBlockOf(func::FuncOp kernel);
inline unsigned threadsOf(func::FuncOp kernel) { return llvm::product_of(launchedBlockOf(kernel)); }
std::array<unsigned, 3> clusterOf(func::FuncOp kernel);
/// How many of its blocks are to run on one processor, once `allocate-shared` has run.
int64_t residentBlocksOf(func::FuncOp kernel);

} // namespace mlir::tile
