#include "pipeline/schedule/Constraints.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/schedule/Rewrites.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {

Constraints::Constraints(const Sites &sites) : sites(&sites), given(scheduleOrEmpty(sites.kernel)) {
  for (const PassStep &step : sites.target->pipeline())
    offered.push_back(step.pass);
  disabled = given.getContext()->getLoadedDialect<TileDialect>()->disabledPasses;
}

/// Empty if it can be.
static StringRef whyNotLate(const ReadSite &site, const Constraints &constraints) {
  if (!constraints.offers("delay-reads"))
    return "only SPIR-V targets delay reads; move the read in the source";
  if (constraints.disables("delay-reads"))
    return "delay-reads is disabled; run that pass";
  if (!site.loop || site.markedStages)
    return "the read is not in a loop, or in one with tile.stage; leave it out";
  if (!site.latestPlace)
    return "the read would meet its first use, a write, a branch or a loop before any product; "
           "leave it out";
  return "";
}

FailureOr<Constraints> Constraints::of(const Sites &sites) {
  Constraints found(sites);
  func::FuncOp kernel = sites.kernel;
  ScheduleAttr given = found.given;
  for (auto [name, entries, ops] :
       {std::tuple("products", given.getProducts().size(), sites.products.size()),
        {"reads", given.getReads().size(), sites.reads.size()},
        {"writes", given.getWrites().size(), sites.writes.size()}})
    if (entries && entries != ops)
      return kernel.emitError() << "this kernel has " << ops << " " << name << " of tiles, and its "
                                << "schedule lists " << entries
                                << "; write <> for each that the compiler is to choose";

  for (StringRef pass : rewritingPassesOf(given))
    if (found.disables(pass))
      return kernel.emitError() << "the schedule needs " << pass
                                << ", which is disabled; run that pass";

  std::optional<int64_t> hint = getInteger(kernel, attr::warps);
  std::optional<unsigned> scheduled =
      given.getRoles().empty() ? std::nullopt : given.getRoles()[0].getWarps();
  if (hint && scheduled && *hint != *scheduled)
    return kernel.emitError("tile.warps contradicts the schedule's first role; remove one of them");
  if (hint || scheduled) {
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return failure();
    found.warps = block->warps();
  }
  for (auto [site, read] : llvm::zip(sites.reads, given.getReads()))
    for (auto [route, engine] :
         {std::pair(Route::Tensor, Engine::Tensor), {Route::Threads, Engine::Threads}})
      if (read.getRoute() == route && !llvm::is_contained(sites.chip().copyEngines, engine))
        return site.op.emitError()
               << "the schedule asks for route = " << stringifyRoute(route) << " here, and "
               << sites.chip().name << " has no " << nameOf(engine, sites.chip());
  for (auto [site, read] : llvm::zip(sites.reads, given.getReads()))
    if (StringRef why = isOn(read.getLate()) ? whyNotLate(site, found) : ""; !why.empty())
      return site.op.emitError() << "the schedule asks for late = true here, and " << why;
  for (auto [op, product] : llvm::zip(sites.products, given.getProducts()))
    if (StringAttr name = product.getInstruction(); name && !sites.target->findInstruction(name))
      return op->emitError() << "the schedule asks for instruction = " << name.getValue()
                             << " here, and " << sites.chip().name << " has no such instruction";
  if (given.getRoles().size() > multiplierRole && !found.offers("multiply-apart"))
    return kernel.emitError() << "the schedule asks for a third role, and " << sites.chip().name
                              << " has no multiplier";
  if (found.consumers().getGroups().value_or(1) != 1 && !found.offers("stagger-warps"))
    return kernel.emitError() << "the schedule asks for groups, and " << sites.chip().name
                              << " has none";
  if (RolesOp roles = sites.ownRoles) {
    const Chip &chip = sites.chip();
    if (!chip.registerTrade)
      return roles.emitError() << chip.name << " has no roles; write one body for all warps";
    auto hasTeams = [](RoleAttr role) { return role.countTeams() > 1; };
    if (llvm::any_of(roles.getRoles().getAsRange<RoleAttr>(), hasTeams))
      return roles.emitError("teams need a persistent grid, which only a schedule can give; leave "
                             "the roles to tile.schedule");
    unsigned most = chip.maxThreads / chip.warpSize, warps = roles.countWarps();
    if (warps > most || found.warps.value_or(warps) != warps)
      return roles.emitError() << "these roles have " << warps << " warps, and the block has "
                               << (warps > most ? "at most " : "")
                               << (warps > most ? most : *found.warps);
    found.warps = warps;
  }
  return found;
}

ProductAttr Constraints::product(size_t number) const {
  return given.getProducts().empty() ? ProductAttr::get(given.getContext(), {}, {}, {})
                                     : given.getProducts()[number];
}

ReadAttr Constraints::read(size_t number) const {
  return given.getReads().empty() ? ReadAttr::get(given.getContext(), {}, {}, {}, {}, {}, {})
                                  : given.getReads()[number];
}

WriteAttr Constraints::write(size_t number) const {
  return given.getWrites().empty() ? WriteAttr::get(given.getContext(), {}, {})
                                   : given.getWrites()[number];
}

RoleAttr Constraints::consumers() const {
  return given.getRoles().empty() ? RoleAttr::get(given.getContext(), {}, {}, {}, {}, {})
                                  : given.getRoles()[0];
}

OrderAttr Constraints::order() const {
  return given.getGrid() ? given.getGrid() : OrderAttr::get(given.getContext(), {}, {}, {}, {});
}

Plan Constraints::emptyPlan() const {
  Plan plan{sites};
  for (auto [registers, role] : llvm::zip(plan.roleRegisters, given.getRoles()))
    registers = role.getRegisters();
  plan.mostSharedBytes = given.getSharedBytes();
  return plan;
}

bool Constraints::allows(StringRef pass, Plan &plan, Operation *op, const Twine &what) const {
  if (!offers(pass))
    return false;
  if (!disables(pass))
    return true;
  plan.misses.push_back({op, what.str(), {RemarkId::DisabledPass, "run the pass " + pass.str()}});
  return false;
}

namespace {

/// Compares the fields that the user wrote with those of a plan.
struct FieldComparer {
  void differ(StringRef field, const std::string &wanted, const std::string &got) {
    if (wanted != got)
      breaches.push_back(
          {op, llvm::formatv("the schedule asks for {0} = {1} here, which cannot be honoured "
                             "with the rest of it; the nearest schedule has {2}",
                             field, wanted, got)});
  }
  void operator()(StringRef field, BoolAttr wanted, BoolAttr got) {
    if (wanted)
      differ(field, llvm::toStringRef(isOn(wanted)).str(), llvm::toStringRef(isOn(got)).str());
  }
  void operator()(StringRef field, std::optional<unsigned> wanted, std::optional<unsigned> got) {
    if (wanted)
      differ(field, std::to_string(*wanted), got ? std::to_string(*got) : "to leave it out");
  }
  void operator()(StringRef field, std::optional<Route> wanted, std::optional<Route> got) {
    if (wanted)
      differ(field, stringifyRoute(*wanted).str(), stringifyRoute(*got).str());
  }

  Operation *op;
  SmallVector<Constraints::Breach, 0> breaches;
};

} // namespace

SmallVector<Constraints::Breach, 0> Constraints::breachesOf(const Plan &plan) const {
  FieldComparer compare{sites->kernel};
  for (auto [site, read] : llvm::zip(sites->reads, plan.reads))
    if (site.orderedStages > read.stages && site.whyNotEarly &&
        site.whyNotEarly->id == RemarkId::EntangledRead)
      compare.breaches.push_back({site.op, "this read cannot be issued early, as tile.stages "
                                           "demands: " +
                                               site.whyNotEarly->text});
  if (!scheduleOf(sites->kernel))
    return compare.breaches;

  ScheduleAttr chosen = plan.toAttribute();
  for (auto [op, wanted, got] :
       llvm::zip(sites->products, given.getProducts(), chosen.getProducts())) {
    compare.op = op;
    if (wanted.getInstruction())
      compare.differ("instruction", wanted.getInstruction().str(), got.getInstruction().str());
    compare("overlap", wanted.getOverlap(), got.getOverlap());
    compare("turns", wanted.getTurns(), got.getTurns());
  }
  for (auto [site, wanted, got] : llvm::zip(sites->reads, given.getReads(), chosen.getReads())) {
    compare.op = site.op;
    compare("route", wanted.getRoute(), got.getRoute());
    compare("stages", wanted.getStages(), got.getStages());
    compare("ring", wanted.getRing(), got.getRing());
    compare("late", wanted.getLate(), got.getLate());
    compare("role", wanted.getRole(), got.getRole().value_or(0));
    compare("multicast", wanted.getMulticast(), got.getMulticast());
    if (wanted.getStages() && site.orderedStages && wanted.getStages() != site.orderedStages)
      compare.breaches.push_back({site.op,
                                  "the schedule's stages contradict the loop's tile.stages; "
                                  "remove one of the two"});
  }
  for (auto [site, wanted, got] : llvm::zip(sites->writes, given.getWrites(), chosen.getWrites())) {
    compare.op = site.op;
    compare("route", wanted.getRoute(), got.getRoute());
    compare("single_box", wanted.getSingleBox(), got.getSingleBox());
  }
  // The kernel's own fields come last, since they mostly follow from those of its ops.
  compare.op = sites->kernel;
  // A role that is missing counts for more than any of its fields.
  if (!given.getRoles().empty() && given.getRoles().size() != chosen.getRoles().size()) {
    compare.differ("a count of roles", std::to_string(given.getRoles().size()),
                   std::to_string(chosen.getRoles().size()));
    compare.breaches.append(3, Breach(compare.breaches.back()));
  }
  for (auto [wanted, got] : llvm::zip(given.getRoles(), chosen.getRoles())) {
    compare("warps", wanted.getWarps(), got.getWarps());
    compare("teams", wanted.getTeams(), got.countTeams());
    compare("groups", wanted.getGroups(), got.getGroups().value_or(1));
    compare("registers", wanted.getRegisters(), got.getRegisters());
    compare("one_thread", wanted.getOneThread(), got.getOneThread());
  }
  compare("split_loops", given.getSplitLoops(), chosen.getSplitLoops());
  compare("blocks_per_sm", given.getBlocksPerSm(), chosen.getBlocksPerSm());
  compare("band_rows", order().getBandRows(), chosen.getGrid().getBandRows());
  compare("longest_first", order().getLongestFirst(), chosen.getGrid().getLongestFirst());
  compare("persistent", order().getPersistent(), chosen.getGrid().getPersistent());
  // The estimate may be too high, so the chip's own limit is left to `allocate-shared`.
  if (std::optional<unsigned> most = given.getSharedBytes();
      most && *most < std::min(plan.estimate.sharedBytes, sites->chip().sharedBytes))
    compare("shared_bytes", most, unsigned(plan.estimate.sharedBytes));
  return compare.breaches;
}

} // namespace mlir::tile
