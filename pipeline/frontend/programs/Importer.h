// Runs a program's ops on formulas in place of numbers. Calls are followed, and loops of tensors
// are unrolled.
#pragma once

#include "pipeline/frontend/programs/Program.h"

#include <variant>

namespace mlir::tile::program {

/// What the importer throws at an op that it cannot take.
struct Refusal {
  Location loc;
  std::string message;
};

/// An argument's, an allocation's or a global's memory. A write of all of it only replaces
/// `current`, so ops on memrefs fuse as those on tensors do.
struct Memory {
  Buffer *buffer;
  Tensor *current;        ///< Null until something is written.
  unsigned lastWrite = 0; ///< The position of the last step that writes the buffer.
};

/// A memref. Its element at `axes` is the memory's at `place`.
struct View {
  Memory *memory;
  Exprs sizes, axes, place;
};

using Binding = std::variant<Expr, Tensor *, View>;

/// The sizes that must be equal. Each argument's size stands for the one that it equals.
struct EqualSizes {
  Substitution replacements;
  std::vector<Check> checks;
};

class Importer {
public:
  Importer(Program &program, SymbolTable &symbols, EqualSizes &equalSizes)
      : program(program), f(program.formulas), symbols(symbols), equalSizes(equalSizes) {}

  void importFunction();

private:
  /// A loop's variable.
  struct Counter {
    Value variable;
    Expr first, end, step;
  };
  /// A load or a store in the nest that is being raised.
  struct Access {
    Memory *memory;
    Exprs place, loops;
    Expr value; ///< What it loads or stores.
    bool isWrite;
  };

  // Import.cpp: the function, control flow and scalars.
  Binding importArgument(BlockArgument argument);
  void importResult(Value result, unsigned number);
  /// Gives what the block's terminator takes.
  SmallVector<Binding> run(Block &block, ArrayRef<Binding> arguments);
  void run(Operation *op);
  bool importControlFlow(Operation *op);
  void importBranch(Operation *op, Expr condition);
  void importAssertion(Expr condition, StringRef message);
  bool importScalarOp(Operation *op);
  /// The scalars that a region gives. Where an assertion in it fails, a float is NaN.
  Exprs evaluate(Region &region, ArrayRef<Expr> arguments);
  Exprs evaluate(AffineMap map, ArrayRef<Expr> operands);
  /// The least or the greatest of a map's results.
  template <typename ExtremeOp>
  Expr extremeOf(AffineMap map, ValueRange operands) {
    Exprs values = evaluate(map, scalarsOf(operands));
    return llvm::accumulate(llvm::drop_begin(values), values[0],
                            [&](Expr x, Expr y) { return f.apply<ExtremeOp>({x, y}); });
  }

  void bind(ValueRange values, ArrayRef<Binding> bound);
  SmallVector<Binding> bindingsOf(ValueRange values);
  Expr scalarOf(OpFoldResult value);
  Exprs scalarsOf(ArrayRef<OpFoldResult> values);
  Exprs scalarsOf(ValueRange values);
  View &viewOf(Value memref);
  Exprs sizesOf(Value shaped);
  /// Of a tensor, a memref or a scalar.
  Expr elementOf(Value value, ArrayRef<Expr> indices);
  Expr elementOf(Tensor *tensor, ArrayRef<Expr> indices);

  // Sizes.cpp: what the launcher checks.
  Expr sizeOf(unsigned argument, unsigned dim);
  /// With a constant for the trip of each unrolled loop.
  Expr inThisTrip(Expr expr);
  /// Sizes that the source computes, which the launcher must be able to.
  Exprs checkedSizes(ArrayRef<OpFoldResult> sizes);
  void require(Expr condition, const Twine &message);
  void requireEqual(Expr x, Expr y, const Twine &message);
  /// False if the launcher cannot check it.
  bool requireInside(ArrayRef<Expr> indices, ArrayRef<Expr> sizes, const Twine &message);
  /// "'linalg.matmul' at line 9", for the launcher's messages.
  std::string subject() const;
  [[noreturn]] void refuse(const Twine &why) const;

  // ImportTensors.cpp
  bool importTensorOp(Operation *op);
  Tensor *importConstant(ElementsAttr contents);
  Tensor *importSlice(Operation *op);
  Tensor *importInsertion(Operation *op);
  Tensor *importPadding(Operation *op);
  Tensor *importGather(Operation *op);
  Tensor *concatenate(ArrayRef<Tensor *> parts, unsigned dim);
  Tensor *reshape(Value source, ArrayRef<Expr> sizes);
  Tensor *copyOf(Value source);
  /// The indices in `from` of the element that `indices` name in `to`.
  Exprs reshapeIndices(ArrayRef<Expr> indices, ArrayRef<Expr> to, ArrayRef<Expr> from);
  /// The indices in a slice's source of the slice's element.
  Exprs sliceIndices(Operation *slice, const llvm::SmallBitVector &dropped, ArrayRef<Expr> indices);
  Exprs sliceSizes(Operation *slice, const llvm::SmallBitVector &dropped);

  // ImportLinalg.cpp
  bool importLinalgOp(Operation *op);
  void importStructured(Operation *op);
  Exprs loopSizesOf(Operation *op);
  Tensor *importSoftmax(Value input, unsigned dim);
  Tensor *importPack(Operation *op);
  Tensor *importUnpack(Operation *op);
  /// Binds the result of an op on tensors, or writes the operand of one on memrefs.
  void deliver(Value destination, Operation *op, unsigned number, Tensor *result);
  /// A tensor whose axes are `axes`, which the formula has.
  Tensor *tensorOver(ArrayRef<Expr> axes, Expr formula);

  // ImportMemory.cpp
  bool importMemoryOp(Operation *op);
  View addMemory(Buffer *buffer, Tensor *contents);
  View viewThrough(Value source, ArrayRef<Expr> sizes, function_ref<Exprs(ArrayRef<Expr>)> map);
  Exprs placeOf(const View &view, ArrayRef<Expr> indices);
  /// Writes `values`, whose element at its axes goes to `place`.
  void write(Memory &memory, Tensor *values, ArrayRef<Expr> place);
  void write(const View &view, Tensor *values);
  /// Has the buffer really hold what has been written to it.
  void flush(Memory &memory);

  // ImportLoops.cpp
  void importLoop(Operation *loop);
  SmallVector<Counter> countersOf(Operation *loop);
  /// Gives each counter a new axis.
  Exprs bindCounters(ArrayRef<Counter> counters);
  bool unroll(Operation *loop);
  /// A node that no other op's read shares, so that a store can tell which loads it uses.
  Expr readHeld(const Memory &memory, ArrayRef<Expr> place);
  Expr load(Value memref, ArrayRef<Expr> indices);
  void store(Expr value, Value memref, ArrayRef<Expr> indices);
  /// Gives the reason if it cannot.
  std::optional<Refusal> raise(Operation *loop, ArrayRef<Memory *> touched);
  void raiseLoop(Operation *loop);
  void checkIndependence() const;
  bool isParallel(Operation *op);
  void keepAsWritten(Operation *loop, const Refusal &reason);

  Program &program;
  Formulas &f;
  SymbolTable &symbols;
  EqualSizes &equalSizes;
  DenseMap<Value, Binding> bindings;
  DenseMap<Attribute, Tensor *> constants;
  std::deque<Memory> memories;
  Operation *current = nullptr;
  size_t opsRun = 0;
  SmallVector<Operation *> callees;

  Expr guard = f.truth(true); ///< The conditions of the branches around the current op.
  /// In a region that gives one element: the assertions that it has made.
  std::optional<Expr> asserted;
  Exprs loopAxes; ///< Those of the linalg op whose body is running.
  Exprs nestAxes; ///< Those of the loops around the current op, in the nest that is being raised.
  Substitution trips;         ///< The value of each `Kind::Trip` so far.
  unsigned unrolledLoops = 0; ///< Those around the current op.
  bool isRaising = false, carriesValues = false;
  std::vector<Access> accesses;
};

/// Each result of a loop over `parts.axes`, as a reduction if the order of its terms is free.
Exprs foldOrReduce(Formulas &f, FoldParts parts);

} // namespace mlir::tile::program
