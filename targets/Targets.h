// The chips that tilec compiles for.
#pragma once

#include "pipeline/ir/Target.h"

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

ArrayRef<const Target *> allTargets();

/// The target of exactly this name, or null.
const Target *findTarget(StringRef name);

/// Adds the targets' dialects, and lets the tile dialect find the targets.
void registerTargets(DialectRegistry &registry);
void registerTargetPasses();

// Each family's folder defines one of these.
void addNvidiaTargets(std::vector<std::unique_ptr<Target>> &targets);
void addAmdTargets(std::vector<std::unique_ptr<Target>> &targets);
void addSpirvTargets(std::vector<std::unique_ptr<Target>> &targets);
void registerNvidiaDialects(DialectRegistry &registry);
void registerAmdDialects(DialectRegistry &registry);
void registerSpirvDialects(DialectRegistry &registry);

#define GEN_PASS_DECL
#include "targets/Passes.h.inc"

} // namespace mlir::tile
