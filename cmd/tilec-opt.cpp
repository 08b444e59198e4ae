// tilec-opt: runs single passes, as mlir-opt does. The module's tile.target names the chip.
#include "driver/Pipeline.h"
#include "pipeline/dialect/Tile.h"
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
  return asMainReturnCode(MlirOptMain(argc, argv, "Runs tilec's passes\n", registry));
}
