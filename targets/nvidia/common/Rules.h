// The distribution rules that use the instructions of all NVIDIA's chips.
#pragma once

#include "pipeline/ir/Simt.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile::nvidia {

// Mma.cpp

SmallVector<Value> issueMma(ImplicitLocOpBuilder &b, const MatrixInstruction &instruction,
                            const Fragments &operands);

/// Whether `ldmatrix` fitted the layouts, and made the load.
bool loadMatrices(LoadSharedOp op, Distributor &d);

/// With `stmatrix`, where it fits. The chip must have it.
void storeMatrices(Distributor &d, SharedBuffer buffer, const Registers &tile);

// ThreadCopies.cpp

LogicalResult copyByThreads(CopyAsyncOp op, Distributor &d);
void signalThreadCopies(CommitOp op, Distributor &d);
void signalThreadCopies(AwaitOp op, Distributor &d);
void prefetchLines(PrefetchOp op, Distributor &d);

/// PTX's name for the elements of a matrix instruction's operand.
StringRef ptxTypeOf(Type element);

// Conversions.cpp

/// Gives no results if the chip has no instruction for these types.
SmallVector<Value> convertPair(ArithBuilder &b, simt::ConvertPairOp op);

} // namespace mlir::tile::nvidia
