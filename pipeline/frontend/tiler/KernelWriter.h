// Writes one step, with one tiling, as a tile kernel.
#pragma once

#include "pipeline/frontend/programs/Products.h"
#include "pipeline/frontend/tiler/Evaluator.h"
#include "pipeline/frontend/tiler/Signature.h"

namespace mlir::tile::program {

class KernelWriter : public Evaluator {
public:
  /// `kernel` has only a return. With `assumesAlignment`, it takes only launches in which every
  /// buffer that may be aligned is.
  KernelWriter(Program &program, const Step &step, const Tiling &tiling, Signature &signature,
               func::FuncOp kernel, bool assumesAlignment)
      : Evaluator(program.formulas, tiling, kernel.front()), program(program), step(step),
        signature(signature), kernel(kernel), assumesAlignment(assumesAlignment) {}

  LogicalResult write();

private:
  /// How a tile of a buffer is reached: as a box of `memref`, or else by `offsets`.
  struct Access {
    Value memref;
    SmallVector<Value> indices;
    Exprs axes;
    SmallVector<unsigned> dims; ///< The memref's dimension for each axis.
    Value offsets, mask;
    Exprs cut; ///< The axes along which a box may reach past the end of `memref`.
  };

  // KernelWriter.cpp: the arguments, the grid and loops.
  Tile evaluateOwn(Expr expr) override;
  void addBuffers();
  void requireWholeRuns();
  void writeGrid(ArrayRef<Expr> axes);
  bool isRagged(Expr axis) const;
  /// Where the tile lies within all of `axes`. Null if it always does.
  Tile maskOver(ArrayRef<Expr> axes);
  bool isBound(Expr variable) const {
    return starts.contains(variable) || values.contains(variable);
  }
  /// Evaluates the parts of `roots` that a loop over `axes` would not change, other than `kept`.
  void hoist(ArrayRef<Expr> roots, ArrayRef<Expr> axes, ArrayRef<Expr> kept = {});
  /// One loop over the tiles of those axes that are not whole.
  SmallVector<Value> loopOver(ArrayRef<Expr> axes, ValueRange initial,
                              function_ref<SmallVector<Value>(ValueRange)> body);

  // Accesses.cpp
  Tile read(Expr read, Expr padding = nullptr);
  void store();
  /// For a choice between a read and a constant that a mask can make: that read. Otherwise null.
  Expr paddedReadOf(Expr choice);
  Access accessTo(const Buffer &buffer, ArrayRef<Expr> indices, Expr isInside);
  std::optional<Access> asBox(const Buffer &buffer, ArrayRef<Expr> indices);
  std::optional<Access> asCutBox(const Buffer &buffer, ArrayRef<Expr> indices, Expr isInside);
  std::optional<Access> asBoxOfView(const Buffer &buffer, Expr address);
  /// Of `type` if that is not null, and else with all that is known in its type.
  Value viewOf(const Buffer &buffer, Expr offset, ArrayRef<Expr> sizes, ArrayRef<Expr> strides,
               MemRefType type = nullptr);
  Value startOf(Expr index);

  // Reductions.cpp
  Tile reduce(Expr target);
  Exprs nextGroupOver(ArrayRef<Expr> axes);
  void reduceTogether(ArrayRef<Expr> group);
  Value accumulate(Expr reduction, Value soFar, bool isMasked);
  Value multiply(const Product &product, Value soFar, bool isMasked);
  Tile masked(const Tile &tile, ArrayRef<Expr> axes, Value otherwise);
  Tile fold(Expr target);

  // Nests.cpp
  LogicalResult copyNest();

  Program &program;
  const Step &step;
  Signature &signature;
  func::FuncOp kernel;
  bool assumesAlignment;
  DenseMap<const Buffer *, Value> memrefs;
  DenseMap<Expr, Value> starts; ///< Where the current tile starts along each axis.
};

/// Gives the kernel an argument for each of the signature's scalars that it lacks.
void addScalars(func::FuncOp kernel, const Signature &signature);

} // namespace mlir::tile::program
