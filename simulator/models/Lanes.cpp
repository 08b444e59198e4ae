// AMD's moves between lanes, from the RDNA and CDNA ISA guides.

#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile::sim {

constexpr unsigned rowSize = 16;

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

/// The lanes of a row each fetch four halves, and together a 4x16 matrix. Each gets a column of it.
static void readTransposed(ROCDL::ds_read_tr16_b64 op, Call &call) {
  constexpr unsigned bytes = 8;
  uint64_t address = call[op.getPtr()];
  count(call, /*isShared=*/true, address, bytes, bytes);
  std::memcpy(call.result(), call.thread.touch(true, address, bytes, bytes, false), bytes);
  call.thread.together(rowSize, [](ArrayRef<Call *> lanes) {
    std::array<uint16_t, 4 * rowSize> matrix{};
    for (auto [lane, own] : llvm::enumerate(lanes))
      std::memcpy(&matrix[4 * lane], own->result(), bytes);
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned row = 0; row < 4; ++row)
        write(own->result(), matrix[row * rowSize + lane], row);
  });
}

Model findLaneModel(Operation *op) { return chooseModel(op, moveInRows, swizzle, readTransposed); }

} // namespace mlir::tile::sim
