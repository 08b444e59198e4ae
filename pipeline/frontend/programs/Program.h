// A program on its way to tile kernels. The functions at the end are its phases, in order.
#pragma once

#include "pipeline/frontend/programs/Expr.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::program {

/// Memory that steps read or write.
struct Buffer {
  enum Origin : uint8_t { Argument, Result, Constant, Temporary };

  bool isCallers() const { return origin == Argument || origin == Result; }

  Origin origin;
  Type element;
  Exprs sizes;
  unsigned number = 0;   ///< Of the caller's: its place among the program's parameters.
  MemRefType type;       ///< Of a memref argument. Any other buffer is dense.
  ElementsAttr contents; ///< Of a constant.
  /// Its dimensions as memory has them, outermost first. Empty for the usual order.
  SmallVector<int64_t> order;
  bool hasFixedOrder = false;
};

/// A value of the source, or what a memref holds between two writes.
struct Tensor {
  Location loc;
  Type element;
  Exprs sizes;
  /// The element at `axes`. Null if the tensor is only in memory.
  Exprs axes;
  Expr formula = nullptr;
  /// Where it must be, or has come to be, stored. If it is only a part of that buffer, `place` has
  /// its element's indices there.
  Buffer *home = nullptr;
  std::optional<Exprs> place;
  unsigned position = 0;   ///< In the program's order.
  bool holdsParts = false; ///< Whether it has the partial results of a long reduction.
};

/// Code on memrefs that is compiled as it is written, and runs at each point of `axes`.
struct Nest {
  /// A memref that it takes from outside, as a part of a tensor's memory.
  struct Window {
    Tensor *tensor;
    Expr offset;
    Exprs sizes, strides;
  };

  Location loc;
  unsigned position;
  Exprs axes;
  SmallVector<Operation *> ops;
  llvm::MapVector<Value, Window> memrefs;
  llvm::MapVector<Value, Expr> scalars;
  SmallVector<Buffer *> written;
};

/// One launch. It is a nest, or else it does `output[indices] = value` at each point of `axes`.
struct Step {
  Location loc;
  Tensor *output = nullptr;
  Exprs axes, indices;
  Expr value = nullptr;
  Nest *nest = nullptr;
  Expr condition = nullptr; ///< If it runs only for some sizes.

  unsigned position() const { return nest ? nest->position : output->position; }
  Exprs roots() const; ///< All that it evaluates.
  void changeRoots(function_ref<Expr(Expr)> change);
  Exprs reads() const;
  /// Its reductions and folds, inner ones first.
  Exprs loops() const;
  /// The free axes, and then the bound ones.
  Exprs allAxes() const;
  void substitute(Formulas &formulas, Substitution map);
};

struct Check {
  Expr condition;
  std::string message;
  Location loc;
};

struct Program {
  explicit Program(func::FuncOp source) : source(source), formulas(source.getContext()) {}

  Buffer *addBuffer(Buffer::Origin origin, Type element, ArrayRef<Expr> sizes);
  /// `formulaAt` gets the axes.
  Tensor *define(ArrayRef<Expr> sizes, function_ref<Expr(ArrayRef<Expr>)> formulaAt);
  /// What the buffer holds from now on.
  Tensor *contentsOf(Buffer *buffer);
  /// The formula of `tensor`, at these indices. Its loops get new axes, unless `map` has theirs.
  Expr formulaAt(const Tensor &tensor, ArrayRef<Expr> indices, Substitution map = Substitution());
  /// A step that computes `tensor` by its formula. Gives it a home if it has none.
  Step stepFor(Tensor &tensor);

  /// How many elements lie between the buffer's first and the one at `indices`.
  Expr addressOf(const Buffer &buffer, ArrayRef<Expr> indices);
  /// The distance between neighbours along `axis`, or null unless `address` is linear in it.
  Expr strideOf(Expr address, Expr axis);
  /// The axis along which an access goes from each element to the next in memory, or null.
  Expr contiguousAxisOf(const Buffer &buffer, ArrayRef<Expr> indices);
  /// Whether a read lies within its tensor.
  Expr isInside(Expr read);

  func::FuncOp source;
  Formulas formulas;
  std::deque<Buffer> buffers;
  std::deque<Tensor> tensors;
  std::deque<Nest> nests;
  std::vector<Check> checks;
  std::vector<Step> steps;
};

/// The buffer's dimensions in memory's order, and `values` in that order.
SmallVector<int64_t> orderOf(const Buffer &buffer);
Exprs inMemoryOrder(const Buffer &buffer, ArrayRef<Expr> values);

/// Whether a function is a program as its author wrote it.
bool isUntiledProgram(func::FuncOp function);

/// Finds each tensor's formula, and what the launcher must check. Null after an error.
std::unique_ptr<Program> importProgram(func::FuncOp source, SymbolTable &symbols);
/// Chooses the tensors that are stored, and makes a step of each and all that is fused into it.
void fuse(Program &program);
/// Joins a product, a softmax and a product. A block can hold rows of `mostRowBytes` in all.
void fuseChains(Program &program, int64_t mostRowBytes);
/// Copies what a step would overwrite while another still needs it.
void keepOverwritten(Program &program);
/// Splits the axes that a step divides, which undoes reshapes.
void splitAxes(Program &program);
/// Orders the dimensions of temporaries and constants as the products want them.
void chooseLayouts(Program &program);
/// Merges axes that follow one another in memory, and those that a product needs as one.
void mergeAxes(Program &program);
/// Gives a reduction that too few blocks would share a step of partial results.
void splitLongReductions(Program &program, int64_t processors);
/// Likewise a deep product with few tiles, unless a cluster's blocks can share it as quickly.
void splitDeepProducts(Program &program, int64_t processors, bool hasClusters);

} // namespace mlir::tile::program
