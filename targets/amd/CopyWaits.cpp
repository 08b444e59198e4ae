// If every group of a queue has at least n loads, a wait that leaves p groups in flight may leave p
// x n loads. A group can be shorter, as at a loop's end, where there is nothing more to fetch. So a
// path that skips loads waits for all earlier ones in their place, and no later wait can then be
// too weak.
#include "targets/amd/CopyWaits.h"

#include "pipeline/analysis/Integers.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Simt.h"
#include "targets/amd/Waits.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::amd {
namespace {

class CopyCounter {
public:
  /// The loads that each path through `block` makes, or waits in place of. Nothing if it has a
  /// commit.
  std::optional<unsigned> count(Block &block) {
    unsigned loads = 0;
    bool commits = false;
    for (Operation &op : block) {
      std::optional<unsigned> own = count(op);
      if (isa<simt::CommitOp>(op))
        groups.emplace_back(&op, loads);
      loads = own ? loads + *own : 0;
      commits |= !own;
    }
    return commits ? std::nullopt : std::optional(loads);
  }

  SmallVector<std::pair<Operation *, unsigned>> groups; ///< Each commit, and its loads.
  SmallVector<Operation *> shortfalls;                  ///< Before these, a path has skipped loads.

private:
  std::optional<unsigned> count(Operation &op) {
    if (isa<simt::CommitOp>(op))
      return std::nullopt;
    SmallVector<std::optional<unsigned>> inside;
    for (Region &region : op.getRegions())
      inside.push_back(region.empty() ? 0 : count(region.front()));
    if (llvm::is_contained(inside, std::nullopt))
      return std::nullopt;
    // A loop may have no trips, and some waves may skip a branch on every trip.
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch || !(*inside[0] || *inside[1]) || !integers.isUniform(branch.getCondition()))
      return isa<ROCDL::RawPtrBufferLoadLdsOp>(op);
    if (inside[0] != inside[1]) {
      Region &shorter = op.getRegion(inside[1] < inside[0]);
      Builder b(&op);
      scf::IfOp::ensureTerminator(shorter, b, op.getLoc());
      shortfalls.push_back(shorter.front().getTerminator());
    }
    return std::max(inside[0], inside[1]);
  }

  IntegerAnalysis integers;
};

} // namespace

void countCopies(func::FuncOp kernel) {
  SmallVector<simt::AwaitOp> waits;
  kernel.walk([&](simt::AwaitOp wait) { waits.push_back(wait); });
  CopyCounter counter;
  counter.count(kernel.front());

  DenseMap<uint64_t, unsigned> least;
  for (auto [commit, loads] : counter.groups) {
    unsigned &own = least.try_emplace(cast<simt::CommitOp>(commit).getQueue(), loads).first->second;
    own = std::min(own, loads);
  }
  auto loadsLeftBy = [&](simt::AwaitOp wait) {
    return uint64_t{wait.getPending()} * least.lookup(wait.getQueue());
  };
  if (llvm::any_of(waits, loadsLeftBy))
    for (Operation *place : counter.shortfalls)
      awaitLoads(ArithBuilder(place), 0);
  for (simt::AwaitOp wait : waits) {
    awaitLoads(ArithBuilder(wait), loadsLeftBy(wait));
    wait.erase();
  }
  // No instruction comes of this fence, but it keeps each group's loads ahead of the next one's.
  for (Operation *commit : llvm::make_first_range(counter.groups)) {
    ArithBuilder b(commit);
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "wavefront");
    commit->erase();
  }
}

void hideCopies(LLVM::LLVMFuncOp kernel) {
  SmallVector<ROCDL::RawPtrBufferLoadLdsOp> copies;
  kernel.walk([&](ROCDL::RawPtrBufferLoadLdsOp copy) { copies.push_back(copy); });
  // A thread kernel's own copies rely on LLVM's waits.
  if (copies.empty() || !copies[0]->hasAttr(countedCopy))
    return;
  Builder b(kernel);
  auto domain = b.getAttr<LLVM::AliasScopeDomainAttr>(b.getStringAttr("lds"), nullptr);
  auto scope = [&](StringRef name) {
    return b.getArrayAttr(b.getAttr<LLVM::AliasScopeAttr>(b.getStringAttr(name), domain, nullptr));
  };
  // That is true between two barriers, and no access crosses one.
  ArrayAttr ofCopies = scope("copies"), ofOthers = scope("others");
  kernel.walk([&](LLVM::AliasAnalysisOpInterface access) {
    bool isCopy = isa<ROCDL::RawPtrBufferLoadLdsOp>(access);
    if (llvm::none_of(access.getAccessedOperands(), simt::isShared))
      return;
    access.setAliasScopes(isCopy ? ofCopies : ofOthers);
    access.setNoAliasScopes(isCopy ? ofOthers : ofCopies);
  });
  // On CDNA a block's fence makes no instruction but its waits, and `insertWaits` has written
  // those.
  kernel.walk([](LLVM::FenceOp fence) {
    if (fence.getSyncscope() == "workgroup")
      fence.setSyncscope("wavefront");
  });
}

} // namespace mlir::tile::amd
