// Whether a block's warps form two groups that take turns: one multiplies while the other reads.
#include "pipeline/schedule/Choices.h"

namespace mlir::tile {

/// Each group has one warp on each of an SM's four matrix units.
constexpr unsigned pairedGroups = 2, groupWarps = 4;
/// A group waits for the next trip's tiles before it multiplies this trip's. With two stages it
/// would only just have asked for them.
constexpr unsigned leastStagesOfGroups = 3;

bool chooseGroups(Plan &plan, const Constraints &constraints) {
  constexpr StringLiteral missed = "all warps read at once, and then all multiply";
  std::optional<unsigned> wanted = constraints.consumers().getGroups();
  if (!constraints.offers("stagger-warps") || wanted == 1)
    return false;
  if (plan.warps != pairedGroups * groupWarps || wanted.value_or(pairedGroups) != pairedGroups) {
    if (wanted)
      plan.misses.push_back({plan.sites->kernel,
                             missed.str(),
                             {RemarkId::LockstepWarps, "ask for 2 groups of 8 warps in all"}});
    return false;
  }
  DenseSet<Operation *> loops;
  for (auto [op, product] : llvm::zip(plan.sites->products, plan.products))
    if (product.instruction->issuer == Issuer::Warp && isa<scf::ForOp>(op->getParentOp()))
      loops.insert(op->getParentOp());

  Operation *loop = nullptr;
  bool copies = false, waits = false;
  for (auto [site, read] : llvm::zip(plan.sites->reads, plan.reads))
    if (loops.contains(site.loop) && plan.bufferOf(site)) {
      loop = site.loop;
      copies |= read.isAsync() && site.op->getParentOp() == loop;
      waits |= !read.isAsync() || read.stages < leastStagesOfGroups;
    }
  if (!loop)
    return false;
  // An order overrides what is only unwise.
  if (!copies || (waits && !wanted)) {
    plan.misses.push_back({loop,
                           missed.str(),
                           {RemarkId::LockstepWarps,
                            "have every operand copied asynchronously, with 3 stages or more"}});
    return false;
  }
  if (!constraints.allows("stagger-warps", plan, loop, missed))
    return false;
  plan.groups = pairedGroups;
  return true;
}

} // namespace mlir::tile
