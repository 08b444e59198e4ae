#include "pipeline/analysis/SharedMemory.h"

#include "pipeline/analysis/Buffers.h"
#include "pipeline/ir/Schedule.h"
#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile {

Timeline::Timeline(func::FuncOp kernel) {
  kernel.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = count;
    if (stage.isAfterAllRegions())
      spans[op].second = op->getNumRegions() ? count + 2 : count;
    count += stage.isAfterAllRegions() && op->getNumRegions() ? 4 : 2;
  });
}

unsigned Timeline::birthOf(Value value) const {
  Operation *op = value.getDefiningOp();
  return 1 + (op ? end(op) : start(value.getParentBlock()->getParentOp()));
}

Operation *lastUseOf(AllocOp alloc) {
  Operation *last = alloc;
  for (Operation *access : accessesOf(alloc))
    if (Operation *user = alloc->getBlock()->findAncestorOpInBlock(*access);
        user && last->isBeforeInBlock(user))
      last = user;
  return last;
}

SmallVector<Tenant> tenantsOf(func::FuncOp kernel, const Timeline &timeline) {
  SmallVector<Tenant> tenants;
  SmallPtrSet<Region *, 2> roles;
  kernel.walk([&](SharedOwnerOpInterface owner) {
    std::optional<Footprint> size = owner.getFootprint();
    if (auto alloc = dyn_cast<AllocOp>(*owner))
      tenants.push_back({owner, *size, timeline.end(owner), timeline.end(lastUseOf(alloc))});
    else if (size)
      tenants.push_back({owner, *size, 0, timeline.length()});
    if (Region *role = roleAround(owner); role && size) {
      roles.insert(role);
      tenants.back().teams = teamsAt(owner);
    }
  });
  // Roles run at once, so what one has freed may be in use in another.
  for (Tenant &tenant : tenants)
    if (auto all = tenant.op->getParentOfType<RolesOp>(); all && roles.size() > 1)
      tenant.from = timeline.start(all), tenant.until = timeline.end(all);
  return tenants;
}

/// For each tenant, those before it in the list that live at the same time.
static SmallVector<SmallVector<Tenant *>> neighboursOf(MutableArrayRef<Tenant> tenants) {
  auto byBirth = llvm::to_vector(llvm::make_pointer_range(tenants));
  llvm::stable_sort(byBirth, [](Tenant *x, Tenant *y) { return x->from < y->from; });
  SmallVector<SmallVector<Tenant *>> neighbours(tenants.size());
  SmallVector<Tenant *> living;
  for (Tenant *tenant : byBirth) {
    if (!tenant->size.bytes)
      continue;
    llvm::erase_if(living, [&](Tenant *other) { return other->until < tenant->from; });
    for (Tenant *other : living)
      neighbours[std::max(tenant, other) - tenants.data()].push_back(std::min(tenant, other));
    living.push_back(tenant);
  }
  return neighbours;
}

/// Gives each tenant in turn the lowest place that is free for all its life.
static int64_t placeInOrder(MutableArrayRef<Tenant> tenants) {
  int64_t total = 0;
  for (auto [tenant, placed] : llvm::zip(tenants, neighboursOf(tenants))) {
    tenant.offset = 0;
    llvm::stable_sort(placed, [](Tenant *x, Tenant *y) { return x->offset < y->offset; });
    for (Tenant *other : placed)
      if (other->offset < tenant.end() && tenant.offset < other->end())
        tenant.offset = int64_t(llvm::alignTo(other->end(), tenant.size.alignment));
    total = std::max(total, tenant.end());
  }
  return total;
}

static int64_t packTogether(MutableArrayRef<Tenant> tenants) {
  // Placed by size, a buffer that lives long may end up between others, and split their room.
  // Placed by lifetime, nested lifetimes make a stack, in which small tenants would only cost
  // padding.
  auto bySize = [](const Tenant &x) { return std::tuple(x.goesLast, -x.size.bytes, x.from); };
  auto byLifetime = [](const Tenant &x) {
    bool isSmall = x.size.alignment < maxAccessBytes;
    return std::tuple(x.goesLast, isSmall, int64_t{x.from} - x.until, -x.size.bytes);
  };
  SmallVector<Tenant> stacked(tenants);
  std::ranges::stable_sort(tenants, {}, bySize);
  std::ranges::stable_sort(stacked, {}, byLifetime);
  int64_t total = placeInOrder(tenants), stackedTotal = placeInOrder(stacked);
  if (stackedTotal < total)
    llvm::copy(stacked, tenants.begin());
  return std::min(total, stackedTotal);
}

static bool isCommon(const Tenant &tenant) { return tenant.teams == 1; }

/// Any buffer's alignment divides this.
constexpr int64_t teamAlignment = swizzleRows * bankLineBytes;

int64_t pack(MutableArrayRef<Tenant> tenants) {
  MutableArrayRef own = tenants.take_back(std::ranges::stable_partition(tenants, isCommon).size());
  int64_t common = packTogether(tenants.drop_back(own.size()));
  if (own.empty())
    return common;
  auto start = int64_t(llvm::alignTo(common, teamAlignment));
  auto stride = int64_t(llvm::alignTo(packTogether(own), teamAlignment));
  for (Tenant &tenant : own)
    tenant.offset += start;
  return start + pairedTeams * stride;
}

int64_t teamStrideOf(Region &role) {
  int64_t start = std::numeric_limits<int64_t>::max(), end = 0;
  role.getParentOp()->walk([&](AllocOp alloc) {
    if (teamsAt(alloc) > 1 && !lacksPlace(alloc)) {
      start = std::min(start, *byteOffsetOf(alloc));
      end = std::max(end, *byteOffsetOf(alloc) + bytesOf(alloc));
    }
  });
  return end ? int64_t(llvm::alignTo(end - start, teamAlignment)) : 0;
}

int64_t roomAt(ArrayRef<Tenant> tenants, unsigned moment, int64_t limit, unsigned teams) {
  int64_t start = 0;
  if (teams > 1) {
    for (const Tenant &tenant : llvm::make_filter_range(tenants, isCommon))
      start = std::max<int64_t>(start, llvm::alignTo(tenant.end(), teamAlignment));
    limit = start +
            int64_t(llvm::alignDown(std::max<int64_t>(limit - start, 0) / teams, teamAlignment));
  }
  SmallVector<std::pair<int64_t, int64_t>> taken{{0, start}, {limit, limit}};
  for (const Tenant &tenant : tenants)
    if (tenant.from <= moment && moment <= tenant.until)
      taken.emplace_back(std::min(tenant.offset, limit), tenant.end());
  llvm::sort(taken);
  int64_t room = 0, free = 0;
  for (auto [begin, end] : taken) {
    room = std::max(room, begin - free);
    free = std::max<int64_t>(free, llvm::alignTo(end, maxAccessBytes));
  }
  return room;
}

} // namespace mlir::tile
