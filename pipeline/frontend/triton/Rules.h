// The rules that turn Triton's ops into a tile kernel's, by subject.
//
// A tensor becomes a vector. What points to memory becomes indices, which count elements from its
// root (Roots.h):
//
//   a pointer              an offset
//   a tensor of pointers   an offset that all share, and a tile of each one's own
//   a block pointer        an offset, then the array's sizes, its strides and the box's start
//   a descriptor           an offset, the sizes, the strides, and whether it pads with NaNs
//
// The shared offset takes every step that all elements make alike, so a loop that moves a tensor of
// pointers on carries only a scalar that changes.
#pragma once

#include "pipeline/frontend/triton/Triton.h"
#include "pipeline/ir/Builder.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile::tt {

using Values = SmallVector<Value>;

/// What the rules must know of the kernel.
struct Surroundings {
  /// For each op that takes or gives pointers: the memref argument from which they count.
  DenseMap<Operation *, Value> roots;
  /// Along x, y and z, as i32.
  std::array<Value, 3> programIds, programCounts;
};

/// What a rule is given: a builder before its op, and the op's operands as they have become.
class Importer : public ArithBuilder {
public:
  Importer(Operation *op, ArrayRef<ValueRange> operands, const OpBuilder &builder,
           const TypeConverter &types, const Surroundings &kernel)
      : ArithBuilder(op->getLoc(), builder), kernel(kernel), op(op), operands(operands),
        types(types) {}

  /// All that one of the op's operands has become.
  ValueRange partsOf(Value operand) const {
    return operands[llvm::find(op->getOperands(), operand) - op->getOperands().begin()];
  }
  /// Of one that is a number or a tensor of them. Null gives null.
  Value operator[](Value operand) const { return operand ? partsOf(operand).front() : Value(); }
  Values operator[](OperandRange some) const {
    return llvm::map_to_vector(some, [&](Value operand) { return (*this)[operand]; });
  }
  Type converted(Type type) const { return types.convertType(type); }
  SmallVector<Type> partTypesOf(Type type) const {
    SmallVector<Type> parts;
    return (void)types.convertType(type, parts), parts;
  }
  Value root() const { return kernel.roots.at(op); }
  /// Reports an error at the op. The rule is then to give no values.
  InFlightDiagnostic refuse() { return hasRefused = true, op->emitError(); }

  const Surroundings &kernel;
  bool hasRefused = false;

private:
  Operation *op;
  ArrayRef<ValueRange> operands;
  const TypeConverter &types;
};

class Rules {
public:
  Rules(MLIRContext *context, const TypeConverter &types, const Surroundings &kernel)
      : patterns(context), types(types), kernel(kernel) {}

  /// Each gives what replaces its op: a value for each result, or all the parts of the only one.
  template <typename... Ops>
  void add(Values (*...rules)(Ops, Importer &)) {
    (add(Ops::getOperationName(),
         [rules](Operation *op, Importer &b) { return rules(cast<Ops>(op), b); }),
     ...);
  }
  /// With no name, it is for any op that has no rule of its own.
  void add(StringRef name, std::function<Values(Operation *, Importer &)> rule);

  RewritePatternSet patterns;

private:
  const TypeConverter &types;
  const Surroundings &kernel;
};

void addShapeRules(Rules &rules);
void addArithmeticRules(Rules &rules);
void addLibraryRules(Rules &rules);
void addProductRules(Rules &rules);
void addHistogramRules(Rules &rules);
void addPointerRules(Rules &rules);
void addAccessRules(Rules &rules);
void addBoxRules(Rules &rules);
void addDebuggingRules(Rules &rules);

/// The sizes of a tensor, and none for a scalar.
inline ArrayRef<int64_t> sizesOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getShape() : ArrayRef<int64_t>();
}

/// The elements of an argument that an access touches.
struct Place {
  /// Scalars go in and come out as scalars.
  Value load(ArithBuilder &b, Value other) const;
  void store(ArithBuilder &b, Value value) const;
  Value update(ArithBuilder &b, Update kind, Value value, Value expected = {}) const;

  Value root, offset;
  Value offsets = {}, mask = {}; ///< Either may be null.
};

/// Where a block pointer's box lies. Only the dimensions `checked` are masked.
Place placeOfBlock(Importer &b, Value block, ArrayRef<int32_t> checked);

/// Gives upstream's ops the `fastmath` flags that say what Triton means by them.
void loosenArithmetic(func::FuncOp kernel);

/// Whether a load must see what other programs write while it runs.
bool isVolatile(LoadOp op);

/// Puts a `tile.fence` where an atomic's ordering can matter. Gives
/// whether a program may learn what another has done, and so may wait for it.
bool orderAtomics(func::FuncOp kernel);

/// Replaces each `tt.reduce` and `tt.scan`, whose operands are now vectors.
LogicalResult expandCombiners(func::FuncOp kernel);

} // namespace mlir::tile::tt
