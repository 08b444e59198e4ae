// gpu.subgroup_mma_* leaves it open which lane holds which element. They get the fragments of the
// chip's own instructions if those serve all of a kernel's products. Otherwise each lane holds
// whole rows of A and columns of B, and multiplies them by itself.

#include "pipeline/frontend/threads/Collectives.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Registers.h"

#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
namespace {

using gpu::MMAMatrixType;

Type signless(Type type) {
  return type.isInteger() ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
                          : type;
}

class MatrixExpander {
public:
  MatrixExpander(func::FuncOp kernel, const ThreadPlace &place, const Target &target)
      : kernel(kernel), place(place), target(target), b(kernel) {
    // Eight lanes take rows, and the others take columns.
    for (int64_t bit = 1; bit < target.chip.warpSize; bit *= 2) {
      Fragment::Step row{bit < 8 ? bit : 0, 0}, column{0, bit / 8};
      general.a.lanes.push_back(row), general.b.lanes.push_back(column);
      general.c.lanes.push_back({row[0], column[1]});
    }
  }

  LogicalResult run() {
    SmallVector<Operation *> ops;
    SmallVector<gpu::SubgroupMmaComputeOp> products;
    kernel.walk([&](Operation *op) {
      for (Value value : op->getResults())
        note(value);
      for (Region &region : op->getRegions())
        for (Value value : region.getArguments())
          note(value);
      if (op->getName().getStringRef().starts_with("gpu.subgroup_mma"))
        ops.push_back(op);
      if (auto product = dyn_cast<gpu::SubgroupMmaComputeOp>(op))
        products.push_back(product);
    });
    for (auto [value, type] : types)
      if (!llvm::all_of(type.getShape(), [](int64_t size) {
            return size > 0 && size <= 256 && llvm::isPowerOf2_64(size);
          }))
        return emitError(value.getLoc(),
                         "the sizes of a gpu.mma_matrix must be powers of two, up to 256");
    if (!ops.empty() && failed(requireWholeWarps(ops[0])))
      return failure();
    chooseInstructions(products);
    for (auto [value, type] : types)
      value.setType(VectorType::get(int64_t(layoutOf(value).registers().size()),
                                    signless(type.getElementType())));
    for (Operation *op : ops) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      if (Value result = build(op)) {
        if (MMAMatrixType type = types.lookup(op->getResult(0)))
          standsFor[result] = type;
        op->getResult(0).replaceAllUsesWith(result);
      }
    }
    for (Operation *op : ops)
      op->erase();
    return success();
  }

private:
  LogicalResult requireWholeWarps(Operation *user) {
    std::string rule = llvm::formatv("gpu.subgroup_mma needs whole subgroups, so on {0} a block's "
                                     "threads must be a multiple of {1}",
                                     target.chip.name, target.chip.warpSize);
    if (threadsOf(kernel))
      return place.warpsAreWhole ? success() : user->emitError(rule);
    b.setInsertionPointAfterValue(place.threads);
    RequireOp::create(b, b.eq(b.remUnsigned(place.threads, target.chip.warpSize), 0), rule);
    return success();
  }

  void note(Value value) {
    if (auto type = dyn_cast<MMAMatrixType>(value.getType()))
      types[value] = type;
  }

  MMAMatrixType typeOf(Value value) const {
    return types.contains(value) ? types.lookup(value) : standsFor.lookup(value);
  }

  /// The fragments of a result are the same for all of a chip's instructions.
  void chooseInstructions(ArrayRef<gpu::SubgroupMmaComputeOp> products) {
    auto serves = [&](const MatrixInstruction &one, Type element) {
      return one.issuer == Issuer::Warp && !one.isInterleaved &&
             llvm::to_string(signless(element)) == one.operandType &&
             !element.isUnsignedInteger() && llvm::all_of(products, [&](Operation *op) {
               MMAMatrixType left = typeOf(op->getOperand(0)), right = typeOf(op->getOperand(1));
               return left.getElementType() != element ||
                      (right.getElementType() == element &&
                       !typeOf(op->getOperand(2)).getElementType().isF64() &&
                       left.getShape()[0] % one.m == 0 && left.getShape()[1] % one.k == 0 &&
                       right.getShape()[1] % one.n == 0);
             });
    };
    for (Operation *op : products) {
      Type element = typeOf(op->getOperand(0)).getElementType();
      auto found = llvm::find_if(target.chip.matrixInstructions, [&](const MatrixInstruction &one) {
        return serves(one, element);
      });
      if (found == target.chip.matrixInstructions.end())
        return instructions.clear();
      instructions[element] = &*found;
    }
  }

  const MatrixInstruction &instructionFor(MMAMatrixType type) const {
    const MatrixInstruction *found = type.getOperand() == "COp" && !instructions.empty()
                                         ? instructions.front().second
                                         : instructions.lookup(type.getElementType());
    return found ? *found : general;
  }

  Layout layoutOf(Value matrix) const {
    MMAMatrixType type = typeOf(matrix);
    const MatrixInstruction &one = instructionFor(type);
    const Fragment &fragment = type.getOperand() == "AOp"   ? one.a
                               : type.getOperand() == "BOp" ? one.b
                                                            : one.c;
    TileShape shape = type.getShape();
    SmallVector<Bits> lanes;
    for (auto [row, column] : fragment.lanes)
      lanes.push_back(shape.along(0, row % shape.size(0)) | shape.along(1, column % shape.size(1)));
    return {shape, LinearMap(lanes), unsigned(lanes.size())};
  }

  /// The elements between the matrix's first and each of this lane's.
  template <typename Op>
  Value offsetsOf(Op op, const Layout &layout) {
    int64_t pitch = op.getLeadDimension().getSExtValue();
    std::array<int64_t, 2> strides{op.getTransposeAttr() ? 1 : pitch,
                                   op.getTransposeAttr() ? pitch : 1};
    Value first = b.index(0);
    SmallVector<int64_t> rest(layout.registers().size());
    for (auto [dim, stride] : llvm::enumerate(strides)) {
      first =
          b.add(first,
                b.mul(b.apply(layout.threads().then(layout.shape().coordinateMap(dim)), place.lane),
                      stride));
      for (auto [offset, index] : llvm::zip(rest, layout.registers()))
        offset += layout.shape().coordinate(index, dim) * stride;
    }
    Value steps = arith::ConstantOp::create(b, b.getIndexVectorAttr(rest));
    return b.add(b.broadcast(first, int64_t(rest.size())), steps);
  }

  Registers registersOf(Value matrix, Type element) {
    Registers registers(layoutOf(matrix));
    Value wide = typeOf(matrix).getElementType().isUnsignedInteger()
                     ? b.convertUnsigned(matrix, element)
                     : b.convert(matrix, element);
    registers.setAll(vector::ToElementsOp::create(b, wide).getResults());
    return registers;
  }

  Value multiply(Value lhs, Value rhs, Value acc) {
    const MatrixInstruction &one = instructionFor(typeOf(lhs));
    Type element = getElementTypeOrSelf(acc), sum = element.isF16() ? b.getF32Type() : element;
    Type operand = one.issuer == Issuer::Thread ? sum : getElementTypeOrSelf(lhs);
    Registers left = registersOf(lhs, operand), right = registersOf(rhs, operand),
              sums = registersOf(acc, sum);
    accumulateProduct(b, target, one, left, right, sums);
    return b.convert(vector::FromElementsOp::create(
                         b, ArithBuilder::withElement(acc.getType(), sum), sums.all()),
                     element);
  }

  Value compute(gpu::MMAElementwiseOp kind, ValueRange operands, Type result) {
    using enum gpu::MMAElementwiseOp;
    Value x = operands.front(), y = operands.back();
    switch (kind) {
    case ADDF:
    case ADDI:
      return b.add(x, y);
    case SUBF:
    case SUBI:
      return b.sub(x, y);
    case MULF:
    case MULI:
      return b.mul(x, y);
    case DIVF:
    case DIVS:
      return b.div(x, y);
    case DIVU:
      return b.divUnsigned(x, y);
    case MAXF:
      return arith::MaximumFOp::create(b, x, y);
    case MINF:
      return arith::MinimumFOp::create(b, x, y);
    case NEGATEF:
      return arith::NegFOp::create(b, x);
    case NEGATES:
      return b.sub(0, x);
    default:
      return b.convert(x, getElementTypeOrSelf(result));
    }
  }

  /// The ops' own accessors expect the old types, so operands are taken by their numbers.
  Value build(Operation *op) {
    Type result = op->getNumResults() ? op->getResult(0).getType() : Type();
    OperandRange operands = op->getOperands();
    if (auto load = dyn_cast<gpu::SubgroupMmaLoadMatrixOp>(op)) {
      Value offsets = offsetsOf(load, layoutOf(op->getResult(0)));
      return vector::GatherOp::create(b, result, operands[0], load.getIndices(), offsets,
                                      b.broadcast(b.boolean(true), shapeOf(offsets).getSizes()),
                                      b.constant(result, 0), IntegerAttr());
    }
    if (auto store = dyn_cast<gpu::SubgroupMmaStoreMatrixOp>(op)) {
      Layout layout = layoutOf(operands[0]);
      Value offsets = offsetsOf(store, layout),
            isOwner = b.eq(b.bitAnd(place.lane, layout.threads().ignored()), 0);
      vector::ScatterOp::create(b, Type(), operands[1], store.getIndices(), offsets,
                                b.broadcast(isOwner, shapeOf(offsets).getSizes()), operands[0]);
      return {};
    }
    if (auto each = dyn_cast<gpu::SubgroupMmaElementwiseOp>(op))
      return compute(each.getOpType(), operands, result);
    if (isa<gpu::SubgroupMmaComputeOp>(op))
      return multiply(operands[0], operands[1], operands[2]);
    if (isa<gpu::SubgroupMmaExtractThreadLocalOp>(op))
      return vector::ExtractOp::create(b, operands[0], OpFoldResult(operands.back()));
    if (isa<gpu::SubgroupMmaInsertThreadLocalOp>(op))
      return vector::InsertOp::create(b, operands[0], operands[1], OpFoldResult(operands.back()));
    return vector::BroadcastOp::create(b, result, operands[0]);
  }

  func::FuncOp kernel;
  const ThreadPlace &place;
  const Target &target;
  ArithBuilder b;
  MatrixInstruction general = multiplyAdd();
  llvm::MapVector<Value, MMAMatrixType> types;
  DenseMap<Value, MMAMatrixType> standsFor;
  llvm::MapVector<Type, const MatrixInstruction *> instructions; ///< By the operands' element type.
};

} // namespace

LogicalResult expandMatrices(func::FuncOp kernel, const ThreadPlace &place, const Target &target) {
  return MatrixExpander(kernel, place, target).run();
}

} // namespace mlir::tile
