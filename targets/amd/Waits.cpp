#include "targets/amd/Waits.h"

#include "pipeline/ir/Simt.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::amd {

/// Waits for the wave's accesses to LDS, and perhaps for those to global memory.
static void awaitAccesses(ImplicitLocOpBuilder &b, Isa generation, bool globalToo) {
  // The operands of s_waitcnt are for vmcnt(0) lgkmcnt(0), and for lgkmcnt(0) alone.
  switch (generation) {
  case Isa::Cdna:
    ROCDL::SWaitcntOp::create(b, globalToo ? 0x0070 : 0xC07F);
    break;
  case Isa::Rdna3:
    ROCDL::SWaitcntOp::create(b, globalToo ? 0x0007 : 0xFC07);
    if (globalToo)
      LLVM::InlineAsmOp::create(b, TypeRange(), ValueRange(), storeWaitOfRdna3, "",
                                /*has_side_effects=*/true, false, LLVM::TailCallKind::None, {}, {});
    break;
  case Isa::Rdna4:
    if (globalToo) {
      ROCDL::WaitLoadcntOp::create(b, 0);
      ROCDL::WaitStorecntOp::create(b, 0);
    }
    ROCDL::WaitDscntOp::create(b, 0);
  }
}

void awaitLoads(ImplicitLocOpBuilder &&b, uint64_t left) {
  // The count has its low four bits and its high two at either end, around the other counters.
  constexpr uint64_t most = 62, otherCounters = 0x0F70;
  left = std::min(left, most);
  ROCDL::SWaitcntOp::create(b, left % 16 | otherCounters | left / 16 << 14);
}

static bool isPrefetched(Value next) {
  while (auto element = next.getDefiningOp<LLVM::ExtractElementOp>())
    next = element.getVector();
  return next.getDefiningOp<ROCDL::RawPtrBufferLoadOp>();
}

void awaitPrefetches(ModuleOp module) {
  module.walk([](scf::ForOp loop) {
    auto effects = llvm::make_filter_range(loop.getOps(),
                                           [](Operation &op) { return !isMemoryEffectFree(&op); });
    if (!llvm::hasNItemsOrMore(effects, 2) || !isa<gpu::BarrierOp>(*effects.begin()) ||
        !isa<simt::StoreOp>(*std::next(effects.begin())))
      return;
    // With a longer lead, a tile passes from one of the loop's arguments to another.
    ValueRange carried = loop.getYieldedValues();
    if (llvm::any_of(carried, isPrefetched) &&
        llvm::none_of(carried, llvm::IsaPred<BlockArgument>) &&
        loop.getOps<ROCDL::RawPtrBufferStoreOp>().empty() && loop.getOps<simt::AwaitOp>().empty())
      awaitLoads({loop.getLoc(), &*effects.begin()}, 0);
  });
}

/// amdgpu.lds_barrier marks its fences so.
static bool ordersOnlyLds(LLVM::FenceOp fence) {
  auto tag = fence->getAttrOfType<LLVM::MMRATagAttr>(LLVM::LLVMDialect::getMmraAttrName());
  return tag && tag.getPrefix() == "amdgpu-synchronize-as" && tag.getSuffix() == "local";
}

/// Writes out the three steps that rocdl.barrier stands for.
static void exposeFences(ROCDL::BarrierOp barrier) {
  ImplicitLocOpBuilder b(barrier.getLoc(), barrier);
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::release, "workgroup");
  ROCDL::SBarrierOp::create(b);
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "workgroup");
  barrier.erase();
}

void insertWaits(ModuleOp module, Isa generation) {
  // On CDNA a block's waves share one cache, which keeps their global accesses in order. On RDNA
  // they may be on two compute units, with a cache each.
  bool sharesCache = generation == Isa::Cdna;
  module.walk(exposeFences);
  module.walk([&](LLVM::FenceOp fence) {
    StringRef scope = fence.getSyncscope().value_or("");
    if (fence.getOrdering() == LLVM::AtomicOrdering::acquire || scope.starts_with("wavefront") ||
        scope.starts_with("singlethread"))
      return;
    // Before the fence, the same wait costs a matmul 24 registers on gfx950.
    ImplicitLocOpBuilder b(fence.getLoc(), fence->getNextNode());
    bool isOrderedByCache = sharesCache && scope.starts_with("workgroup");
    awaitAccesses(b, generation, !ordersOnlyLds(fence) && !isOrderedByCache);
  });
}

} // namespace mlir::tile::amd
