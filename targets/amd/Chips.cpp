// The fragments agree with AMD's matrix instruction calculator, and gfx950's with AMD's emulator
// rocjitsu. The descriptors' flags are those of upstream's amdgpu dialect, and the cache bits are
// as LLVM's buffer intrinsics document them.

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

namespace {
/// An instruction, as a line of the tables below gives it.
///
/// The order of k is free so long as both operands agree, so an op may be listed again under
/// another name: for a pair whose operands one 16-byte read fetches, or to take another's result as
/// it lies. A chip that has no instruction for a type of f8 lists that for f16, and widens it.
struct Entry {
  StringRef name, operand;
  int64_t k = size;
  Encoding encoding = {name};
  bool isChained = false; ///< Whether its left operand lies as a result does.
};

struct Instructions {
  /// Each is issued with its operands swapped, which transposes the result: a lane then holds
  /// neighbours in a row, for wide stores, and holds them where the next product's A wants them.
  MatrixInstruction &add(const Entry &entry, const Fragment &a, const Fragment &c) {
    encodings[entry.name] = entry.encoding;
    StringRef sum = entry.operand == "i8" ? "i32" : entry.operand == "f64" ? "f64" : "f32";
    all.push_back(
        {entry.name, Issuer::Warp, entry.operand, sum, size, size, entry.k, a, a.transposed(), c});
    return all.back();
  }

  std::vector<MatrixInstruction> all;
  llvm::StringMap<Encoding> encodings;
};
} // namespace

static Instructions cdna(int generation) {
  constexpr StringLiteral f16 = "mfma.f32.16x16x16f16", bf16 = "mfma.f32.16x16x16bf16.1k";
  constexpr StringLiteral deepF16 = "mfma.f32.16x16x32.f16", deepBf16 = "mfma.f32.16x16x32.bf16";
  constexpr StringLiteral fp8 = "mfma.f32.16x16x32.fp8.fp8", bf8 = "mfma.f32.16x16x32.bf8.bf8";
  auto scaled = [](unsigned format) {
    return Encoding{.op = "mfma.scale.f32.16x16x128.f8f6f4", .format = format};
  };
  std::vector<Entry> entries;
  if (generation >= 4)
    entries = {{deepF16, "f16", 32},
               {"mfma.f32.16x16x32.f16+chained", "f16", 32, {deepF16}, /*isChained=*/true},
               {deepBf16, "bf16", 32},
               {"mfma.f32.16x16x32.bf16+chained", "bf16", 32, {deepBf16}, /*isChained=*/true},
               {"mfma.i32.16x16x64.i8", "i8", 64},
               {"mfma.scale.f32.16x16x128.fp8", "f8E4M3FN", 128, scaled(0)},
               {"mfma.scale.f32.16x16x128.bf8", "f8E5M2", 128, scaled(1)},
               {"mfma.scale.f32.16x16x128.fp4", "f4E2M1FN", 128, scaled(4)},
               {fp8, "f8E4M3FN", 32},
               {bf8, "f8E5M2", 32}};
  else
    entries = {{"mfma.f32.16x16x16f16+twice", "f16", 32, {f16, 2}},
               {"mfma.f32.16x16x16bf16.1k+twice", "bf16", 32, {bf16, 2}},
               {"mfma.f32.16x16x16f16+twice.e4m3", "f8E4M3FN", 32, {f16, 2, /*widensToF16=*/true}},
               {"mfma.f32.16x16x16f16+twice.e5m2", "f8E5M2", 32, {f16, 2, /*widensToF16=*/true}}};
  if (generation == 3)
    llvm::append_values(entries, Entry{fp8, "f8E4M3FNUZ", 32}, Entry{bf8, "f8E5M2FNUZ", 32},
                        Entry{"mfma.f32.16x16x8.xf32", "tf32", 8});
  llvm::append_values(entries, Entry{f16, "f16"}, Entry{bf16, "bf16"},
                      generation >= 3 ? Entry{"mfma.i32.16x16x32.i8", "i8", 32}
                                      : Entry{"mfma.i32.16x16x16i8", "i8"},
                      Entry{mfmaF32, "f32", 4}, Entry{"mfma.f64.16x16x4f64", "f64", 4});
  Instructions made;
  for (const Entry &entry : entries) {
    // No run is over 16 bytes, so a lane has two of f8 for the deepest instruction.
    int64_t run = entry.isChained
                      ? 4
                      : std::min<int64_t>(entry.k / 4, entry.operand.starts_with("f4") ? 32 : 16);
    MatrixInstruction &one = made.add(entry, fragment(6, entry.k, run),
                                      fragment(6, size, entry.operand == "f64" ? 1 : 4));
    one.flushesSubnormals =
        generation == 2 && (entry.encoding.op == f16 || entry.encoding.op == bf16);
    if (entry.encoding.format) {
      one.scaleStretch = 32;
      one.aScales = fragment(6, entry.k / one.scaleStretch, 1);
      one.bScales = one.aScales.transposed();
    }
  }
  return made;
}

static Instructions rdna(int generation) {
  constexpr StringLiteral f16 = "wmma.f32.16x16x16.f16";
  constexpr Encoding widened{f16, 1, /*widensToF16=*/true};
  std::vector<Entry> entries{
      {f16, "f16"}, {"wmma.f32.16x16x16.bf16", "bf16"}, {"wmma.i32.16x16x16.iu8", "i8"}};
  if (generation >= 4)
    llvm::append_values(entries, Entry{"wmma.f32.16x16x16.fp8_fp8", "f8E4M3FN"},
                        Entry{"wmma.f32.16x16x16.bf8_bf8", "f8E5M2"});
  else
    llvm::append_values(entries, Entry{"wmma.f32.16x16x16.f16+e4m3", "f8E4M3FN", size, widened},
                        Entry{"wmma.f32.16x16x16.f16+e5m2", "f8E5M2", size, widened});
  // On RDNA 3 both halves of a wave hold all of each operand, and alternate in the result.
  Fragment a = fragment(5, size, generation == 3 ? size : size / 2),
           c = fragment(5, size, generation == 3 ? 1 : size / 2);
  Instructions made;
  for (const Entry &entry : entries)
    made.add(entry, a, c);
  return made;
}

static std::vector<Row> makeRows() {
  using enum Isa;
  constexpr uint32_t cdnaFlags = 0x27000, rdnaFlags = 0x31027000;
  struct Generation {
    Isa isa;
    unsigned sharedKiB, banks, chiplets;
    int64_t mostImmediate;
    std::array<uint32_t, 3> cacheBits;
    Instructions instructions;
    SharedReads sharedReads = SharedReads::Plain;
    std::vector<Engine> copyEngines = {};
  };
  const Generation cdna2{Cdna, 64, 32, 1, 4095, {0, 2, 1}, cdna(2)},
      cdna3{Cdna, 64, 32, 8, 4095, {0, 2, 16}, cdna(3)},
      cdna4{
          Cdna, 160, 64, 8, 4095, {0, 2, 16}, cdna(4), SharedReads::Transposing, {Engine::Threads}},
      rdna3{Rdna3, 64, 32, 1, 4095, {0, 2, 1}, rdna(3)},
      rdna4{Rdna4, 64, 32, 1, 0x7FFFFF, {0, 1, 16}, rdna(4)};
  const struct {
    StringRef name, description, hip;
    unsigned processors;
    const Generation &generation;
  } table[] = {
      {"gfx90a", "AMD CDNA 2 (MI200)", "6.0", 104, cdna2},
      {"gfx942", "AMD CDNA 3 (MI300)", "6.0", 304, cdna3},
      {"gfx950", "AMD CDNA 4 (MI350)", "7.0", 256, cdna4},
      {"gfx1100", "AMD RDNA 3 (RX 7900)", "6.0", 96, rdna3},
      {"gfx1101", "AMD RDNA 3 (RX 7700 and 7800)", "6.0", 60, rdna3},
      {"gfx1102", "AMD RDNA 3 (RX 7600)", "6.0", 32, rdna3},
      {"gfx1103", "AMD RDNA 3 (Radeon 780M)", "6.0", 12, rdna3},
      {"gfx1150", "AMD RDNA 3.5 (Radeon 890M)", "6.4", 16, rdna3},
      {"gfx1151", "AMD RDNA 3.5 (Radeon 8060S)", "6.4", 40, rdna3},
      {"gfx1200", "AMD RDNA 4 (RX 9060)", "6.4", 32, rdna4},
      {"gfx1201", "AMD RDNA 4 (RX 9070)", "6.4", 64, rdna4},
  };
  std::vector<Row> rows;
  for (const auto &[name, description, hip, processors, row] : table)
    rows.push_back(
        {{.name = name,
          .description = description,
          .warpSize = row.isa == Cdna ? 64U : 32U,
          .sharedBytes = row.sharedKiB * 1024,
          .sharedBanks = row.banks,
          .registers = 131072,
          .threadRegisters = row.isa == Cdna ? 512 : 256,
          .processors = processors,
          .sectorBytes = 64,
          .sharedSizing = SharedSizing::Either,
          // A launch counts threads in 32 bits along each axis, and a block has up to 1024.
          .maxGrid = {1 << 21, 65535, 65535},
          .globalImmediates = {-row.mostImmediate - 1, row.mostImmediate},
          .sharedImmediates = {0, 65535},
          .nearImmediates = ImmediateRange{0, row.mostImmediate},
          .chiplets = row.chiplets,
          .readsFirstLane = true,
          .comparesThree = true,
          .sharedReads = row.sharedReads,
          .pairedMath = PairedMath::F16,
          .copyEngines = row.copyEngines,
          .threadCopies = {"loads to LDS", /*areByWarps=*/true},
          .assemblyConstraints = "vsan",
          .dialects = {"amdgpu", "llvm", "rocdl"},
          .matrixInstructions = row.instructions.all},
         {row.isa == Cdna ? cdnaFlags : rdnaFlags, row.cacheBits},
         row.isa,
         hip,
         row.instructions.encodings});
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
