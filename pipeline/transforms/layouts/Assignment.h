// The layout in which each op of a kernel works, while inference is still making up its mind.
#pragma once

#include "pipeline/analysis/LayoutRules.h"

#include <deque>

namespace mlir::tile {

/// Something that works in one layout: an op, or one tile that control flow passes on.
struct Step {
  /// Null for control flow and waits, which do no work.
  Operation *op = nullptr;
  Layout layout;
  SmallVector<Value, 2> results;
  SmallVector<OpOperand *, 2> operands;
};

struct Use {
  Step *step;
  OpOperand *operand;
};

/// The uses of a tile that need it in one layout.
struct Request {
  Layout layout;
  SmallVector<Use, 2> uses;
};

class Assignment {
public:
  explicit Assignment(const Target &target) : target(target) {}

  Step &add(Step step);
  /// A step for all the tiles that `op` takes and gives.
  Step &add(Operation *op, Layout layout);
  /// In the order of their adding. Adding one moves no other.
  std::deque<Step> &steps() { return allSteps; }

  Step *makerOf(Value tile) const { return makers.lookup(tile); }
  ArrayRef<Use> usesOf(Value tile) const;
  /// In the order of their first uses' adding.
  SmallVector<Request> requestsFor(Value tile) const;
  /// Makes the uses of `request`, which are `tile`'s, take `other`.
  void redirect(Value tile, const Request &request, Value other);

  /// The layout of a step's results, and that which a use needs, if the step works in `working`.
  Layout made(const Step &step, const Layout &working) const;
  Layout needed(Use use, const Layout &working) const;
  Layout made(const Step &step) const { return made(step, step.layout); }
  Layout needed(Use use) const { return needed(use, use.step->layout); }

private:
  const Target &target;
  std::deque<Step> allSteps;
  DenseMap<Value, Step *> makers;
  DenseMap<Value, SmallVector<Use, 2>> uses;
};

} // namespace mlir::tile
