// tilec-opt: runs single passes, as mlir-opt does. The module's tile.target names the chip.
// With --list-ops alone, it prints docs/ops.md.
#include "driver/Pipeline.h"
#include "pipeline/dialect/Tile.h"
#include "pipeline/normalize/Support.h"
#include "targets/Targets.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  // No dialect can be loaded once passes run in parallel.
  registry.addExtension(+[](MLIRContext *context, tile::TileDialect *) {
    for (const tile::Target *target : tile::allTargets())
      target->loadDialects(*context);
  });
  if (argc == 2 && StringRef(argv[1]) == "--list-ops") {
    MLIRContext context(registry);
    return tile::printSupportedOps(context, llvm::outs()), 0;
  }
  return asMainReturnCode(MlirOptMain(argc, argv, "Runs tilec's passes\n", registry));
}
