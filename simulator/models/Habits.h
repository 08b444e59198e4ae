// Where chips differ in what one instruction does. These facts stand apart from the targets' own
// tables, so that a mistake there cannot cancel itself out.
#pragma once

#include "pipeline/ir/Target.h"
#include "simulator/models/Matrix.h"

namespace mlir::tile::sim {

struct Habits {
  StringRef chips; ///< The start of their names.
  /// For operands of 16 bits. wgmma has its own.
  Adder narrowAdder;
  /// For mma.sync on f8, if that keeps fewer bits.
  Adder f8Adder;
  /// Whether LLVM's atomic add of f32 in global memory becomes an instruction that flushes.
  bool atomicAddFlushes = false;
  /// Whether its instructions for f8 take the FNUZ formats.
  bool hasFnuz = false;
};

inline const Habits &habitsOf(const Chip &chip) {
  // The first row that matches counts.
  static const Habits table[] = {
      {.chips = "sm_89", .narrowAdder = {8, 24}, .f8Adder = {16, 13, 13}, .atomicAddFlushes = true},
      {.chips = "sm_8", .narrowAdder = {8, 24}, .atomicAddFlushes = true},
      {.chips = "sm_", .narrowAdder = {16, 25}, .atomicAddFlushes = true},
      {.chips = "gfx90a", .narrowAdder = {.flushes = true}},
      {.chips = "gfx942", .hasFnuz = true},
      {.chips = ""}};
  return *llvm::find_if(table, [&](const Habits &row) { return chip.name.starts_with(row.chips); });
}

} // namespace mlir::tile::sim
