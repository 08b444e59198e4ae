// What the user has fixed of a schedule: by hints, by a schedule of their own, and by the passes
// that they have left out.
#pragma once

#include "pipeline/schedule/Plan.h"

namespace mlir::tile {

class Constraints {
public:
  /// Reports a schedule that does not match the kernel's ops.
  static FailureOr<Constraints> of(const Sites &sites);

  // A field that is absent is the compiler's to choose.
  ProductAttr product(size_t number) const;
  ReadAttr read(size_t number) const;
  WriteAttr write(size_t number) const;
  RoleAttr consumers() const;
  OrderAttr order() const;
  BoolAttr splitLoops() const { return given.getSplitLoops(); }
  std::optional<unsigned> blocksPerSm() const { return given.getBlocksPerSm(); }

  /// A plan with nothing chosen but the resources that the user has fixed.
  Plan emptyPlan() const;

  /// Whether `plan` may count on `pass`. If the user has disabled it, `op` misses `what`.
  bool allows(StringRef pass, Plan &plan, Operation *op, const Twine &what) const;

  /// Whether the target has the pass at all.
  bool offers(StringRef pass) const { return llvm::is_contained(offered, pass); }
  /// Whether the user has left it out.
  bool disables(StringRef pass) const { return llvm::is_contained(disabled, pass); }

  /// A field of the user's schedule, or a hint, that a plan does not honour.
  struct Breach {
    Operation *op;
    std::string message;
  };
  SmallVector<Breach, 0> breachesOf(const Plan &plan) const;

  std::optional<unsigned> warps;

private:
  explicit Constraints(const Sites &sites);

  const Sites *sites;
  ScheduleAttr given;
  SmallVector<StringRef> offered;
  ArrayRef<std::string> disabled;
};

} // namespace mlir::tile
