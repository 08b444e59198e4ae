// The function, its control flow and its scalars.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/programs/Importer.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/MemorySpaces.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile::program {

/// With calls followed and loops unrolled.
constexpr size_t mostOpsRun = 1'000'000, deepestCall = 64, deepestFormula = 100'000;

bool isUntiledProgram(func::FuncOp function) {
  if (!function.isPublic() || function.isExternal() || isThreadKernel(function) ||
      isTiledProgram(function) || function->hasAttr(attr::triton))
    return false;
  auto hasTensors = [](TypeRange types) { return llvm::any_of(types, llvm::IsaPred<TensorType>); };
  if (hasTensors(function.getArgumentTypes()) || hasTensors(function.getResultTypes()))
    return true;
  bool works = false, isForKernels = false;
  function.walk([&](Operation *op) {
    works |= op->getName().getDialectNamespace() == "linalg" || hasTensors(op->getResultTypes()) ||
             isa<LoopLikeOpInterface, func::CallOp>(op) || op->getName().stripDialect() == "copy";
    isForKernels |= isa<scf::ForallOp>(op) || isa_and_present<TileDialect>(op->getDialect()) ||
                    llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
  });
  return works && !isForKernels;
}

std::unique_ptr<Program> importProgram(func::FuncOp source, SymbolTable &symbols) try {
  auto program = std::make_unique<Program>(source);
  // An op may show that two sizes are equal after both have been used. The next run knows it.
  EqualSizes equalSizes;
  for (size_t known = SIZE_MAX; known != equalSizes.checks.size();) {
    known = equalSizes.checks.size();
    program->buffers.clear(), program->tensors.clear(), program->nests.clear();
    program->checks = equalSizes.checks;
    Importer(*program, symbols, equalSizes).importFunction();
  }
  return program;
} catch (const Refusal &refusal) {
  return emitError(refusal.loc, refusal.message), nullptr;
}

static void checkInterfaceType(Type type, Location loc) {
  auto shaped = dyn_cast<ShapedType>(type);
  auto memref = dyn_cast<MemRefType>(type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  bool isPlain = memref ? memref.isStrided() && spaceOf(memref) == Space::Global
                        : !shaped || (tensor && !tensor.getEncoding());
  if (!isPlain || !isStorable(getElementTypeOrSelf(type)))
    throw Refusal{loc, "a program cannot take or give " + llvm::to_string(type) +
                           "; use a scalar of a type that docs/language.md lists, or a dense "
                           "ranked tensor or a strided memref of those"};
}

Binding Importer::importArgument(BlockArgument argument) {
  f.loc = argument.getLoc();
  checkInterfaceType(argument.getType(), f.loc);
  unsigned number = argument.getArgNumber();
  auto type = dyn_cast<ShapedType>(argument.getType());
  if (!type) {
    bool isIndex = argument.getType().isInteger(64);
    Type held = isIndex ? IndexType::get(f.context()) : argument.getType();
    return f.convert(f.symbol(Kind::Scalar, held, number), argument.getType());
  }
  Exprs sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(ShapedType::isStatic(size) ? f.index(size) : sizeOf(number, dim));
  Buffer *buffer = program.addBuffer(Buffer::Argument, type.getElementType(), sizes);
  buffer->number = number;
  buffer->type = dyn_cast<MemRefType>(type);
  Tensor *contents = program.contentsOf(buffer);
  return buffer->type ? Binding(addMemory(buffer, contents)) : contents;
}

void Importer::importResult(Value result, unsigned number) {
  if (isa<BaseMemRefType>(result.getType()))
    refuse("gives a memref; return a tensor, or write to an argument");
  checkInterfaceType(result.getType(), f.loc);
  Tensor *const *given = std::get_if<Tensor *>(&bindings.at(result));
  Tensor *tensor = given && !(*given)->home ? *given : copyOf(result);
  tensor->home = program.addBuffer(Buffer::Result, tensor->element, tensor->sizes);
  tensor->home->number = program.source.getNumArguments() + number;
}

void Importer::importFunction() {
  func::FuncOp function = program.source;
  current = function;
  if (!function.getBody().hasOneBlock())
    refuse("has branches between blocks; use scf.if and scf.for");
  callees.push_back(function);
  run(function.front(), llvm::map_to_vector(function.getArguments(), [&](BlockArgument argument) {
        return importArgument(argument);
      }));
  current = function.front().getTerminator();
  f.loc = current->getLoc();
  for (Memory &memory : memories)
    if (memory.buffer->isCallers())
      flush(memory);
  for (auto [number, result] : llvm::enumerate(current->getOperands()))
    importResult(result, number);
}

SmallVector<Binding> Importer::run(Block &block, ArrayRef<Binding> arguments) {
  if (!block.getParent()->hasOneBlock())
    refuse("has branches between blocks; use scf.if and scf.for");
  bind(block.getArguments().take_front(arguments.size()), arguments);
  for (Operation &op : block.without_terminator())
    run(&op);
  return bindingsOf(block.getTerminator()->getOperands());
}

void Importer::run(Operation *op) {
  llvm::SaveAndRestore outer(current, op);
  llvm::SaveAndRestore place(f.loc, op->getLoc());
  if (++opsRun > mostOpsRun)
    refuse("takes the program past " + Twine(mostOpsRun) +
           " ops, with its calls followed and its loops unrolled; split it");
  for (NamedAttribute hint : op->getDiscardableAttrs())
    if (hint.getName().strref().starts_with("tile."))
      refuse("has the hint " + hint.getName().strref() + ", which is for tile kernels");
  for (Type type : op->getResultTypes())
    if (auto shaped = dyn_cast<ShapedType>(type);
        (shaped && (!shaped.hasRank() || isa<VectorType>(type))) ||
        !(isStorable(getElementTypeOrSelf(type)) || getElementTypeOrSelf(type).isTF32()))
      refuse("gives " + llvm::to_string(type) + ", which a program cannot hold");
  if (!importControlFlow(op) && !importLinalgOp(op) && !importTensorOp(op) && !importMemoryOp(op) &&
      !importScalarOp(op))
    refuse("is not supported in a program; docs/programs.md lists the ops that are");
  for (const Binding &result : bindingsOf(op->getResults()))
    if (const Expr *scalar = std::get_if<Expr>(&result);
        scalar && (*scalar)->depth > deepestFormula)
      refuse("ends a chain of more than " + Twine(deepestFormula) + " ops on scalars; split it");
}

void Importer::importAssertion(Expr condition, StringRef message) {
  if (Expr guarded = f.select(guard, condition, f.truth(true)); !guarded->isUniform()) {
    if (!asserted)
      refuse("depends on a tensor's elements, and the launcher knows only sizes and scalars");
    asserted = f.both(*asserted, guarded);
    return;
  }
  for (Expr part : conjunctsOf(condition))
    if (part->applies<arith::CmpIOp>() && part->operands[0]->type.isIndex() &&
        part == f.equal(part->operands[0], part->operands[1]))
      requireEqual(part->operands[0], part->operands[1], message);
    else
      require(part, message);
}

/// Both sides are computed, and each element is chosen.
void Importer::importBranch(Operation *op, Expr condition) {
  auto runSide = [&](unsigned side, Expr taken) {
    llvm::SaveAndRestore outer(guard, f.both(guard, taken));
    Region &region = op->getRegion(side);
    return region.empty() ? SmallVector<Binding>() : run(region.front(), {});
  };
  if (std::optional<int64_t> known = constantOf(inThisTrip(condition)))
    return bind(op->getResults(), runSide(!*known, f.truth(true)));
  SmallVector<Binding> first = runSide(0, condition), second = runSide(1, f.negation(condition));
  for (auto [result, x, y] : llvm::zip_equal(op->getResults(), first, second)) {
    if (std::holds_alternative<View>(x))
      refuse("chooses between memrefs; choose between tensors");
    if (std::holds_alternative<Expr>(x)) {
      bindings[result] = f.select(condition, std::get<Expr>(x), std::get<Expr>(y));
      continue;
    }
    Tensor *yes = std::get<Tensor *>(x), *no = std::get<Tensor *>(y);
    if (yes->sizes != no->sizes)
      refuse("chooses between tensors whose sizes may differ");
    bindings[result] = program.define(yes->sizes, [&](ArrayRef<Expr> at) {
      return f.select(condition, elementOf(yes, at), elementOf(no, at));
    });
  }
}

bool Importer::importControlFlow(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      refuse("calls " + callee.getName() + ", which has no body");
    if (llvm::is_contained(callees, callee) || callees.size() > deepestCall)
      refuse("recurses, or is more than " + Twine(deepestCall) + " calls deep");
    callees.push_back(callee);
    llvm::scope_exit leave([&] { callees.pop_back(); });
    bind(call.getResults(), run(callee.front(), bindingsOf(call.getOperands())));
  } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    importAssertion(scalarOf(assertion.getArg()), assertion.getMsg());
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    importBranch(op, scalarOf(branch.getCondition()));
  } else if (auto test = dyn_cast<affine::AffineIfOp>(op)) {
    IntegerSet set = test.getIntegerSet();
    auto map =
        AffineMap::get(set.getNumDims(), set.getNumSymbols(), set.getConstraints(), f.context());
    Expr holds = f.truth(true);
    for (auto [number, value] : llvm::enumerate(evaluate(map, scalarsOf(op->getOperands()))))
      holds = f.both(holds,
                     set.isEq(number) ? f.equal(value, f.index(0)) : f.atMost(f.index(0), value));
    importBranch(op, holds);
  } else if (isa<scf::ExecuteRegionOp>(op)) {
    bind(op->getResults(), run(op->getRegion(0).front(), {}));
  } else if (isa<scf::ForOp, scf::ParallelOp, affine::AffineForOp, affine::AffineParallelOp>(op)) {
    importLoop(op);
  } else {
    return false;
  }
  return true;
}

/// The op of arith that does what one of the index dialect does. Empty if there is none.
static StringRef arithNameFor(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("index.add", "arith.addi")
      .Case("index.sub", "arith.subi")
      .Case("index.mul", "arith.muli")
      .Case("index.divs", "arith.divsi")
      .Case("index.divu", "arith.divui")
      .Case("index.rems", "arith.remsi")
      .Case("index.remu", "arith.remui")
      .Case("index.mins", "arith.minsi")
      .Case("index.maxs", "arith.maxsi")
      .Case("index.casts", "arith.index_cast")
      .Case("index.castu", "arith.index_castui")
      .Default(isa<arith::ArithDialect, math::MathDialect>(op->getDialect())
                   ? op->getName().getStringRef()
                   : "");
}

bool Importer::importScalarOp(Operation *op) {
  if (Attribute value; matchPattern(op, m_Constant(&value))) {
    Value result = op->getResult(0);
    if (isa<ub::PoisonOp>(op) && !isa<ShapedType>(result.getType()))
      bindings[result] = f.constant(result.getType(), 0);
    else if (auto elements = dyn_cast<ElementsAttr>(value))
      bindings[result] = importConstant(elements);
    else if (isa<IntegerAttr, FloatAttr>(value))
      bindings[result] = f.constant(cast<TypedAttr>(value));
    return bindings.contains(result);
  }
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    bindings[op->getResult(0)] = isa<affine::AffineMinOp>(op)
                                     ? extremeOf<arith::MinSIOp>(map, op->getOperands())
                                     : extremeOf<arith::MaxSIOp>(map, op->getOperands());
    return true;
  }
  StringRef name = op->getDialect() ? arithNameFor(op) : "";
  if (name.empty())
    return false;
  // On tensors, it applies to each element.
  auto types =
      llvm::map_to_vector(op->getResultTypes(), [](Type x) { return getElementTypeOrSelf(x); });
  Exprs sizes;
  for (Value operand : llvm::make_filter_range(
           op->getOperands(), [](Value x) { return isa<TensorType>(x.getType()); }))
    for (auto [dim, size] : llvm::enumerate(sizesOf(operand)))
      dim < sizes.size() ? requireEqual(sizes[dim], size, subject() + " needs equal sizes")
                         : sizes.push_back(size);
  for (OpResult result : op->getResults()) {
    auto formulaAt = [&](ArrayRef<Expr> at) {
      return f.apply(
          OperationName(name, f.context()), op->getAttrDictionary(),
          llvm::map_to_vector(op->getOperands(), [&](Value x) { return elementOf(x, at); }), types,
          result.getResultNumber());
    };
    bindings[result] = isa<TensorType>(result.getType()) ? Binding(program.define(sizes, formulaAt))
                                                         : formulaAt({});
  }
  return true;
}

Exprs Importer::evaluate(Region &region, ArrayRef<Expr> arguments) {
  llvm::SaveAndRestore outer(asserted, std::optional(f.truth(true)));
  Exprs values;
  for (const Binding &given : run(region.front(), SmallVector<Binding>(arguments))) {
    Expr value = std::get<Expr>(given);
    auto type = dyn_cast<FloatType>(value->type);
    bool hasNaN = type && APFloat::semanticsHasNaN(type.getFloatSemantics());
    values.push_back(hasNaN ? f.select(*asserted, value, f.constant(type, NAN)) : value);
  }
  return values;
}

Exprs Importer::evaluate(AffineMap map, ArrayRef<Expr> operands) {
  std::function<Expr(AffineExpr)> valueOf = [&](AffineExpr expr) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return f.index(constant.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return operands[dim.getPosition()];
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[map.getNumDims() + symbol.getPosition()];
    auto binary = cast<AffineBinaryOpExpr>(expr);
    Expr x = valueOf(binary.getLHS()), y = valueOf(binary.getRHS());
    if (expr.getKind() == AffineExprKind::Add || expr.getKind() == AffineExprKind::Mul)
      return expr.getKind() == AffineExprKind::Add ? f.add(x, y) : f.mul(x, y);
    if (constantOf(y).value_or(1) < 1)
      refuse("divides by " + Twine(*constantOf(y)) + ", and a divisor must be positive");
    return expr.getKind() == AffineExprKind::Mod        ? f.mod(x, y)
           : expr.getKind() == AffineExprKind::FloorDiv ? f.div(x, y)
                                                        : f.ceilDiv(x, y);
  };
  return llvm::map_to_vector<4>(map.getResults(), valueOf);
}

void Importer::bind(ValueRange values, ArrayRef<Binding> bound) {
  for (auto [value, binding] : llvm::zip_equal(values, bound))
    bindings[value] = binding;
}

SmallVector<Binding> Importer::bindingsOf(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return bindings.at(value); });
}

Expr Importer::scalarOf(OpFoldResult value) {
  if (auto constant = dyn_cast<Attribute>(value))
    return f.index(cast<IntegerAttr>(constant).getInt());
  return std::get<Expr>(bindings.at(cast<Value>(value)));
}

Exprs Importer::scalarsOf(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector<4>(values, [&](OpFoldResult value) { return scalarOf(value); });
}

Exprs Importer::scalarsOf(ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value value) { return scalarOf(value); });
}

View &Importer::viewOf(Value memref) { return std::get<View>(bindings.find(memref)->second); }

Exprs Importer::sizesOf(Value shaped) {
  if (isa<MemRefType>(shaped.getType()))
    return viewOf(shaped).sizes;
  return isa<TensorType>(shaped.getType()) ? std::get<Tensor *>(bindings.at(shaped))->sizes
                                           : Exprs();
}

Expr Importer::elementOf(Value value, ArrayRef<Expr> indices) {
  if (isa<TensorType>(value.getType()))
    return elementOf(std::get<Tensor *>(bindings.at(value)), indices);
  if (!isa<MemRefType>(value.getType()))
    return scalarOf(value);
  const View &view = viewOf(value);
  return view.memory->current ? elementOf(view.memory->current, placeOf(view, indices))
                              : f.constant(view.memory->buffer->element, 0);
}

/// Whether a formula only moves, widens or pads elements, or reads none.
static bool isFree(Expr formula) {
  if (!formula->readsMemory)
    return !formula->hasLoops;
  if (formula->kind == Kind::Read)
    return llvm::none_of(formula->operands, std::mem_fn(&Node::readsMemory));
  if (formula->applies<arith::SelectOp>())
    return !formula->operands[0]->readsMemory && isFree(formula->operands[1]) &&
           formula->operands[2]->kind == Kind::Constant;
  return formula->applies<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>() &&
         isFree(formula->operands[0]);
}

/// What costs nothing is substituted at once, so that fusion sees only the ops that compute.
Expr Importer::elementOf(Tensor *tensor, ArrayRef<Expr> indices) {
  constexpr unsigned mostTerms = 256;
  auto isConstant = [](Expr index) { return index->kind == Kind::Constant; };
  if (tensor->formula && tensor->formula->terms <= mostTerms) {
    if (isFree(tensor->formula))
      return program.formulaAt(*tensor, indices);
    // A size may be computed in a small tensor.
    if (!tensor->formula->hasLoops && llvm::all_of(indices, isConstant))
      if (Expr element = program.formulaAt(*tensor, indices); element->isUniform())
        return element;
  }
  Expr read = f.read(tensor, indices);
  if (auto dense =
          dyn_cast_if_present<DenseElementsAttr>(tensor->home ? tensor->home->contents : nullptr);
      dense && llvm::all_of(indices, isConstant) && constantOf(program.isInside(read)) == 1)
    return f.constant(cast<TypedAttr>(
        dense.getValues<Attribute>()[*constantOf(f.linearize(indices, tensor->sizes))]));
  return read;
}

} // namespace mlir::tile::program
