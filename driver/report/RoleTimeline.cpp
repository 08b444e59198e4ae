// A role's timeline has a column for each step. Above them are its loops, and below them a row for
// each buffer.
#include "driver/report/Pictures.h"
#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Target.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::report {
namespace {

constexpr int64_t labelWidth = 210, stepWidth = 82, stepHeight = 40, rowHeight = 20;

/// Arithmetic and bookkeeping are left out.
bool isStep(Operation *op) {
  bool isOfBlock =
      isa<TileDialect>(op->getDialect()) || isa<SharedUserOpInterface, FixedLayoutOpInterface>(op);
  if (!isOfBlock || op->getNumRegions() ||
      isa<SharedOwnerOpInterface, LaunchOp, ClusterOp, RequireOp>(op))
    return false;
  return !isMemoryEffectFree(op) || isa<ProductOpInterface, ReduceOp, ScanOp, ConvertLayoutOp>(op);
}

StringRef kindOf(Operation *step) {
  if (isa<MultiplyOpInterface, ReduceOp, ScanOp>(step))
    return "computes";
  return isa<AccessOpInterface, FixedLayoutOpInterface, LoadSharedOp, StoreSharedOp,
             ConvertLayoutOp>(step)
             ? "moves"
             : "waits";
}

class RoleDrawer {
public:
  json::Object draw(Region &region, const std::string &title) {
    visit(region, 0);
    int64_t top = depth * rowHeight, y = top + stepHeight;
    json::Array buffers;
    for (auto &[alloc, row] : rows) {
      buffers.push_back(json::Object{{"name", nameOfMemory(alloc)},
                                     {"y", y},
                                     {"from", row.from},
                                     {"length", row.until - row.from},
                                     {"marks", std::move(row.marks)}});
      y += rowHeight;
    }
    return json::Object{{"title", title},
                        {"width", nextColumn()},
                        {"height", y},
                        {"top", top},
                        {"loops", std::move(loops)},
                        {"steps", std::move(steps)},
                        {"buffers", std::move(buffers)}};
  }

private:
  int64_t nextColumn() const { return labelWidth + int64_t(steps.size()) * stepWidth; }

  void visit(Region &region, int64_t level) {
    for (Operation &op : region.getOps()) {
      if (isStep(&op))
        addStep(&op);
      int64_t from = nextColumn();
      bool isLoop = isa<LoopLikeOpInterface>(op);
      for (Region &inner : op.getRegions())
        visit(inner, level + isLoop);
      if (!isLoop || from == nextColumn())
        continue;
      depth = std::max(depth, level + 1);
      loops.push_back(json::Object{{"x", from},
                                   {"y", level * rowHeight},
                                   {"w", nextColumn() - from - 2},
                                   {"what", op.hasAttr(attr::independent) ? "grid" : "loop"},
                                   {"line", lineOf(&op)}});
    }
  }

  void addStep(Operation *op) {
    int64_t x = nextColumn();
    steps.push_back(json::Object{{"x", x},
                                 {"name", op->getName().stripDialect().str()},
                                 {"kind", kindOf(op)},
                                 {"line", lineOf(op)}});
    auto user = dyn_cast<SharedUserOpInterface>(op);
    for (const SharedUse &use : user ? user.getSharedUses() : SmallVector<SharedUse>())
      for (AllocOp alloc :
           isBuffer(use.object) ? allocationsOf(use.object) : SmallVector<AllocOp>()) {
        Row &row = rows.try_emplace(alloc, Row{x}).first->second;
        if (std::exchange(row.until, nextColumn() - 2) > x)
          continue;
        bool ends = use.span == SharedUse::Ends || use.span == SharedUse::Arrives;
        row.marks.push_back(
            json::Object{{"x", x},
                         {"kind", ends                          ? "waits"
                                  : use.kind == SharedUse::Read ? "computes"
                                                                : "moves"},
                         {"verb", use.kind == SharedUse::Read ? (ends ? "read ends" : "reads")
                                                              : (ends ? "write ends" : "writes")}});
      }
  }

  struct Row {
    int64_t from, until = 0;
    json::Array marks;
  };

  json::Array loops, steps;
  llvm::MapVector<Operation *, Row> rows;
  int64_t depth = 0;
};

} // namespace

json::Array drawTimeline(func::FuncOp kernel) {
  json::Array roles;
  kernel.walk([&](RolesOp op) {
    for (Region &region : op->getRegions()) {
      RoleAttr role = op.getRole(region.getRegionNumber());
      std::string teams = role.countTeams() > 1 ? "two teams of " : "";
      roles.push_back(RoleDrawer().draw(
          region, llvm::formatv("Role {0}: {1}{2} warps{3}", region.getRegionNumber(), teams,
                                *role.getWarps(),
                                isOn(role.getOneThread()) ? ", of which one thread runs" : "")));
    }
  });
  if (roles.empty())
    roles.push_back(RoleDrawer().draw(kernel.getBody(),
                                      llvm::formatv("All {0} warps", blockOf(kernel)->warps())));
  return roles;
}

} // namespace mlir::tile::report
