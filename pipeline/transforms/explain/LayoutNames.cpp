#include "pipeline/transforms/explain/LayoutNames.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

/// How many ways these thread bits split each dimension, as "4x8".
static std::string arrangementOf(ArrayRef<Bits> bits, const TileShape &shape) {
  return llvm::join(
      llvm::map_range(llvm::seq(shape.rank()),
                      [&](unsigned dim) {
                        return std::to_string(
                            1 << std::popcount(LinearMap(bits).reach() & shape.mask(dim)));
                      }),
      "x");
}

static std::optional<std::string> fragmentName(const Layout &layout, const Chip &chip) {
  if (layout.shape().rank() < 2)
    return std::nullopt;
  auto fits = [&](const Fragment &fragment) {
    return fragment.laneMap(layout.shape()).getImages() == layout.lanes() &&
           !(fragment.elementMap(layout.shape()).reach() & ~layout.registerBits());
  };
  for (bool transposed : {false, true})
    for (const MatrixInstruction &one : chip.matrixInstructions)
      for (auto [fragment, role] :
           {std::pair(&one.c, "accumulator"), {&one.a, "left operand"}, {&one.b, "right operand"}})
        if (!one.isSwapped && fits(transposed ? fragment->transposed() : *fragment))
          return llvm::formatv("{0}matrix {1}", transposed ? "transposed " : "", role);
  return std::nullopt;
}

std::string nameOf(const Layout &layout, const Chip &chip) {
  const TileShape &shape = layout.shape();
  if (!layout.threads().reach())
    return "replicated";
  std::string name = "blocked, " + arrangementOf(layout.lanes(), shape) + " lanes";
  for (unsigned dim = 0; dim < shape.rank(); ++dim)
    if (unsigned run = layout.run(dim);
        layout.lanes()[0] & shape.mask(dim) && layout.lanes()[0] == shape.along(dim, run))
      name = llvm::formatv("coalesced in runs of {0} along dimension {1}, {2} lanes", run, dim,
                           arrangementOf(layout.lanes(), shape));
  name = fragmentName(layout, chip).value_or(name) + ", " + arrangementOf(layout.warps(), shape) +
         " warps";
  if (int copies = 1 << std::popcount(layout.threads().ignored()); copies > 1)
    name += llvm::formatv(", {0} copies", copies);
  return name;
}

void draw(const Layout &layout, raw_ostream &stream) {
  const TileShape &shape = layout.shape();
  LinearMap holder = layout.threads().inverse(shape.indexBits());
  unsigned rank = shape.rank(), laneBits = layout.lanes().size();
  for (int64_t row = 0; row < (rank > 1 ? shape.size(rank - 2) : 1); ++row, stream << "\n")
    for (int64_t column = 0; column < (rank ? shape.size(rank - 1) : 1); ++column) {
      Bits thread =
          holder(((rank > 1 ? shape.along(rank - 2, row) : 0) | column) & layout.threads().reach());
      stream << llvm::formatv("{0,3}:{1,-2}", thread >> laneBits, thread % (1U << laneBits));
    }
}

} // namespace mlir::tile
