#include "targets/Targets.h"

#include "pipeline/ir/Tile.h"
#include "targets/nvidia/blackwell/Passes.h"
#include "targets/nvidia/hopper/Passes.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

namespace mlir::tile {
namespace generated {
#define GEN_PASS_REGISTRATION
#include "targets/Passes.h.inc"
} // namespace generated

ArrayRef<const Target *> allTargets() {
  static const auto owned = [] {
    std::vector<std::unique_ptr<Target>> targets;
    for (auto add : {addNvidiaTargets, addAmdTargets, addSpirvTargets})
      add(targets);
    return targets;
  }();
  static const auto all =
      llvm::map_to_vector(owned, [](auto &one) -> const Target * { return one.get(); });
  return all;
}

const Target *findTarget(StringRef name) {
  const auto *found =
      llvm::find_if(allTargets(), [&](const Target *one) { return one->chip.name == name; });
  return found == allTargets().end() ? nullptr : *found;
}

void registerTargets(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, TileDialect *dialect) { dialect->findTarget = findTarget; });
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  for (auto add : {registerNvidiaDialects, registerAmdDialects, registerSpirvDialects})
    add(registry);
}

void registerTargetPasses() {
  generated::registerPasses();
  registerHopperPasses();
  registerBlackwellPasses();
}

} // namespace mlir::tile
