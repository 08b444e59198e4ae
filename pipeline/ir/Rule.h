// Rewrite patterns as plain functions.
#pragma once

#include "pipeline/ir/Builder.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::tile {

/// Adds a pattern that replaces an op with what `rule` builds. A rule that does not apply gives
/// null, having built nothing; one for an op with no result gives nothing at all.
template <typename Op, typename Result>
void addRule(RewritePatternSet &patterns, Result (*rule)(Op, ArithBuilder &)) {
  struct Pattern : OpRewritePattern<Op> {
    Pattern(MLIRContext *context, decltype(rule) rule) : OpRewritePattern<Op>(context), run(rule) {}
    LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const override {
      ArithBuilder b(op.getLoc(), rewriter);
      if constexpr (std::is_void_v<Result>) {
        run(op, b);
        rewriter.eraseOp(op);
      } else if constexpr (std::is_same_v<Result, Value>) {
        Value replacement = run(op, b);
        if (!replacement)
          return failure();
        rewriter.replaceOp(op, replacement);
      } else {
        rewriter.replaceOp(op, run(op, b));
      }
      return success();
    }
    decltype(rule) run;
  };
  patterns.add<Pattern>(patterns.getContext(), rule);
}

template <typename... Rules>
void addRules(RewritePatternSet &patterns, Rules... rules) {
  (addRule(patterns, rules), ...);
}

} // namespace mlir::tile
