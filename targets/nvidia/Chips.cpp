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

/// Whose instructions tilec uses on a chip.
enum class Generation : uint8_t { Ampere, Ada, Hopper, Blackwell };
using enum Generation;

MatrixInstruction renamed(MatrixInstruction instruction, StringRef suffix) {
  static llvm::StringSet<> names;
  instruction.name = names.insert((instruction.name + suffix).str()).first->getKey();
  return instruction;
}

/// The chip does not care which rows are which, so a lane's two may as well be neighbours.
MatrixInstruction interleaved(MatrixInstruction instruction) {
  for (Fragment *fragment : {&instruction.a, &instruction.c})
    for (Fragment::Step &step : llvm::concat<Fragment::Step>(fragment->elements, fragment->lanes))
      step[0] = step[0] == 8 ? 1 : 2 * step[0];
  instruction.isInterleaved = true;
  return renamed(instruction, "+interleaved");
}

std::vector<MatrixInstruction> matrixInstructions(Generation generation) {
  // A quad of lanes holds a row of A or C, or a column of B, a word or an f64 to each lane.
  const Fragment a16{{{0, 1}, {8, 0}, {0, 8}}, {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}};
  const Fragment b16{{{1, 0}, {8, 0}}, {{2, 0}, {4, 0}, {0, 1}, {0, 2}, {0, 4}}};
  const Fragment a8{{{0, 1}, {0, 2}, {8, 0}, {0, 16}}, {{0, 4}, {0, 8}, {1, 0}, {2, 0}, {4, 0}}};
  const Fragment b8{{{1, 0}, {2, 0}, {16, 0}}, {{4, 0}, {8, 0}, {0, 1}, {0, 2}, {0, 4}}};
  const Fragment a32{{{8, 0}, {0, 4}}, {{0, 1}, {0, 2}, {1, 0}, {2, 0}, {4, 0}}};
  const Fragment b32{{{4, 0}}, {{1, 0}, {2, 0}, {0, 1}, {0, 2}, {0, 4}}};
  const Fragment c{{{0, 1}, {8, 0}}, a16.lanes};
  // The chip does not care which row, column or step of k is which. In this order, no read of f64
  // has a bank conflict under TMA's swizzle, whichever way an operand is stored.
  const Fragment a64{{{8, 0}, {0, 2}}, {{0, 1}, {0, 4}, {1, 0}, {4, 0}, {2, 0}}};
  const Fragment b64{{{2, 0}}, {{1, 0}, {4, 0}, {0, 1}, {0, 4}, {0, 2}}};
  const Fragment c64{c.elements, {{0, 4}, {0, 2}, {1, 0}, {4, 0}, {2, 0}}};
  const Fragment smallA{{}, a32.lanes}, smallB{{}, b32.lanes}, smallC{{{0, 1}}, c.lanes};
  // On f8, wgmma keeps 14 bits of a sum and drops the rest, so one that it carries over a k of 8192
  // comes out 13% short. cuBLAS promotes its partial sums after the same stretch. Ada drops them
  // twice as often.
  const int64_t f8Depth = 128, adaDepth = generation == Ada ? f8Depth / 2 : 0;
  using enum Issuer;
  const std::pair<bool, MatrixInstruction> table[] = {
      {generation == Hopper, {"wgmma.m64k16.f16", Warpgroup, "f16", "f32", 16, 8, 16, a16, {}, c}},
      {generation == Hopper,
       {"wgmma.m64k16.bf16", Warpgroup, "bf16", "f32", 16, 8, 16, a16, {}, c}},
      {generation == Hopper, {"wgmma.m64k32.i8", Warpgroup, "i8", "i32", 16, 8, 32, a8, {}, c}},
      {generation == Hopper,
       {"wgmma.m64k32.e4m3", Warpgroup, "f8E4M3FN", "f32", 16, 8, 32, a8, {}, c, f8Depth}},
      {generation == Hopper,
       {"wgmma.m64k32.e5m2", Warpgroup, "f8E5M2", "f32", 16, 8, 32, a8, {}, c, f8Depth}},
      {generation == Hopper, {"wgmma.m64k8.tf32", Warpgroup, "tf32", "f32", 16, 8, 8, a32, {}, c}},
      {true, {"mma.m16n8k16.f16", Warp, "f16", "f32", 16, 8, 16, a16, b16, c}},
      {true, {"mma.m16n8k16.bf16", Warp, "bf16", "f32", 16, 8, 16, a16, b16, c}},
      {true, {"mma.m16n8k32.i8", Warp, "i8", "i32", 16, 8, 32, a8, b8, c}},
      {generation >= Ada,
       {"mma.m16n8k32.e4m3", Warp, "f8E4M3FN", "f32", 16, 8, 32, a8, b8, c, adaDepth}},
      {generation >= Ada,
       {"mma.m16n8k32.e5m2", Warp, "f8E5M2", "f32", 16, 8, 32, a8, b8, c, adaDepth}},
      {true, {"mma.m16n8k8.tf32", Warp, "tf32", "f32", 16, 8, 8, a32, b32, c}},
      {generation >= Hopper, {"mma.m16n8k8.f64", Warp, "f64", "f64", 16, 8, 8, a64, b64, c64}},
      {true, {"mma.m8n8k4.f64", Warp, "f64", "f64", 8, 8, 4, smallA, smallB, smallC}}};
  std::vector<MatrixInstruction> all;
  for (const auto &[isOffered, instruction] : table)
    if (isOffered)
      all.push_back(instruction);
  for (size_t number : llvm::seq(all.size()))
    if (all[number].k == 32) // It takes bytes.
      all.push_back(interleaved(all[number]));
  // Each is listed again with its operands swapped, for results with few rows.
  for (size_t number : llvm::seq(all.size()))
    all.push_back(renamed(all[number].swapped(), "+swapped"));
  return all;
}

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
    {"sm_100", "NVIDIA Blackwell (B200)", Blackwell, 227, 148, 8, {"+ptx86", "12.8"}},
    {"sm_120", "NVIDIA Blackwell (RTX 50, RTX PRO)", Blackwell, 99, 170, 8, {"+ptx87", "12.8"}},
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
  if (row.generation == Hopper) {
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
