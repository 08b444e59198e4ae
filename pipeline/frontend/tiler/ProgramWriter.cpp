// The function that takes a program's place: its checks, its buffers and a tile.step for each step.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/import/Constants.h"
#include "pipeline/frontend/tiler/KernelWriter.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::program {

/// A constant's elements, in the order that its buffer has been given.
static ElementsAttr contentsInMemory(const Buffer &buffer) {
  ShapedType given = buffer.contents.getShapedType();
  auto type = RankedTensorType::get(typeOf(buffer).getShape(), buffer.element);
  if (buffer.order.empty() && given == type)
    return buffer.contents;
  std::string storage;
  ArrayRef<char> from = bytesOf(buffer.contents, storage);
  size_t bytes = storageBytes(buffer.element);
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(from.size(), bytes);
  SmallVector<int64_t> strides =
      applyPermutation(computeStrides(given.getShape()), orderOf(buffer));
  char *to = blob.getMutableData().data();
  auto copy = [&](auto &self, size_t dim, int64_t place) -> void {
    if (dim == strides.size())
      to = std::copy_n(&from[place * bytes], bytes, to);
    else
      for (int64_t index : llvm::seq(type.getDimSize(dim)))
        self(self, dim + 1, place + index * strides[dim]);
  };
  copy(copy, 0, 0);
  return DenseResourceElementsAttr::get(type, "reordered", std::move(blob));
}

static void removeRedundantOps(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op) && !isa<LoopLikeOpInterface>(op) &&
        !op->hasTrait<OpTrait::IsTerminator>())
      op->erase();
  });
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

/// So that remarks and the metadata call them what printed IR does.
static void nameArguments(func::FuncOp kernel) {
  llvm::StringSet<> taken;
  for (BlockArgument argument : kernel.getArguments()) {
    auto given = dyn_cast<NameLoc>(argument.getLoc());
    std::string name = given ? given.getName().str() : "scalar";
    while (!taken.insert(name).second)
      name += std::to_string(argument.getArgNumber());
    kernel.setArgAttr(argument.getArgNumber(), attr::name,
                      StringAttr::get(kernel.getContext(), name));
    nameValue(argument, name);
  }
}

static func::FuncOp emptyFunction(StringRef name, Location loc) {
  OpBuilder b(loc.getContext());
  auto function = func::FuncOp::create(loc, name, b.getFunctionType({}, {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  func::ReturnOp::create(b, loc);
  return function;
}

namespace {
class ProgramWriter : public Evaluator {
public:
  ProgramWriter(Program &program, func::FuncOp function, const WriterOptions &options,
                SymbolTable &symbols, KnownKernels &known)
      : Evaluator(program.formulas, noTiles, function.front()), program(program),
        source(program.source), function(function), options(options), symbols(symbols),
        known(known) {}

  LogicalResult write() {
    addParameters();
    for (const Check &check : program.checks)
      require(check);
    for (const Buffer &buffer : program.buffers)
      if (buffer.origin == Buffer::Result)
        for (auto [dim, size] : llvm::enumerate(buffer.sizes))
          if (ShapedType::isDynamic(
                  cast<MemRefType>(function.getArgument(buffer.number).getType()).getDimSize(dim)))
            require(
                {f.equal(f.symbol(Kind::Size, size->type, buffer.number, dim), size),
                 llvm::formatv(
                     "the size of '{0}' in dimension {1} must be the one that the program gives it",
                     nameOf(program, buffer), dim),
                 source.getLoc()});
    for (auto [number, step] : llvm::enumerate(program.steps))
      if (failed(writeStep(step, number)))
        return failure();
    // An object needs an entry point.
    Nest nothing{source.getLoc()};
    return program.steps.empty()
               ? writeStep({.loc = nothing.loc, .axes = {f.axis(f.index(0))}, .nest = &nothing}, 0)
               : success();
  }

private:
  static inline const Tiling noTiles;

  void addParameters() {
    auto add = [&](Type type, NamedAttrList attributes, const std::string &name, Location loc) {
      unsigned number = function.getNumArguments();
      attributes.set(attr::name, b.getStringAttr(name));
      (void)function.insertArgument(number, type, attributes.getDictionary(b.getContext()), loc);
      nameValue(function.getArgument(number), name);
    };
    auto asMemref = [](Type type) -> Type {
      auto tensor = dyn_cast<TensorType>(type);
      return tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType()) : type;
    };
    for (BlockArgument argument : source.getArguments()) {
      NamedAttrList hints;
      for (StringRef name : {StringRef(attr::align), StringRef("llvm.noalias")})
        if (Attribute hint = source.getArgAttr(argument.getArgNumber(), name))
          hints.set(name, hint);
      add(asMemref(argument.getType()), hints, argumentName(argument), argument.getLoc());
    }
    for (auto [number, type] : llvm::enumerate(source.getResultTypes()))
      add(isa<TensorType>(type) ? asMemref(type) : MemRefType::get({}, type),
          {b.getNamedAttr(attr::result, b.getUnitAttr())}, "result" + std::to_string(number),
          source.getLoc());
  }

  Tile evaluateOwn(Expr expr) override {
    if (expr->kind == Kind::Trip)
      return {b.index(expr->numbers[0])};
    if (expr->kind != Kind::Scalar && expr->kind != Kind::Size && expr->kind != Kind::Stride)
      return {};
    Value argument = function.getArgument(expr->numbers[0]);
    if (expr->kind == Kind::Size)
      return {memref::DimOp::create(b, argument, expr->numbers[1])};
    if (expr->kind == Kind::Stride)
      return {memref::ExtractStridedMetadataOp::create(b, argument).getStrides()[expr->numbers[1]]};
    return {b.convert(argument, expr->type)};
  }

  void require(const Check &check) {
    if (constantOf(check.condition) != 1 && required.insert(check.condition).second)
      cf::AssertOp::create(b, check.loc, scalarOf(check.condition), check.message);
  }

  Value memrefOf(const Buffer &buffer) {
    if (buffer.isCallers())
      return function.getArgument(buffer.number);
    if (Value made = memrefs.lookup(&buffer))
      return made;
    MemRefType type = typeOf(buffer);
    Value made;
    if (buffer.origin == Buffer::Temporary) {
      SmallVector<Value> sizes;
      for (Expr size : inMemoryOrder(buffer, buffer.sizes))
        if (!constantOf(size))
          sizes.push_back(scalarOf(size));
      made = memref::AllocOp::create(b, type, sizes);
    } else {
      OpBuilder detached(b.getContext());
      auto global = memref::GlobalOp::create(
          detached, b.getLoc(), (source.getName() + ".constant" + Twine(memrefs.size())).str(),
          b.getStringAttr("private"), type, contentsInMemory(buffer), /*constant=*/true, nullptr);
      made = memref::GetGlobalOp::create(b, type,
                                         symbols.insert(global, source->getIterator()).getValue());
    }
    nameValue(made, nameOf(program, buffer));
    return memrefs[&buffer] = made;
  }

  /// The kernel's name in the module, which is an earlier one's if that is the same.
  FlatSymbolRefAttr publish(OwningOpRef<func::FuncOp> kernel, const Twine &name) {
    removeRedundantOps(*kernel);
    // A grid that does nothing has gone with those.
    if (OpBuilder end(kernel->front().getTerminator()); kernel->getOps<scf::ForallOp>().empty())
      scf::ForallOp::create(end, kernel->getLoc(), OpFoldResult(b.getIndexAttr(0)), ValueRange(),
                            std::nullopt);
    std::string text;
    llvm::raw_string_ostream stream(text);
    (*kernel)->print(stream, OpPrintingFlags().assumeVerified().useLocalScope());
    func::FuncOp &same = known[text];
    if (!same) {
      same = kernel.release();
      same.setName(name.str());
      nameArguments(same);
      symbols.insert(same, source->getIterator());
    }
    return FlatSymbolRefAttr::get(same);
  }

  LogicalResult writeStep(const Step &step, size_t number) {
    b.setLoc(step.loc);
    Signature signature(step, options.passesOffsets);
    Tilings offered = step.nest ? Tilings{{Tiling()}} : options.chooseTilings(step);
    SmallVector<Tiling> &tilings = offered.aligned;
    size_t aligned = tilings.size();
    auto mayBeAligned = [&](Buffer *buffer) {
      return alignmentOf(program, *buffer) == Alignment::Maybe;
    };
    if (llvm::any_of(signature.buffers, mayBeAligned))
      tilings.push_back(offered.unaligned);

    SmallVector<OwningOpRef<func::FuncOp>> kernels;
    for (auto [choice, own] : llvm::enumerate(tilings)) {
      func::FuncOp kernel = *kernels.emplace_back(emptyFunction("kernel", step.loc));
      if (Attribute hint = source->getAttr(attr::subnormals))
        kernel->setAttr(attr::subnormals, hint);
      if (own.warps)
        setInteger(kernel, attr::warps, own.warps);
      if (!own.allowsVariants)
        attr::schedule.set(kernel, ScheduleAttr::get(b.getContext(), {}, {}, {}, {}, {}, {}, {}, {},
                                                     {}, {}, {}, b.getBoolAttr(false)));
      if (failed(KernelWriter(program, step, own, signature, kernel, choice < aligned).write()))
        return failure();
    }
    SmallVector<Attribute> names;
    for (auto [choice, kernel] : llvm::enumerate(kernels)) {
      addScalars(*kernel, signature);
      // Its remarks would all ask for the alignment that the kernels before it have.
      if (choice == aligned)
        kernel->walk([](Operation *op) { op->setLoc(withoutRemarks(op->getLoc())); });
      std::string suffix = choice == aligned ? "_unaligned"
                           : aligned > 1     ? "_" + std::to_string(choice)
                                             : "";
      names.push_back(publish(std::move(kernel), source.getName() + "_" + Twine(number) + suffix));
    }
    SmallVector<Value> arguments;
    for (Buffer *buffer : signature.buffers)
      arguments.push_back(memrefOf(*buffer));
    for (Expr scalar : signature.scalars)
      arguments.push_back(scalarOf(scalar));
    explain(StepOp::create(b, b.getArrayAttr(names), arguments,
                           step.condition ? scalarOf(step.condition) : Value()))
        << "step " << number << ": " << cast<FlatSymbolRefAttr>(names[0]).getValue()
        << " stores this";
    return success();
  }

  Program &program;
  func::FuncOp source, function;
  const WriterOptions &options;
  SymbolTable &symbols;
  KnownKernels &known;
  DenseMap<const Buffer *, Value> memrefs;
  DenseSet<Expr> required;
};
} // namespace

LogicalResult writeProgram(Program &program, const WriterOptions &options, SymbolTable &symbols,
                           KnownKernels &known) {
  func::FuncOp source = program.source;
  OwningOpRef<func::FuncOp> function = emptyFunction(source.getName(), source.getLoc());
  attr::program.set(*function, UnitAttr::get(source.getContext()));
  if (failed(ProgramWriter(program, *function, options, symbols, known).write()))
    return failure();
  removeRedundantOps(*function);
  auto place = std::next(source->getIterator());
  symbols.remove(source);
  symbols.insert(function.release(), place);
  return success();
}

} // namespace mlir::tile::program
