// What `--explain` prints: remarks that passes make where they decide something.
#pragma once

#include "pipeline/dialect/Tile.h"

#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {

/// A remark that goes nowhere unless an explanation was asked for.
class Remark {
public:
  explicit Remark(Location loc) {
    if (loc.getContext()->getLoadedDialect<TileDialect>()->explains)
      diagnostic.emplace(emitRemark(loc));
  }
  Remark &operator<<(const auto &part) {
    if (diagnostic)
      *diagnostic << llvm::to_string(part);
    return *this;
  }

private:
  std::optional<InFlightDiagnostic> diagnostic;
};

inline Remark explain(Operation *op) { return Remark(op->getLoc()); }

/// What keeps an op off a faster path, with the remedy. Nothing, if nothing does.
using Obstacle = std::optional<std::string>;

} // namespace mlir::tile
