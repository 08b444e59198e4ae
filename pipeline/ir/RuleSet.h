// The one way in which a pass rewrites a kernel until nothing changes.
#pragma once

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {

/// Rewrite rules, with the folds that tilec has chosen. Left to itself, upstream's driver calls
/// every op's folder, and some of those change results. RuleSet.cpp lists the ones that run.
class RuleSet {
public:
  RuleSet() = default;
  explicit RuleSet(RewritePatternSet rules);

  /// Rewrites what `root` holds. Fails if the rules still apply after the last round.
  LogicalResult apply(Operation *root, GreedyRewriteConfig config = {}) const {
    return applyPatternsGreedily(root, patterns, config.enableFolding(false));
  }

private:
  FrozenRewritePatternSet patterns;
};

} // namespace mlir::tile
