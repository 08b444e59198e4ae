// The fragments are from the PTX ISA's figures for mma, wgmma and tcgen05.ld.
#include "targets/nvidia/Instructions.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tile::nvidia {
namespace {

using Instructions = std::vector<MatrixInstruction>;

/// A quad of lanes holds a row of A or C, or a column of B, a word or an f64 to each lane.
struct Quads {
  Fragment a16{{{0, 1}, {8, 0}, {0, 8}}, {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}};
  Fragment b16{{{1, 0}, {8, 0}}, {{2, 0}, {4, 0}, {0, 1}, {0, 2}, {0, 4}}};
  Fragment a8{{{0, 1}, {0, 2}, {8, 0}, {0, 16}}, {{0, 4}, {0, 8}, {1, 0}, {2, 0}, {4, 0}}};
  Fragment b8{{{1, 0}, {2, 0}, {16, 0}}, {{4, 0}, {8, 0}, {0, 1}, {0, 2}, {0, 4}}};
  Fragment a32{{{8, 0}, {0, 4}}, {{0, 1}, {0, 2}, {1, 0}, {2, 0}, {4, 0}}};
  Fragment b32{{{4, 0}}, {{1, 0}, {2, 0}, {0, 1}, {0, 2}, {0, 4}}};
  Fragment c{{{0, 1}, {8, 0}}, a16.lanes};
  // The chip does not care which row, column or step of k is which. In this order, no read of f64
  // has a bank conflict under TMA's swizzle, whichever way an operand is stored.
  Fragment a64{{{8, 0}, {0, 2}}, {{0, 1}, {0, 4}, {1, 0}, {4, 0}, {2, 0}}};
  Fragment b64{{{2, 0}}, {{1, 0}, {4, 0}, {0, 1}, {0, 4}, {0, 2}}};
  Fragment c64{c.elements, {{0, 4}, {0, 2}, {1, 0}, {4, 0}, {2, 0}}};
  Fragment smallA{{}, a32.lanes}, smallB{{}, b32.lanes}, smallC{{{0, 1}}, c.lanes};
};

/// Operands of which every kind of instruction takes 32 bytes along k.
struct Format {
  StringRef suffix, operand, accumulator;
  int64_t k;
  Fragment Quads::*a, Quads::*b;

  bool isF8() const { return operand.starts_with("f8"); }
};

constexpr Format formats[] = {{"f16", "f16", "f32", 16, &Quads::a16, &Quads::b16},
                              {"bf16", "bf16", "f32", 16, &Quads::a16, &Quads::b16},
                              {"i8", "i8", "i32", 32, &Quads::a8, &Quads::b8},
                              {"e4m3", "f8E4M3FN", "f32", 32, &Quads::a8, &Quads::b8},
                              {"e5m2", "f8E5M2", "f32", 32, &Quads::a8, &Quads::b8},
                              {"tf32", "tf32", "f32", 8, &Quads::a32, &Quads::b32}};
constexpr Format packedF4{"e2m1", "i8", "f32", 32, &Quads::a8, &Quads::b8};

/// On f8, wgmma keeps 14 bits of a sum and drops the rest, so one that it carries over a k of 8192
/// comes out 13% short. cuBLAS promotes its partial sums after the same stretch. Ada drops them
/// twice as often.
constexpr int64_t f8Depth = 128, adaF8Depth = 64;

StringRef kept(const Twine &name) {
  static llvm::StringSet<> names;
  return names.insert(name.str()).first->getKey();
}

/// Its name is `stem`, its k in elements, and its format.
MatrixInstruction make(const Twine &stem, Issuer issuer, const Format &format) {
  const Quads quads;
  bool isPacked = &format == &packedF4;
  MatrixInstruction made{kept(stem + "k" + Twine(format.k << isPacked) + "." + format.suffix),
                         issuer,
                         format.operand,
                         format.accumulator,
                         16,
                         8,
                         format.k,
                         quads.*format.a,
                         issuer == Issuer::Warp ? quads.*format.b : Fragment(),
                         quads.c};
  made.isPacked = isPacked;
  return made;
}

MatrixInstruction renamed(MatrixInstruction instruction, StringRef suffix) {
  instruction.name = kept(instruction.name + suffix);
  return instruction;
}

/// The forms that apply a power of two to each 32 elements of k.
Instructions scaledForms(const Twine &stem, Issuer issuer) {
  Instructions made;
  for (const Format &format : formats)
    if (format.isF8())
      made.push_back(make(stem, issuer, format));
  made.push_back(make(stem, issuer, packedF4));
  for (MatrixInstruction &one : made) {
    one = renamed(one, ".scaled");
    one.scaleStretch = 32 >> one.isPacked;
  }
  return made;
}

Instructions wgmmas() {
  Instructions made;
  for (const Format &format : formats) {
    made.push_back(make("wgmma.m64", Issuer::Warpgroup, format));
    made.back().promotionDepth = format.isF8() ? f8Depth : 0;
  }
  return made;
}

Instructions tcgen05s() {
  Instructions made;
  auto add = [&](MatrixInstruction one, int64_t rows, int64_t columns) {
    one.usesTensorMemory = true, one.groupRows = rows;
    for (; one.n < columns; one.n *= 2)
      one.c.elements.push_back({0, one.n});
    made.push_back(one);
  };
  for (int64_t rows : {128, 64})
    for (const Format &format : formats)
      add(make("tcgen05.m" + Twine(rows), Issuer::Warpgroup, format), rows,
          rows == 128 || format.k == 32 ? 16 : 8);
  // A column of scales serves 32 of the result's.
  for (const MatrixInstruction &one : scaledForms("tcgen05.m128", Issuer::Warpgroup))
    add(one, 128, 32);
  return made;
}

Instructions mmas(Generation generation) {
  using enum Generation;
  using enum Issuer;
  Instructions made;
  for (const Format &format : formats)
    if (generation >= Ada || !format.isF8()) {
      made.push_back(make("mma.m16n8", Warp, format));
      made.back().promotionDepth = generation == Ada && format.isF8() ? adaF8Depth : 0;
    }
  const Quads q;
  if (generation >= Hopper)
    made.push_back({"mma.m16n8k8.f64", Warp, "f64", "f64", 16, 8, 8, q.a64, q.b64, q.c64});
  made.push_back({"mma.m8n8k4.f64", Warp, "f64", "f64", 8, 8, 4, q.smallA, q.smallB, q.smallC});
  return made;
}

/// Two lanes of a quad have the scales of its two rows, and one has those of its column.
Instructions scaledMmas() {
  Instructions made = scaledForms("mma.m16n8", Issuer::Warp);
  for (MatrixInstruction &one : made) {
    one.aScales = {{}, {{8, 0}, {0, 0}, {1, 0}, {2, 0}, {4, 0}}};
    one.bScales = {{}, {{0, 0}, {0, 0}, {0, 1}, {0, 2}, {0, 4}}};
    if (one.isPacked)
      one.aScales.elements = {{0, 1}}, one.bScales.elements = {{1, 0}};
  }
  return made;
}

/// The chip does not care which rows are which, so a lane's two may as well be neighbours.
MatrixInstruction interleaved(MatrixInstruction instruction) {
  for (Fragment *fragment : {&instruction.a, &instruction.c})
    for (Fragment::Step &step : llvm::concat<Fragment::Step>(fragment->elements, fragment->lanes))
      step[0] = step[0] == 8 ? 1 : 2 * step[0];
  instruction.isInterleaved = true;
  return renamed(instruction, "+interleaved");
}

} // namespace

std::vector<MatrixInstruction> matrixInstructions(Generation generation) {
  using enum Generation;
  Instructions all = generation == Hopper   ? wgmmas()
                     : generation == Sm100a ? tcgen05s()
                                            : Instructions();
  llvm::append_range(all, mmas(generation));
  if (generation == Sm120a)
    llvm::append_range(all, scaledMmas());
  for (size_t number : llvm::seq(all.size()))
    if (all[number].k == 32 && !all[number].usesTensorMemory && !all[number].scaleStretch)
      all.push_back(interleaved(all[number])); // It takes bytes.
  // Each is listed again with its operands swapped, for results with few rows.
  for (size_t number : llvm::seq(all.size()))
    all.push_back(renamed(all[number].swapped(), "+swapped"));
  return all;
}

} // namespace mlir::tile::nvidia
