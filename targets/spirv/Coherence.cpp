// On Vulkan a barrier makes one thread's write visible to another only if both accesses are
// coherent. Those may bypass a cache, so an access is coherent only if a barrier can stand between
// a write and it, or between it, as a write, and another access. Only accesses to memrefs that may
// overlap count.
//
// The barriers divide a kernel into phases, which are numbered in the order of the text. An access
// in a loop may happen in any of the loop's phases.
#include "pipeline/analysis/Access.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Simt.h"
#include "targets/spirv/Lowering.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::tile::spv {
namespace {

/// The parameter that a pointer is computed from, or null if that is not known.
BlockArgument parameterOf(Value pointer) {
  while (auto address = pointer.getDefiningOp<simt::AddressOp>())
    pointer = address.getBase();
  auto argument = dyn_cast<BlockArgument>(pointer);
  return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()) ? argument : nullptr;
}

struct GlobalAccess {
  Operation *op;
  unsigned firstPhase, lastPhase;

  bool writes() const { return !isa<simt::LoadOp>(op); }
  bool isAtomic() const { return !isa<simt::LoadOp, simt::StoreOp>(op); }
};

class Phases {
public:
  void visit(Operation *op) {
    if (isa<gpu::BarrierOp>(op))
      ++phase;
    if (simt::loadsGlobalMemory(op) || simt::writesGlobalMemory(op))
      accesses.push_back({op, phase, phase});
    size_t before = accesses.size();
    unsigned entry = phase;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        visit(&nested);
    // The iterations of a folded grid pass no data to each other.
    if (isa<LoopLikeOpInterface>(op) && !op->hasAttr(attr::independent))
      for (GlobalAccess &access : llvm::drop_begin(accesses, before))
        access = {access.op, entry, phase};
  }

  SmallVector<GlobalAccess> accesses;

private:
  unsigned phase = 0;
};

} // namespace

void markCoherentAccesses(func::FuncOp kernel, bool forProfile) {
  Phases phases;
  phases.visit(kernel);
  // With a fence, the other access may be another block's.
  bool hasFence = containsOp(kernel, llvm::IsaPred<simt::FenceOp>);
  llvm::MapVector<BlockArgument, SmallVector<GlobalAccess>> byParameter;
  for (const GlobalAccess &access : phases.accesses)
    byParameter[parameterOf(access.op->getOperand(0))].push_back(access);
  for (auto &[parameter, accesses] : byParameter) {
    unsigned firstWrite = UINT_MAX, lastWrite = 0, lastAccess = 0;
    for (auto &[otherParameter, others] : byParameter)
      if (!parameter || !otherParameter || mayOverlap(parameter, otherParameter))
        for (const GlobalAccess &other : others) {
          lastAccess = std::max(lastAccess, other.lastPhase);
          if (other.writes())
            firstWrite = std::min(firstWrite, other.firstPhase),
            lastWrite = std::max(lastWrite, other.lastPhase);
        }
    for (const GlobalAccess &access : accesses) {
      bool followsWrite = firstWrite < access.lastPhase;
      bool precedesAccess = access.writes() && access.firstPhase < lastAccess;
      // Vulkan's own model may otherwise put a read off until after a later write.
      bool isOverwritten = forProfile && (access.writes() || access.firstPhase < lastWrite);
      if ((followsWrite || precedesAccess || hasFence || isOverwritten) && !access.isAtomic())
        access.op->setAttr(coherentAttribute, UnitAttr::get(kernel.getContext()));
    }
  }
}

} // namespace mlir::tile::spv
