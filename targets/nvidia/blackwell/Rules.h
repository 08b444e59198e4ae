// The distribution rules that use the instructions of sm_100a.
//
// Its accesses to tensor memory are ordered only by their own waits, and by a fence on each side of
// whatever orders their threads. So each rule fences before it starts, and once it has waited.
#pragma once

#include "targets/nvidia/blackwell/Blackwell.h"
#include "targets/nvidia/hopper/Rules.h"

namespace mlir::tile::nvidia {

// TensorMemory.cpp
LogicalResult distributeOp(blackwell::MemoryOp op, Distributor &d);
void distributeOp(blackwell::FreeOp op, Distributor &d);
LogicalResult distributeOp(blackwell::AllocOp op, Distributor &d);
void distributeOp(blackwell::SlotOp op, Distributor &d);
LogicalResult distributeOp(blackwell::LoadOp op, Distributor &d);
LogicalResult distributeOp(blackwell::StoreOp op, Distributor &d);
Value tensorPointer(ArithBuilder &b, Value address);
void fenceAfterSync(ArithBuilder &b);

/// All of a kernel's instructions for tensor memory name the same.
inline NVVM::CTAGroupKind groupOf(Operation *op) {
  return blackwell::isPaired(op) ? NVVM::CTAGroupKind::CTA_2 : NVVM::CTAGroupKind::CTA_1;
}

// Tcgen05.cpp
LogicalResult distributeOp(blackwell::MmaOp op, Distributor &d);
void distributeOp(blackwell::WaitOp op, Distributor &d);
/// Each gives whether a multiplier, or a pair of blocks, had need of a rule of its own.
bool distributeSignal(SendOp op, Distributor &d);
bool distributeSignal(ReleaseOp op, Distributor &d);

} // namespace mlir::tile::nvidia
