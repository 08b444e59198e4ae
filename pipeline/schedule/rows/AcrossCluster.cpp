// Each block of a cluster runs the whole iteration, on its own part of the long rows.
#include "pipeline/analysis/Access.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/schedule/Rewrites.h"
#include "pipeline/schedule/rows/LongRows.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

static bool onlyReads(Operation *op) {
  auto check = [](Operation *one) {
    return WalkResult(success(one->getNumRegions() || isa<LoadOp, CheckIndicesOp>(one) ||
                              (isMemoryEffectFree(one) && !isProduct(one))));
  };
  return !op->walk(check).wasInterrupted();
}

bool suitsCluster(const LongRows &rows) {
  return !managesSharedMemory(kernelOf(rows.grid)) &&
         llvm::all_of(rows.grid.getOps(),
                      [](Operation &op) { return onlyReads(&op) || op.use_empty(); });
}

/// Every block combines all the parts, in the same order, and so gets the same bits.
static Value combineParts(ArithBuilder &b, ReduceOp own, int64_t blocks) {
  VectorType type = own.getType();
  Value buffer = AllocOp::create(b, BufferType::get(type));
  StoreSharedOp::create(b, own, buffer);
  SmallVector<int64_t> sizes{blocks};
  llvm::append_range(sizes, type.getShape());
  Value all = ClusterLoadOp::create(b, VectorType::get(sizes, type.getElementType()), buffer);
  return ReduceOp::create(b, type, own.getKind(), all, ArrayRef<int64_t>{0});
}

namespace {
/// The accesses since the blocks last met.
class Unordered {
public:
  explicit Unordered(const LongRows &rows) : rows(rows) {}

  /// Has the blocks meet at `b`, if one could otherwise overtake another's access with `op`.
  void admit(ArithBuilder &b, Operation *op) {
    SmallVector<AccessOpInterface> own;
    op->walk([&](AccessOpInterface access) { own.push_back(access); });
    auto conflicts = [&](AccessOpInterface access) {
      return llvm::any_of(accesses,
                          [&](auto earlier) { return conflictAcrossParts(earlier, access, rows); });
    };
    if (llvm::any_of(own, conflicts)) {
      BarrierOp::create(b, /*cluster=*/true);
      accesses.clear();
    }
    accesses.append(own);
  }

  SmallVector<AccessOpInterface> accesses;

private:
  const LongRows &rows;
};
} // namespace

void splitAcrossCluster(const LongRows &rows) {
  int64_t blocks = rows.parts();
  SmallVector<Operation *> ops = llvm::to_vector(llvm::make_pointer_range(rows.grid.getOps()));
  ArithBuilder b(ops.front());
  attr::cluster.set(kernelOf(rows.grid), b.getDenseI32ArrayAttr({int32_t(blocks), 1, 1}));
  Value rank = gpu::ClusterBlockIdOp::create(b, gpu::Dimension::x);
  Value start = b.mul(rank, rows.partLength), isFirst = b.eq(rank, 0);
  IRMapping parts;
  Unordered unordered(rows);
  for (Operation *op : ops) {
    b = ArithBuilder(op);
    unordered.admit(b, op);
    if (rows.reducesRows(op)) {
      auto own = cast<ReduceOp>(rows.buildPart(b, op, start, parts));
      op->getResult(0).replaceAllUsesWith(combineParts(b, own, blocks));
      unordered.accesses.clear();
    } else if (rows.isLong(op)) {
      rows.buildPart(b, op, start, parts);
    } else if (!onlyReads(op)) {
      op->moveBefore(scf::IfOp::create(b, isFirst).thenYield());
    }
  }
  rows.erase();
}

} // namespace mlir::tile
