// NVIDIA's chips. The figures are from the CUDA programming guide's table of compute capabilities.
#include "targets/Targets.h"
#include "targets/nvidia/Instructions.h"
#include "targets/nvidia/blackwell/Blackwell.h"
#include "targets/nvidia/blackwell/BlackwellTargets.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/HopperTarget.h"

#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

namespace mlir::tile {

namespace {

using nvidia::Generation;
using enum Generation;

struct Row {
  StringRef name, description;
  Generation generation;
  int64_t sharedKiB;
  unsigned processors, clusterBlocks;
  nvidia::PtxVersion ptx;
};

constexpr Row rows[] = {
    {"sm_80", "NVIDIA Ampere (A100), and anything later", Ampere, 163, 108, 1, {"+ptx70", "11.0"}},
    {"sm_86", "NVIDIA Ampere (A10, A40, RTX 30)", Ampere, 99, 84, 1, {"+ptx71", "11.1"}},
    {"sm_89", "NVIDIA Ada (L4, L40, RTX 40)", Ada, 99, 128, 1, {"+ptx78", "11.8"}},
    {"sm_90a", "NVIDIA Hopper (H100, H200)", Hopper, 227, 132, 8, {"+ptx80", "12.0"}},
    {"sm_100", "NVIDIA Blackwell, and later", Blackwell, 227, 148, 8, {"+ptx86", "12.8"}},
    {"sm_100a", "NVIDIA Blackwell (B200, GB200)", Sm100a, 227, 148, 8, {"+ptx86", "12.8"}},
    {"sm_120", "NVIDIA RTX Blackwell, and later", Blackwell, 99, 170, 8, {"+ptx87", "12.8"}},
    {"sm_120a", "NVIDIA Blackwell (RTX 50, RTX PRO)", Sm120a, 99, 170, 8, {"+ptx87", "12.8"}},
    {"sm_121a", "NVIDIA Blackwell (GB10)", Sm120a, 99, 48, 8, {"+ptx88", "12.9"}},
};

Chip chipOf(const Row &row) {
  constexpr ImmediateRange signed24{-(1 << 23), (1 << 23) - 1};
  Chip chip{.name = row.name,
            .description = row.description,
            .maxClusterBlocks = row.clusterBlocks,
            .sharedBytes = row.sharedKiB * 1024,
            .sharedReserve = 1024,
            .processors = row.processors,
            .maxGrid = {llvm::maxIntN(32), 65535, 65535},
            .globalImmediates = signed24,
            .sharedImmediates = signed24,
            .sharedReads = SharedReads::Fragments,
            .floatAtomics = FloatAtomics::FlushF32,
            .hasHalfAtomics = true,
            .pairedMath = row.generation >= Ada ? PairedMath::F8 : PairedMath::Bf16,
            .copyEngines = {Engine::Threads},
            .assemblyConstraints = "bchrlqfdn",
            .dialects = {"llvm", "nvgpu", "nvvm"},
            .matrixInstructions = matrixInstructions(row.generation)};
  chip.tensorColumns = row.generation == Sm100a ? 512 : 0;
  if (llvm::is_contained({Hopper, Sm100a, Sm120a}, row.generation)) {
    chip.tileClusterBlocks = chip.maxClusterBlocks;
    chip.hasWideAtomics = true;
    chip.copyEngines = {Engine::Tensor, Engine::Threads};
    // With 24 registers, the producer of a matmul that multicasts spills 44 bytes as it finds its
    // next tile. With 40, the consumers of causal attention spill 8.
    chip.registerTrade = {.unit = 8,
                          .least = 24,
                          .most = 248,
                          .producer = 24,
                          .multicastProducer = 40,
                          .roomyProducer = 56,
                          .leastCopier = 40,
                          .mostCopier = 104,
                          .multiplier = 24};
    // Blackwell's ptxas spills in any producer that has fewer.
    if (row.generation != Hopper)
      chip.registerTrade->producer = 40;
  }
  return chip;
}

std::unique_ptr<Target> makeTarget(const Row &row) {
  switch (row.generation) {
  case Hopper:
    return std::make_unique<nvidia::HopperTarget>(chipOf(row), row.ptx);
  case Sm100a:
    return std::make_unique<nvidia::Sm100Target>(chipOf(row), row.ptx);
  case Sm120a:
    return std::make_unique<nvidia::Sm120Target>(chipOf(row), row.ptx);
  default:
    return std::make_unique<nvidia::NvidiaTarget>(chipOf(row), row.ptx);
  }
}

} // namespace

void addNvidiaTargets(std::vector<std::unique_ptr<Target>> &targets) {
  for (const Row &row : rows)
    targets.push_back(makeTarget(row));
}

void registerNvidiaDialects(DialectRegistry &registry) {
  registry.insert<blackwell::BlackwellDialect, hopper::HopperDialect, nvgpu::NVGPUDialect>();
  registerNVVMDialectTranslation(registry);
}

} // namespace mlir::tile
