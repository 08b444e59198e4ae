// The ops that the simulator models.
//
// Each model is written from the vendor's description of the instruction, with plain arithmetic on
// lane numbers. None may use pipeline/layout: a mistake there would cancel itself out.
#pragma once

#include "simulator/machine/Cluster.h"

#include <cmath>

namespace mlir::tile::sim {

// Each gives null for an op that is not its own.
Model findIdModel(Operation *op);            // Ids.cpp
Model findBarrierModel(Operation *op);       // Barriers.cpp
Model findMemoryModel(Operation *op);        // Memory.cpp
Model findApproximationModel(Operation *op); // Approximations.cpp
Model findConversionModel(Operation *op);    // Conversions.cpp
Model findHostServiceModel(Operation *op);   // HostServices.cpp
Model findMmaModel(Operation *op);           // Mma.cpp
Model findWgmmaModel(Operation *op);         // Wgmma.cpp
Model findTensorMemoryModel(Operation *op);  // TensorMemory.cpp
Model findTcgen05Model(Operation *op);       // Tcgen05.cpp
Model findThreadCopyModel(Operation *op);    // ThreadCopies.cpp
Model findTensorCopyModel(Operation *op);    // TensorCopies.cpp
Model findMbarrierModel(Operation *op);      // Mbarrier.cpp
Model findMfmaModel(Operation *op);          // Mfma.cpp
Model findWmmaModel(Operation *op);          // Wmma.cpp
Model findLaneModel(Operation *op);          // Lanes.cpp
Model findBufferModel(Operation *op);        // Buffers.cpp

inline Model findModel(Operation *op) {
  for (auto find :
       {findMemoryModel, findBufferModel, findIdModel, findBarrierModel, findApproximationModel,
        findConversionModel, findHostServiceModel, findMmaModel, findWgmmaModel,
        findTensorMemoryModel, findTcgen05Model, findThreadCopyModel, findTensorCopyModel,
        findMbarrierModel, findMfmaModel, findWmmaModel, findLaneModel})
    if (Model model = find(op))
      return model;
  return nullptr;
}

/// The address that a load, a store or an atomic takes. Null for any other op.
Value accessedPointer(Operation *op);
/// For a branch around accesses: counts them as masked off in the lanes that go around.
Model findSkippedAccessModel(Operation *op);

/// The model of an op that changes only how fast a kernel runs, or does what is always so here.
template <typename Op>
void ignore(Op, Call &) {}

/// Zero, with its sign, in place of a subnormal.
inline float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x; }

/// The one of `models` that takes `op`, bound to it.
template <typename... Ops>
Model chooseModel(Operation *op, void (*...models)(Ops, Call &)) {
  Model found;
  ((isa<Ops>(op) ? void(found = std::bind_front(models, cast<Ops>(op))) : void()), ...);
  return found;
}

/// Refuses a form of an op that its model does not cover.
inline void requireModelled(const Call &call, bool modelled, StringRef form) {
  if (!modelled)
    throw Fault(call.op, "tilec-sim has no model of {0} with {1}", call.op->getName(), form);
}

inline void count(const Call &call, bool isShared, uint64_t address, uint32_t width,
                  uint32_t used) {
  if (std::optional<Statistics> &statistics = call.thread.machine().statistics)
    statistics->record(call.op, call.thread, isShared, address, width, used);
}

} // namespace mlir::tile::sim
