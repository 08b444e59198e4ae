// What the passes have in common: see Pass.td.
#pragma once

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

// A target's pipeline gives these only the kernels of their kind. A pipeline that is written by
// hand may nest them under any func.func, and they then leave the other kind alone.

class TileKernelPass : public OperationPass<func::FuncOp> {
protected:
  using OperationPass::OperationPass;
  virtual void runOnTileKernel() = 0;
  void runOnOperation() final {
    if (!isThreadKernel(getOperation()))
      runOnTileKernel();
  }
};

class ThreadKernelPass : public OperationPass<func::FuncOp> {
protected:
  using OperationPass::OperationPass;
  virtual void runOnThreadKernel() = 0;
  void runOnOperation() final {
    if (isThreadKernel(getOperation()))
      runOnThreadKernel();
  }
};

} // namespace mlir::tile
