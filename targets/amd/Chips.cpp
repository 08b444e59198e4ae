// The fragments agree with AMD's matrix instruction calculator, which does not cover gfx950. The
// descriptors' flags are those of upstream's amdgpu dialect, and the cache bits are as LLVM's
// buffer intrinsics document them.

#include "targets/amd/Chips.h"

namespace mlir::tile::amd {

constexpr int64_t size = 16;

/// Sixteen lanes hold the rows. Each holds a run of a row, and the other lanes hold the next runs.
static Fragment fragment(unsigned laneBits, int64_t columns, int64_t run) {
  Fragment result;
  int64_t column = 1;
  for (; column < run; column *= 2)
    result.elements.push_back({0, column});
  for (int64_t row = 1; row < size; row *= 2)
    result.lanes.push_back({row, 0});
  for (; column < columns; column *= 2)
    result.lanes.size() < laneBits ? result.lanes.push_back({0, column})
                                   : result.elements.push_back({0, column});
  result.lanes.resize(laneBits, {0, 0});
  return result;
}

/// Each is issued with its operands swapped, which transposes the result: a lane then holds
/// neighbours in a row, for wide stores, and holds them where the next product's A wants them.
///
/// It is named as its op in the ROCDL dialect. The order of k is free so long as both operands
/// agree, so an instruction may be listed again: `+twice` for a pair whose operands one 16-byte
/// read fetches, and `+chained` for one that takes another's result as it lies. A chip that
/// has no instruction for a type of f8 lists that for f16 with the type's name, and widens it.
static MatrixInstruction instruction(StringRef name, StringRef operand, int64_t k,
                                     const Fragment &a, const Fragment &c) {
  return {name, Issuer::Warp,   operand, operand == "i8" ? "i32" : "f32", size, size, k,
          a,    a.transposed(), c};
}

static MatrixInstruction mfma(StringRef name, StringRef operand, int64_t k) {
  return instruction(name, operand, k, fragment(6, k, name.ends_with("+chained") ? 4 : k / 4),
                     fragment(6, size, 4));
}

static std::vector<MatrixInstruction> cdna(int generation) {
  std::vector<MatrixInstruction> all;
  if (generation >= 4)
    all = {
        mfma("mfma.f32.16x16x32.f16", "f16", 32), mfma("mfma.f32.16x16x32.f16+chained", "f16", 32),
        mfma("mfma.f32.16x16x32.bf16", "bf16", 32),
        mfma("mfma.f32.16x16x32.bf16+chained", "bf16", 32), mfma("mfma.i32.16x16x64.i8", "i8", 64),
        // gfx942 has these too, for other formats of f8.
        mfma("mfma.f32.16x16x32.fp8.fp8", "f8E4M3FN", 32),
        mfma("mfma.f32.16x16x32.bf8.bf8", "f8E5M2", 32)};
  else
    all = {mfma("mfma.f32.16x16x16f16+twice", "f16", 32),
           mfma("mfma.f32.16x16x16bf16.1k+twice", "bf16", 32),
           mfma("mfma.f32.16x16x16f16+twice.e4m3", "f8E4M3FN", 32),
           mfma("mfma.f32.16x16x16f16+twice.e5m2", "f8E5M2", 32)};
  llvm::append_values(all, mfma("mfma.f32.16x16x16f16", "f16", 16),
                      mfma("mfma.f32.16x16x16bf16.1k", "bf16", 16),
                      generation >= 3 ? mfma("mfma.i32.16x16x32.i8", "i8", 32)
                                      : mfma("mfma.i32.16x16x16i8", "i8", 16),
                      mfma("mfma.f32.16x16x4f32", "f32", 4));
  for (MatrixInstruction &one : all)
    one.flushesSubnormals = generation == 2 && one.name.contains("f16");
  return all;
}

static std::vector<MatrixInstruction> rdna(int generation) {
  // On RDNA 3 both halves of a wave hold all of each operand, and alternate in the result.
  Fragment a = fragment(5, size, generation == 3 ? size : size / 2),
           c = fragment(5, size, generation == 3 ? 1 : size / 2);
  auto wmma = [&](StringRef name, StringRef operand) {
    return instruction(name, operand, size, a, c);
  };
  std::vector all{wmma("wmma.f32.16x16x16.f16", "f16"), wmma("wmma.f32.16x16x16.bf16", "bf16"),
                  wmma("wmma.i32.16x16x16.iu8", "i8")};
  if (generation >= 4)
    llvm::append_values(all, wmma("wmma.f32.16x16x16.fp8_fp8", "f8E4M3FN"),
                        wmma("wmma.f32.16x16x16.bf8_bf8", "f8E5M2"));
  else
    llvm::append_values(all, wmma("wmma.f32.16x16x16.f16+e4m3", "f8E4M3FN"),
                        wmma("wmma.f32.16x16x16.f16+e5m2", "f8E5M2"));
  return all;
}

static std::vector<Row> makeRows() {
  using enum Isa;
  constexpr uint32_t cdnaFlags = 0x27000, rdnaFlags = 0x31027000;
  const struct {
    StringRef name, description, hip;
    Isa isa;
    unsigned sharedKiB, banks, chiplets, processors;
    int64_t mostImmediate;
    std::array<uint32_t, 3> cacheBits;
    std::vector<MatrixInstruction> instructions;
    bool transposes = false;
  } table[] = {
      {"gfx90a", "AMD CDNA 2 (MI200)", "6.0", Cdna, 64, 32, 1, 104, 4095, {0, 2, 1}, cdna(2)},
      {"gfx942", "AMD CDNA 3 (MI300)", "6.0", Cdna, 64, 32, 8, 304, 4095, {0, 2, 16}, cdna(3)},
      {"gfx950",
       "AMD CDNA 4 (MI350)",
       "7.0",
       Cdna,
       160,
       64,
       8,
       256,
       4095,
       {0, 2, 16},
       cdna(4),
       true},
      {"gfx1100", "AMD RDNA 3 (RX 7900)", "6.0", Rdna3, 64, 32, 1, 96, 4095, {0, 2, 1}, rdna(3)},
      {"gfx1201",
       "AMD RDNA 4 (RX 9070)",
       "6.4",
       Rdna4,
       64,
       32,
       1,
       64,
       0x7FFFFF,
       {0, 1, 16},
       rdna(4)},
  };
  std::vector<Row> rows;
  for (const auto &row : table)
    rows.push_back(
        {{.name = row.name,
          .description = row.description,
          .warpSize = row.isa == Cdna ? 64U : 32U,
          .sharedBytes = row.sharedKiB * 1024,
          .sharedBanks = row.banks,
          .registers = 131072,
          .threadRegisters = row.isa == Cdna ? 512 : 256,
          .processors = row.processors,
          .sectorBytes = 64,
          .sharedSizing = SharedSizing::Either,
          // A launch counts threads in 32 bits along each axis, and a block has up to 1024.
          .maxGrid = {1 << 21, 65535, 65535},
          .globalImmediates = {-row.mostImmediate - 1, row.mostImmediate},
          .sharedImmediates = {0, 65535},
          .nearImmediates = ImmediateRange{0, row.mostImmediate},
          .chiplets = row.chiplets,
          .sharedReads = row.transposes ? SharedReads::Transposing : SharedReads::Plain,
          .dialects = {"amdgpu", "llvm", "rocdl"},
          .matrixInstructions = row.instructions},
         {row.isa == Cdna ? cdnaFlags : rdnaFlags, row.cacheBits},
         row.isa,
         row.hip});
  return rows;
}

ArrayRef<Row> chips() {
  static const std::vector<Row> rows = makeRows();
  return rows;
}

const Row *findChip(StringRef name) {
  const Row *found = llvm::find_if(chips(), [&](const Row &row) { return row.chip.name == name; });
  return found == chips().end() ? nullptr : found;
}

} // namespace mlir::tile::amd
