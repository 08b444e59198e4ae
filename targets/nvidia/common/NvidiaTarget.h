// What all of NVIDIA's chips share: mma.sync, cp.async and PTX.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile::nvidia {

/// What a chip's PTX needs.
struct PtxVersion {
  StringRef feature, cuda; ///< The oldest PTX that has the instructions used, and its driver.

  bool operator<(const PtxVersion &other) const { return feature < other.feature; }
};

class NvidiaTarget : public Target {
public:
  NvidiaTarget(Chip chip, PtxVersion ptx) : Target(std::move(chip)), ptx(ptx) {}

  SmallVector<PassStep> pipeline() const override;
  void loadDialects(MLIRContext &context) const override;
  std::optional<LogicalResult> distribute(Operation *op, Distributor &d) const override;
  SmallVector<Value> multiply(ImplicitLocOpBuilder &b, const MatrixInstruction &instruction,
                              const Fragments &operands) const override;
  StringRef objectExtension() const override { return "ptx"; }
  runtime::Requirements requirements(ModuleOp) const override;
  FailureOr<std::string> emit(ModuleOp module, const EmitOptions &options) const override;
  FailureOr<std::string> assemble(StringRef ptx, StringRef ptxas, ModuleOp lowered,
                                  const EmitOptions &options,
                                  MutableArrayRef<runtime::Kernel> kernels) const override;
  std::string disassemble(StringRef object) const override { return object.str(); }

protected:
  /// The oldest that has all of the module's instructions.
  virtual PtxVersion versionFor(ModuleOp module) const;
  /// Replaces the ops that LLVM cannot take with their PTX.
  virtual LogicalResult printInlinePtx(ModuleOp module) const;

private:
  PtxVersion ptx;
};

} // namespace mlir::tile::nvidia
