// How Triton's ops and types are parsed, and the checks on them that TableGen cannot state.
#include "pipeline/frontend/triton/Triton.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::tt {

/// Versions before 3.7 write a tensor type, and later ones only what stands in its brackets. Its
/// integers may have signs, which no op needs.
static ParseResult parseBox(AsmParser &parser, RankedTensorType &box) {
  SmallVector<int64_t> sizes;
  Type element;
  if (parser.parseDimensionList(sizes, /*allowDynamic=*/false) || parser.parseType(element))
    return failure();
  if (auto tensor = dyn_cast<RankedTensorType>(element); tensor && sizes.empty())
    sizes.assign(tensor.getShape().begin(), tensor.getShape().end()),
        element = tensor.getElementType();
  if (!element.isIntOrFloat() || sizes.empty() ||
      llvm::any_of(sizes, [](int64_t n) { return n < 1; }))
    return parser.emitError(parser.getCurrentLocation(), "expected a box of numbers");
  if (element.isInteger())
    element = IntegerType::get(parser.getContext(), element.getIntOrFloatBitWidth());
  box = RankedTensorType::get(sizes, element);
  return success();
}

static void printBox(AsmPrinter &printer, RankedTensorType box) { printer << box; }

/// The `!tt.ptr` before its brackets is left out.
static ParseResult parseBlock(OpAsmParser &parser, Type &type) {
  PointerType block;
  ParseResult parsed = parser.parseCustomTypeWithFallback(block);
  return type = block, parsed;
}

static void printBlock(OpAsmPrinter &printer, Operation *, Type type) { printer << type; }

static ParseResult parseMemories(OpAsmParser &parser, NamedAttrList &) {
  StringRef memory;
  do {
    if (parser.parseKeyword(&memory))
      return failure();
  } while (succeeded(parser.parseOptionalVerticalBar()));
  return success();
}

static void printMemories(OpAsmPrinter &printer, Operation *, DictionaryAttr) { printer << "all"; }

} // namespace mlir::tile::tt

#include "pipeline/frontend/triton/TritonDialect.cpp.inc"
#include "pipeline/frontend/triton/TritonEnums.cpp.inc"
#include "pipeline/frontend/triton/TritonGpuDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pipeline/frontend/triton/TritonAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "pipeline/frontend/triton/TritonTypes.cpp.inc"
#define GET_OP_CLASSES
#include "pipeline/frontend/triton/TritonOps.cpp.inc"
#define GET_OP_CLASSES
#include "pipeline/frontend/triton/TritonGpuOps.cpp.inc"

namespace mlir::tile::tt {

void TritonDialect::initialize() {
  addAttributes<CachePolicyAttr>();
  addTypes<PointerType, DescriptorType>();
  addOperations<
#define GET_OP_LIST
#include "pipeline/frontend/triton/TritonOps.cpp.inc"
      >();
}

void TritonGpuDialect::initialize() { addOperations<BarrierOp>(); }

bool pointsToMemory(Type type) {
  return isa<PointerType, DescriptorType>(getElementTypeOrSelf(type));
}

bool isBlock(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  auto box = pointer ? dyn_cast<RankedTensorType>(pointer.getPointee()) : nullptr;
  return box && box.hasStaticShape() && box.getElementType().isIntOrFloat();
}

static Type withElement(Type type, Type element) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(element) : element;
}

Type valueTypeOf(Type type) {
  if (auto descriptor = dyn_cast<DescriptorType>(type))
    return descriptor.getBox();
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(type));
  if (!pointer || (pointer != type && !pointer.getPointee().isIntOrFloat()))
    return type;
  return withElement(type, pointer.getPointee());
}

Type maskTypeOf(Type type) {
  return withElement(valueTypeOf(type), IntegerType::get(type.getContext(), 1));
}

Type pointerTypeOf(Type type) {
  return PointerType::get(type.getContext(), getElementTypeOrSelf(valueTypeOf(type)), /*space=*/1);
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  auto typeOf = [](Builder &b, ArrayRef<Type> inputs, ArrayRef<Type> results, auto, std::string &) {
    return b.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, getFunctionTypeAttrName(state.name), typeOf,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

LogicalResult TransposeOp::verify() {
  auto order = llvm::to_vector_of<int64_t>(getOrder());
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (order.size() != shape.size() ||
      llvm::any_of(order, [&](uint64_t dim) { return dim >= shape.size(); }) ||
      !isPermutationVector(order) ||
      ArrayRef(applyPermutation(shape, order)) != getType().getShape())
    return emitOpError("needs an order that takes its operand's sizes to its result's");
  return success();
}

LogicalResult SplitOp::verify() {
  auto half = dyn_cast<RankedTensorType>(getFirst().getType());
  auto shape = llvm::to_vector(half ? half.getShape() : ArrayRef<int64_t>());
  shape.push_back(2);
  return ArrayRef(shape) == getSource().getType().getShape()
             ? success()
             : emitOpError("needs a last dimension of size 2, which its results lack");
}

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getSource()), to = getElementTypeOrSelf(getType());
  auto widthOf = [](Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0; };
  return widthOf(from) == widthOf(to) ? success() : emitOpError("cannot change a type's width");
}

/// A reduction's results lack the axis, and are scalars if they have no other.
static LogicalResult verifyCombining(Operation *op, uint32_t axis) {
  if (!op->getNumOperands() || op->getNumOperands() != op->getNumResults())
    return op->emitOpError("needs a result for each operand, and at least one");
  SmallVector<Type> elements;
  for (auto [source, result] : llvm::zip(op->getOperandTypes(), op->getResultTypes())) {
    auto whole = cast<ShapedType>(source);
    if (!whole.hasStaticShape() || axis >= whole.getRank())
      return op->emitOpError("has no axis ") << axis;
    auto shape = llvm::to_vector(whole.getShape());
    if (isa<ReduceOp>(op))
      shape.erase(shape.begin() + axis);
    elements.push_back(whole.getElementType());
    if (result != (shape.empty() ? elements.back() : whole.clone(shape)))
      return op->emitOpError("cannot give ") << result << " for " << source;
  }
  Block &body = op->getRegion(0).front();
  if (!isa<ReduceReturnOp, ScanReturnOp>(body.back()) ||
      body.back().getOperandTypes() != TypeRange(elements) ||
      !llvm::equal(body.getArgumentTypes(), llvm::concat<Type>(elements, elements)))
    return op->emitOpError("needs a region that takes two sets of its elements, and gives one");
  return success();
}

LogicalResult ReduceOp::verifyRegions() { return verifyCombining(*this, getAxis()); }
LogicalResult ScanOp::verifyRegions() { return verifyCombining(*this, getAxis()); }

} // namespace mlir::tile::tt
