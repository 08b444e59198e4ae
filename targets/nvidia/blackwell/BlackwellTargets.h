// Blackwell has two kinds of chip. Both keep Hopper's TMA, roles and clusters, and neither has
// wgmma.
#pragma once

#include "targets/nvidia/hopper/HopperTarget.h"

namespace mlir::tile::nvidia {

/// The data centre's, whose products lie in tensor memory.
class Sm100Target : public HopperTarget {
public:
  using HopperTarget::HopperTarget;

  SmallVector<PassStep> pipeline() const override;
  std::optional<LogicalResult> distribute(Operation *op, Distributor &d) const override;

private:
  CopyReach reachOf(CopyAsyncOp copy) const override;
  PtxVersion versionFor(ModuleOp module) const override;
};

/// The workstations', whose warps multiply in registers. Its TMA has no hardware for multicast.
class Sm120Target : public HopperTarget {
public:
  using HopperTarget::HopperTarget;

  SmallVector<PassStep> pipeline() const override;

private:
  CopyReach reachOf(CopyAsyncOp) const override { return CopyReach::Block; }
};

} // namespace mlir::tile::nvidia
