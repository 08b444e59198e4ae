// Turns a kernel's tiles into per-thread scalars, op by op.
//
// A rule builds an op's per-thread code just before it, and records what stands for its results.
// The ops themselves stay until the end, so that a rule can look at any of them.
#pragma once

#include "pipeline/analysis/Order.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Registers.h"
#include "pipeline/ir/Target.h"
#include "pipeline/ir/Tile.h"
#include "pipeline/lowering/distribute/Ramps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

struct SharedBuffer {
  BufferType type;
  Value handle;
};

class Distributor {
public:
  Distributor(func::FuncOp kernel, BlockShape block, const Target &target);

  LogicalResult run();
  LogicalResult distribute(Block &body);
  bool isReplaced(Operation *op) const { return replaced.contains(op); }

  /// The layout that inference gave a tile.
  const Layout &layoutOf(Value tile) const { return tiles.at(tile).layout; }
  /// A tile's registers. Those of the current op's results are empty, for its rule to fill.
  Registers &operator[](Value tile) { return tiles.find(tile)->second; }

  /// What stands for a buffer or queue. For a buffer it is the i32 offset in shared memory.
  Value handleOf(Value object, unsigned part = 0) const { return handles.at(object)[part]; }
  void setHandle(Value object, ValueRange parts) { handles[object] = parts; }
  SharedBuffer bufferOf(Value buffer) const {
    return {cast<BufferType>(buffer.getType()), handleOf(buffer)};
  }

  /// The thread's number in its block, role or team, as an i32, and its image under a map.
  Value thread() const { return threadNumber; }
  Value threadPart(const LinearMap &map) { return b.apply(map, threadNumber); }
  /// Has `build` make its code as if this thread had another number.
  void asThread(Value number, function_ref<void()> build);
  /// The number of the warp's first thread, in a form that the back end knows all lanes to share.
  Value firstOfWarp();
  /// Distributes a role's ops for its own threads, and moves them to the insertion point.
  LogicalResult distributeRole(Region &body);

  /// The role whose ops are being distributed, or null.
  Region *currentRole() const { return role; }
  bool isOneThread() const;
  /// The number of the thread's team in its role, as an i32 that all lanes are known to share.
  Value team() { return teamNumber ? teamNumber : b.i32(0); }

  /// Waits for the other threads of the block, or of the role.
  void barrier();
  /// Whether this thread is the first of those that hold its elements. Null if all are.
  Value isOwner(const Layout &layout);
  /// Puts what `build` makes where only the first thread runs it.
  void inFirstThread(function_ref<void()> build);
  /// The pointer to a byte of shared memory.
  Value sharedAddress(Value byteOffset);
  /// The `value` of the lane whose number differs by `bit`.
  Value swapLanes(Value value, unsigned bit);
  /// Another lane's `value`.
  Value shuffle(Value value, Value lane, gpu::ShuffleMode mode);

  ArithBuilder b;
  BlockShape block;
  const Target &target;
  /// These two describe the kernel as it was, since a walk of per-thread code for each op is slow.
  const AccessOrder order;
  /// The buffers that threads read or write themselves.
  SmallVector<AllocOp> threadBuffers;

private:
  LogicalResult distribute(Operation *op);
  /// The thread's number. A loop over the grid, and a body with many products, get their own copy,
  /// so that what is computed from it stays inside. Outside it would hold registers all through the
  /// products.
  Value threadWithin(Block &body);
  LogicalResult applyGeneralRule(Operation *op);
  LogicalResult declareTiles(Operation *op);
  LogicalResult checkOperands(Operation *op);

  func::FuncOp kernel;
  const Ramps ramps;
  Region *role = nullptr;
  llvm::SetVector<Operation *> replaced;
  DenseMap<Value, Registers> tiles;
  DenseMap<Value, SmallVector<Value, 1>> handles;
  Value threadNumber, firstThread, teamNumber, sharedMemory;
  int64_t teamStride = 0;
};

/// Whether `body` starts so many products that no register is left for what could be computed
/// before it.
inline bool hasManyProducts(Block &body) {
  return llvm::hasNItemsOrMore(body.begin(), body.end(), 3,
                               [](Operation &op) { return startsProduct(&op); });
}

// The general rules. Values.cpp:
void distributeElementwise(Operation *op, Distributor &d);
void distributeInPairs(Operation *op, Distributor &d);
void distributeRearrangement(Operation *op, const LinearMap &source, Distributor &d);
void distributeOp(arith::ConstantOp op, Distributor &d);
void distributeOp(vector::BroadcastOp op, Distributor &d);
void distributeOp(vector::FromElementsOp op, Distributor &d);
void distributeOp(vector::StepOp op, Distributor &d);
void distributeOp(vector::ExtractOp op, Distributor &d);
// GlobalMemory.cpp:
void distributeOp(LoadOp op, Distributor &d);
void distributeOp(StoreOp op, Distributor &d);
// OneThread.cpp, for thread kernels:
void distributeOp(TakeOp op, Distributor &d);
void distributeForeignOp(Operation *op, Distributor &d);
/// The first element of a memref that a vendor's op has made.
Value pointerOfForeign(ArithBuilder &b, Value memref);
// Atomics.cpp:
void distributeOp(AtomicOp op, Distributor &d);
void distributeOp(FenceOp op, Distributor &d);
LogicalResult distributeOp(AssemblyOp op, Distributor &d);
// SharedMemory.cpp:
void distributeOp(SlotOp op, Distributor &d);
void distributeOp(PartOp op, Distributor &d);
void distributeOp(StoreSharedOp op, Distributor &d);
void distributeOp(LoadSharedOp op, Distributor &d);
void distributeOp(GatherSharedOp op, Distributor &d);
// Conversions.cpp, Reductions.cpp, Scans.cpp, Products.cpp and ControlFlow.cpp:
LogicalResult distributeOp(ConvertLayoutOp op, Distributor &d);
LogicalResult distributeOp(SliceOp op, Distributor &d);
LogicalResult distributeOp(ReduceOp op, Distributor &d);
LogicalResult distributeOp(ScanOp op, Distributor &d);
void distributeOp(MmaOp op, Distributor &d);
LogicalResult distributeRegions(Operation *op, Distributor &d);
void distributeTerminator(Operation *op, Distributor &d);

} // namespace mlir::tile
