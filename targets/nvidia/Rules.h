// The distribution rules that use NVIDIA's own instructions.
#pragma once

#include "pipeline/distribute/Distributor.h"

namespace mlir::tile::nvidia {

// Mma.cpp
SmallVector<Value> issueMma(ImplicitLocOpBuilder &b, const MatrixInstruction &instruction,
                            ValueRange lhs, ValueRange rhs, ValueRange acc);
/// Whether `ldmatrix` fitted the layouts, and made the load.
bool loadMatrices(LoadSharedOp op, Distributor &d);

// Wgmma.cpp
LogicalResult distributeOp(MmaAsyncOp op, Distributor &d);
void distributeOp(MmaWaitOp op, Distributor &d);
/// Lets wgmma see what this thread has just written to `buffers`, if it reads any of them.
void publishToWgmma(ValueRange buffers, Distributor &d);

// Copies.cpp
LogicalResult distributeOp(QueueOp op, Distributor &d);
LogicalResult distributeOp(CopyAsyncOp op, Distributor &d);
void distributeOp(CommitOp op, Distributor &d);
void distributeOp(AwaitOp op, Distributor &d);

} // namespace mlir::tile::nvidia
