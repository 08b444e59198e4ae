// Hopper: wgmma, TMA, roles and clusters.
#pragma once

#include "targets/nvidia/common/NvidiaTarget.h"
#include "targets/nvidia/hopper/Rules.h"

namespace mlir::tile::nvidia {

class HopperTarget : public NvidiaTarget {
public:
  using NvidiaTarget::NvidiaTarget;

  SmallVector<PassStep> pipeline() const override;
  void loadDialects(MLIRContext &context) const override;
  std::optional<LogicalResult> distribute(Operation *op, Distributor &d) const override;
  void synchronizeRole(Distributor &d) const override;
  void addWide(ImplicitLocOpBuilder &b, Value address, ValueRange terms) const override;

protected:
  virtual CopyReach reachOf(CopyAsyncOp) const { return CopyReach::Cluster; }
  PtxVersion versionFor(ModuleOp module) const override;

private:
  LogicalResult printInlinePtx(ModuleOp module) const override;
};

/// Replaces each op of the hopper dialect with its PTX.
LogicalResult printHopperOps(ModuleOp module);

} // namespace mlir::tile::nvidia
