// Moves between lanes, from the PTX ISA's shfl.sync and the RDNA and CDNA ISA guides. They order no
// memory.

#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile::sim {

constexpr unsigned rowSize = 16;

/// The last operand gives the bits that number a segment of the warp, and the furthest source in
/// one.
static void shuffle(NVVM::ShflOp op, Call &call) {
  using enum NVVM::ShflKind;
  auto members = uint32_t(call[op.getThreadMask()]);
  requireModelled(call, llvm::isMask_32(members), "members other than the first lanes");
  if (!(members >> call.thread.lane() & 1))
    throw Fault(op, "divergent warp: {0} is not among the members that it names",
                call.thread.name());
  unsigned firstOfWarp = call.thread.number - call.thread.lane();
  call.thread.together(firstOfWarp, std::popcount(members), [&](ArrayRef<Call *> lanes) {
    for (auto [number, own] : llvm::enumerate(lanes)) {
      auto lane = int(number), offset = int((*own)[op.getOffset()] % 32);
      auto clamp = int((*own)[op.getMaskAndClamp()] % 32),
           segment = int((*own)[op.getMaskAndClamp()] >> 8) % 32;
      int furthest = (lane & segment) | (clamp & ~segment);
      int source = op.getKind() == up     ? lane - offset
                   : op.getKind() == down ? lane + offset
                   : op.getKind() == bfly ? lane ^ offset
                                          : (lane & segment) | (offset & ~segment);
      bool isValid = op.getKind() == up ? source >= furthest : source <= furthest;
      source = isValid ? source : lane;
      // What a lane that is no member would give is undefined.
      write(own->result(), size_t(source) < lanes.size()
                               ? read<uint32_t>(lanes[source]->operand(op.getVal()))
                               : ~0U);
      if (op.getReturnValueAndIsValid())
        write(own->result() + sizeof(uint32_t), isValid);
    }
  });
}

/// Any one lane may win, so code that counts on the first is found out.
static void elect(NVVM::ElectSyncOp op, Call &call) {
  requireModelled(call, !op.getMembermask(), "a part of the warp");
  call.thread.together(32, [](ArrayRef<Call *> lanes) {
    for (Call *own : lanes)
      own->give(own == lanes.back());
  });
}

static void permute(ROCDL::DsBpermuteOp op, Call &call) {
  unsigned wave = call.thread.machine().chip.warpSize;
  call.thread.withActiveLanes([&](ArrayRef<Call *> lanes) {
    for (Call *own : llvm::make_filter_range(lanes, std::identity())) {
      size_t source = (*own)[op.getIndex()] / 4 % wave;
      if (source < lanes.size() && !lanes[source])
        throw Fault(op, "divergent warp: {0} reads lane {1}, which has gone another way",
                    own->thread.name(), source);
      own->give(source < lanes.size() ? (*lanes[source])[op.getSrc()] : 0);
    }
  });
}

/// A bank is four lanes of a row. A lane whose bank is off keeps its old value.
static void moveInRows(ROCDL::DPPUpdateOp op, Call &call) {
  unsigned control = op.getDppCtrl(), kind = control >> 4, distance = control % 16;
  requireModelled(call, kind <= 0x12 && op.getRowMask() == 0xF && op.getBoundCtrl(),
                  "this control");
  call.thread.together(rowSize, [&](ArrayRef<Call *> lanes) {
    for (auto [lane, own] : llvm::enumerate(lanes)) {
      size_t source = kind < 0x10    ? lane / 4 * 4 + (control >> lane % 4 * 2 & 3)
                      : kind == 0x10 ? lane + distance
                      : kind == 0x11 ? lane - distance
                                     : (lane - distance) % rowSize;
      own->give(!(op.getBankMask() >> lane / 4 & 1) ? (*own)[op.getOld()]
                : source < rowSize                  ? (*lanes[source])[op.getSrc()]
                                                    : 0);
    }
  });
}

static void swizzle(ROCDL::DsSwizzleOp op, Call &call) {
  uint64_t masks = call[op.getOffset()];
  requireModelled(call, masks < 0x8000, "a pattern other than masks");
  call.thread.together(32, [&](ArrayRef<Call *> lanes) {
    for (auto [lane, own] : llvm::enumerate(lanes))
      own->give((*lanes[(((lane & masks) | masks >> 5) ^ masks >> 10) % 32])[op.getSrc()]);
  });
}

static void readFirstLane(ROCDL::ReadfirstlaneOp op, Call &call) {
  requireModelled(call, op.getType().isInteger(32), "this type");
  call.thread.withActiveLanes([&](ArrayRef<Call *> lanes) {
    auto active = llvm::make_filter_range(lanes, std::identity());
    for (Call *own : active)
      own->give((**active.begin())[op.getSrc()]);
  });
}

/// The lanes of a row each fetch four halves, and together a 4x16 matrix. Each gets a column of it.
/// All of the wave must be active.
static void readTransposed(ROCDL::ds_read_tr16_b64 op, Call &call) {
  constexpr unsigned bytes = 8;
  uint64_t address = call[op.getPtr()];
  count(call, /*isShared=*/true, address, bytes, bytes);
  std::memcpy(call.result(), call.thread.touch(true, address, bytes, bytes, false), bytes);
  call.thread.together(call.thread.machine().chip.warpSize, [](ArrayRef<Call *> wave) {
    for (; !wave.empty(); wave = wave.drop_front(rowSize)) {
      std::array<uint16_t, 4 * rowSize> matrix{};
      for (auto [lane, own] : llvm::enumerate(wave.take_front(rowSize)))
        std::memcpy(&matrix[4 * lane], own->result(), bytes);
      for (auto [lane, own] : llvm::enumerate(wave.take_front(rowSize)))
        for (unsigned row = 0; row < 4; ++row)
          write(own->result(), matrix[row * rowSize + lane], row);
    }
  });
}

Model findLaneModel(Operation *op) {
  return chooseModel(op, shuffle, elect, permute, moveInRows, swizzle, readFirstLane,
                     readTransposed);
}

} // namespace mlir::tile::sim
