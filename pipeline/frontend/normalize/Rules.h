// The rewrites of `normalize`, by subject.
#pragma once

#include "pipeline/ir/Rule.h"
#include "pipeline/ir/Tile.h"

namespace mlir::tile {

/// Puts a `tile.view` of an argument in place of every memref that the kernel uses.
LogicalResult resolveViews(Block &kernelBody);

/// Turns each linalg op on memrefs into loops of scalars.
LogicalResult expandLinalgOps(func::FuncOp kernel);

/// Gives every tf32 the type f32, and refuses arithmetic that would round to tf32.
LogicalResult holdTf32AsF32(Operation *kernel);

/// Makes the loops around an atomic run in parallel, where their order cannot matter.
void widenAtomicLoops(Operation *kernel);

/// Says which atomics one thread is left to make in a loop.
void explainSerialAtomics(Operation *kernel);

/// Gives a flat grid that the source deals to rows and columns an axis for each of those.
void exposeGridAxes(GridOp grid);

/// Whether rewrites that lose a memref's sizes are to leave a `tile.check_indices`.
inline bool keepsIndexChecks(Operation *op) {
  return op->getContext()->getLoadedDialect<TileDialect>()->checksIndices;
}

/// Gives each point of a grid of scalars a tile of iterations.
void widenScalarGrid(GridOp grid);

/// Brings each `tile.load` and `tile.store` to the form that AccessForm.h shows.
void canonicalizeAccesses(Operation *kernel);

/// Takes out of a loop all but a scalar of a gather's offsets, where that is possible.
void splitMovingGathers(Operation *kernel);

/// Gives `access` the cache policy of an upstream op that is nontemporal.
void passOnNontemporal(bool isNontemporal, Operation *access);

/// Refuses a loop whose step is not positive, and makes one whose variable could wrap count trips.
LogicalResult settleLoopBounds(Operation *kernel);

void populateAffineRules(RewritePatternSet &patterns);
void populateRoundingRules(RewritePatternSet &patterns);
void populateMaskedAccessRules(RewritePatternSet &patterns);
void populateRaisingRules(RewritePatternSet &patterns);
void populatePieceRules(RewritePatternSet &patterns);
void populateControlFlowRules(RewritePatternSet &patterns);
void populateRepeatedReadRules(RewritePatternSet &patterns);
void populateMaskRules(RewritePatternSet &patterns);
void populateCounterRules(RewritePatternSet &patterns);
void populateFlatGridRules(RewritePatternSet &patterns);
void populateUnitDimRules(RewritePatternSet &patterns);
void populateAccessRules(RewritePatternSet &patterns);
void populateMovementRules(RewritePatternSet &patterns);
void populateReductionRules(RewritePatternSet &patterns);
void populateProductRules(RewritePatternSet &patterns);
void populateSmallProductRules(RewritePatternSet &patterns);
void populateBlockScaleRules(RewritePatternSet &patterns);
void populateUnpackingRules(RewritePatternSet &patterns);
void populatePrintRules(RewritePatternSet &patterns);
void populateScalarRules(RewritePatternSet &patterns);

/// The reduction of `source` along `dims`, combined with `acc` unless that is null.
Value buildReduction(ArithBuilder &b, vector::CombiningKind kind, Value source,
                     ArrayRef<int64_t> dims, Value acc = {});

/// The matrix of bytes that a `vector.bitcast` takes apart into these f4, or null.
Value packedBytesOf(Value floats);

/// The multiplication whose results `op` adds up, or null.
Operation *productIn(vector::MultiDimReductionOp op);

/// Two factors as they were, if both were extended from one type. A contraction does that itself.
std::pair<Value, Value> beforeExtension(Value lhs, Value rhs);

/// The contraction that stands for `sum`, given the dimensions of its source that each factor has.
Value buildSumOfProducts(ArithBuilder &b, vector::MultiDimReductionOp sum, Value lhs, Value rhs,
                         ArrayRef<unsigned> lhsDims, ArrayRef<unsigned> rhsDims);

/// A contraction as a product over all its iterations, reduced. `mask` may be null.
Value buildExpandedContraction(ArithBuilder &b, vector::ContractionOp op, Value mask);

/// The tile whose element at c is the source's at `coordinates[0][c], coordinates[1][c], ...`. Each
/// of those is an i32 tile of `shape`.
Value buildTake(ArithBuilder &b, Value source, ArrayRef<int64_t> shape, ValueRange coordinates);

} // namespace mlir::tile
