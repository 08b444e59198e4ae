// tilec-opt: runs single passes, as mlir-opt does. The module's tile.target names the chip.
// It also prints two pages of the manual, from the compiler's own tables.
#include "driver/CommandLine.h"
#include "driver/Pipeline.h"
#include "pipeline/frontend/normalize/Support.h"
#include "pipeline/ir/Remarks.h"
#include "pipeline/ir/Tile.h"
#include "targets/Targets.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstdlib>

using namespace mlir;

/// The two listings are not LLVM options, so --help shows them only here.
constexpr StringLiteral overview =
    "Runs single passes of tilec on IR, with the options of mlir-opt.\n\n"
    "  tilec-opt --list-ops       Print the upstream ops that a kernel may use\n"
    "  tilec-opt --list-remarks   Print the ids of the remarks of tilec --explain\n";

/// LLVM exits as soon as it has printed --help or --version, and would report lost output its way.
static void flushAtExit() {
  llvm::outs(); // Made now, it is destroyed after the handler has run.
  std::atexit([] {
    if (int status = tile::exitStatusOf("tilec-opt", [] { return success(); }))
      std::_Exit(status);
  });
}

static LogicalResult runPasses(int argc, char **argv, DialectRegistry &registry) {
  auto [input, output] = registerAndParseCLIOptions(argc, argv, overview, registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  bool onlyLists = config.shouldShowDialects() || config.shouldListPasses();
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> source =
      onlyLists ? llvm::MemoryBuffer::getMemBuffer("") : openInputFile(input, &problem);
  if (!source)
    throw tile::runtime::Error(problem);

  tile::runtime::Writer writer;
  writer.addInput(input, "the source");
  for (StringRef word : ArrayRef(argv, argc))
    if (word.consume_front("@"))
      writer.addInput(word.str(), "a file of options");
  writer.addOutput(output, "the output");
  std::string text;
  llvm::raw_string_ostream stream(text);
  LogicalResult result = MlirOptMain(stream, std::move(source), registry, config);
  tile::flushPrinted();
  // With --split-input-file, a stream still shows the parts that did not fail.
  if (succeeded(result) || tile::runtime::isStream(output))
    writer.write({{output, text}});
  return result;
}

int main(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv, /*InstallPipeSignalExitHandler=*/false);
  flushAtExit();
  DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  // No dialect can be loaded once passes run in parallel.
  registry.addExtension(+[](MLIRContext *context, tile::TileDialect *) {
    for (const tile::Target *target : tile::allTargets())
      target->loadDialects(*context);
  });
  return tile::exitStatusOf("tilec-opt", [&] {
    StringRef only = argc == 2 ? argv[1] : "";
    if (only == "--list-remarks")
      return tile::printRemarks(llvm::outs()), success();
    if (only != "--list-ops")
      return runPasses(argc, argv, registry);
    MLIRContext context(registry);
    return tile::printSupportedOps(context, llvm::outs()), success();
  });
}
