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

/// The base of a pass that has nothing to do in a thread kernel.
class TileKernelPass : public OperationPass<func::FuncOp> {
protected:
  using OperationPass::OperationPass;

  virtual void runOnTileKernel() = 0;
  void runOnOperation() final {
    if (!isThreadKernel(getOperation()))
      runOnTileKernel();
  }
};

} // namespace mlir::tile
