// NVIDIA's chips. The figures are from the CUDA programming guide's table of compute capabilities,
// and the fragments from the PTX ISA's figures for mma and wgmma.
#include "targets/Targets.h"
#include "targets/nvidia/hopper/Hopper.h"
#include "targets/nvidia/hopper/HopperTarget.h"

#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tile {

namespace {

std::vector<MatrixInstruction> matrixInstructions(bool hasWgmma) {
  // A quad of lanes holds a row of A or C, or a column of B, a word to each lane.
  const Fragment a16{{{0, 1}, {8, 0}, {0, 8}}, {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}};
  const Fragment b16{{{1, 0}, {8, 0}}, {{2, 0}, {4, 0}, {0, 1}, {0, 2}, {0, 4}}};
  const Fragment a8{{{0, 1}, {0, 2}, {8, 0}, {0, 16}}, {{0, 4}, {0, 8}, {1, 0}, {2, 0}, {4, 0}}};
  const Fragment b8{{{1, 0}, {2, 0}, {16, 0}}, {{4, 0}, {8, 0}, {0, 1}, {0, 2}, {0, 4}}};
  const Fragment c{{{0, 1}, {8, 0}}, a16.lanes};
  // On f8, wgmma keeps 14 bits of a sum and drops the rest, so one that it carries over a k of 8192
  // comes out 13% short. cuBLAS promotes its partial sums after the same stretch.
  constexpr int64_t f8Depth = 128;
  std::vector<MatrixInstruction> all{
      {"wgmma.m64k16.f16", Issuer::Warpgroup, "f16", "f32", 16, 8, 16, a16, {}, c},
      {"wgmma.m64k16.bf16", Issuer::Warpgroup, "bf16", "f32", 16, 8, 16, a16, {}, c},
      {"wgmma.m64k32.i8", Issuer::Warpgroup, "i8", "i32", 16, 8, 32, a8, {}, c},
      {"wgmma.m64k32.e4m3", Issuer::Warpgroup, "f8E4M3FN", "f32", 16, 8, 32, a8, {}, c, f8Depth},
      {"wgmma.m64k32.e5m2", Issuer::Warpgroup, "f8E5M2", "f32", 16, 8, 32, a8, {}, c, f8Depth},
      {"mma.m16n8k16.f16", Issuer::Warp, "f16", "f32", 16, 8, 16, a16, b16, c},
      {"mma.m16n8k16.bf16", Issuer::Warp, "bf16", "f32", 16, 8, 16, a16, b16, c},
      {"mma.m16n8k32.i8", Issuer::Warp, "i8", "i32", 16, 8, 32, a8, b8, c}};
  std::erase_if(all, [&](const MatrixInstruction &one) {
    return one.issuer == Issuer::Warpgroup && !hasWgmma;
  });
  // Each is listed again with its operands swapped, for results with few rows.
  static llvm::StringSet<> names;
  for (size_t number : llvm::seq(all.size())) {
    MatrixInstruction other = all[number].swapped();
    other.name = names.insert((other.name + "+swapped").str()).first->getKey();
    all.push_back(other);
  }
  return all;
}

/// Whose instructions tilec uses on a chip.
enum class Generation : uint8_t { Ampere, Hopper };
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
    {"sm_89", "NVIDIA Ada (L4, L40, RTX 40)", Ampere, 99, 128, 1, {"+ptx78", "11.8"}},
    {"sm_90a", "NVIDIA Hopper (H100, H200)", Hopper, 227, 132, 8, {"+ptx80", "12.0"}},
    {"sm_100", "NVIDIA Blackwell (B200)", Ampere, 227, 148, 8, {"+ptx86", "12.8"}},
    {"sm_120", "NVIDIA Blackwell (RTX 50, RTX PRO)", Ampere, 99, 170, 8, {"+ptx87", "12.8"}},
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
            .copyEngines = {Engine::Threads},
            .dialects = {"llvm", "nvgpu", "nvvm"},
            .matrixInstructions = matrixInstructions(row.generation == Hopper)};
  if (row.generation == Hopper) {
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
                          .mostCopier = 104};
  }
  return chip;
}

} // namespace

void addNvidiaTargets(std::vector<std::unique_ptr<Target>> &targets) {
  for (const Row &row : rows)
    targets.push_back(row.generation == Hopper
                          ? std::make_unique<nvidia::HopperTarget>(chipOf(row), row.ptx)
                          : std::make_unique<nvidia::NvidiaTarget>(chipOf(row), row.ptx));
}

void registerNvidiaDialects(DialectRegistry &registry) {
  registry.insert<hopper::HopperDialect, nvgpu::NVGPUDialect>();
  registerNVVMDialectTranslation(registry);
}

} // namespace mlir::tile
