// The stretches of passes that every family's pipeline has. A family lists them with its own passes
// between, in one function that reads from top to bottom.
#pragma once

#include "pipeline/ir/Target.h"

namespace mlir::tile {

class PassList {
public:
  /// From a source to the core ops, with a schedule.
  PassList &frontEnd(const Chip &chip);
  /// From layouts to barriers.
  PassList &layoutsAndAllocation();
  /// From tiles to the dialect that `lowering` leaves. The passes `perThread` follow `distribute`.
  PassList &backEnd(StringRef lowering, ArrayRef<StringRef> perThread = {});

  /// Starts a phase, which only `--verbose` shows.
  PassList &phase(StringRef name) { return current = name, *this; }
  PassList &tileKernels(ArrayRef<StringRef> passes) { return add(PassStep::TileKernels, passes); }
  PassList &threadKernels(ArrayRef<StringRef> passes) {
    return add(PassStep::ThreadKernels, passes);
  }
  PassList &allKernels(ArrayRef<StringRef> passes) { return add(PassStep::Kernels, passes); }
  PassList &module(ArrayRef<StringRef> passes) { return add(PassStep::Module, passes); }

  SmallVector<PassStep> steps;

private:
  PassList &add(PassStep::Scope scope, ArrayRef<StringRef> passes);

  StringRef current;
};

/// For a family with no passes of its own on tiles. It has `copy-async` if the chip can use it.
SmallVector<PassStep> plainPipeline(const Chip &chip, StringRef lowering,
                                    ArrayRef<StringRef> perThread = {});

} // namespace mlir::tile
