// Turns each tiled program into its metadata. A user may have edited it, so all of it is checked.
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/MemrefUses.h"
#include "pipeline/frontend/Passes.h"
#include "pipeline/frontend/import/Constants.h"
#include "pipeline/frontend/plan/ProgramRecord.h"
#include "pipeline/frontend/plan/Workspace.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PLANPROGRAMS
#include "pipeline/frontend/Passes.h.inc"

using runtime::Expression, runtime::Operator, runtime::StepSource;

/// What the workspace's address must be a multiple of, for its parts to take the fast kernels.
constexpr unsigned workspaceAlignment = 16;

namespace {

/// The constants of all the programs.
struct Constants {
  int64_t offsetOf(ElementsAttr constant) {
    auto [entry, isNew] = offsets.try_emplace(constant, bytes);
    bytes += isNew ? paddedBytesOf(constant) : 0;
    return entry->second;
  }

  llvm::MapVector<Attribute, int64_t> offsets;
  int64_t bytes = 0;
};

class ProgramPlanner {
public:
  ProgramPlanner(func::FuncOp function, SymbolTable &symbols, Constants &constants)
      : function(function), symbols(symbols), constants(constants) {}

  FailureOr<runtime::Program> plan() {
    program.name = function.getName();
    if (function.isExternal() || function.getNumResults() || !function.getBody().hasOneBlock())
      return function.emitError("a tiled program has one block, and returns nothing");
    for (BlockArgument argument : function.getArguments())
      if (failed(addArgument(argument)))
        return failure();
    for (Operation &op : function.front().without_terminator())
      if (failed(add(&op)))
        return failure();
    findResults();
    if (!intermediates.empty())
      addWorkspace();
    llvm::StringSet<> names;
    for (const runtime::Argument &argument : program.arguments)
      if (!names.insert(argument.name).second)
        return function.emitError() << "this program's caller would see two arguments named "
                                    << argument.name << "; rename %" << argument.name;
    return std::move(program);
  }

private:
  FailureOr<Expression> expressionOf(Value value, Operation *user) {
    return launchExpression(value, user, "a program's sizes and conditions");
  }

  LogicalResult addArgument(BlockArgument argument) {
    auto memref = dyn_cast<MemRefType>(argument.getType());
    if (!isStorable(memref ? memref.getElementType() : argument.getType()) ||
        (memref && !memref.isStrided()))
      return emitError(argument.getLoc(), "a tiled program takes only scalars and strided memrefs");
    runtime::Argument &described = program.arguments.emplace_back(describeArgument(argument));
    if (described.memref)
      described.memref->noAlias =
          function.getArgAttr(argument.getArgNumber(), "llvm.noalias") != nullptr;
    llvm::append_range(program.preconditions, impliedPreconditions(described));
    return success();
  }

  LogicalResult add(Operation *op) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      FailureOr<Expression> condition = expressionOf(assertion.getArg(), op);
      if (succeeded(condition))
        program.preconditions.push_back({*condition, assertion.getMsg().str()});
      return condition;
    }
    if (auto step = dyn_cast<StepOp>(op))
      return addStep(step);
    if (isMemoryEffectFree(op) || isa<memref::AllocOp, memref::DeallocOp>(op))
      return success();
    return op->emitError() << op->getName() << " cannot stand in a tiled program, which has only "
                           << "steps, allocations, assertions and arithmetic on sizes";
  }

  LogicalResult addStep(StepOp op) {
    runtime::Step &step = program.steps.emplace_back();
    auto fits = [](Type given, Type taken) {
      return given == taken || memref::CastOp::areCastCompatible(given, taken);
    };
    for (StringRef name : op.getKernels().getAsValueRange<FlatSymbolRefAttr>()) {
      auto kernel = symbols.lookup<func::FuncOp>(name);
      if (!kernel || !kernel.isPublic() || kernel.isExternal() || isThreadKernel(kernel) ||
          isTiledProgram(kernel))
        return op.emitError() << "there is no tile kernel " << name;
      if (!llvm::equal(op.getArguments().getTypes(), kernel.getArgumentTypes(), fits))
        return op.emitError() << "this step does not give " << name
                              << " the arguments that it takes";
      step.kernels.push_back(name.str());
      for (auto [given, taken] : llvm::zip_equal(op.getArguments(), kernel.getArguments()))
        if (failed(noteEffects(given, taken, op)))
          return failure();
    }
    if (op.getCondition()) {
      if (step.condition = expressionOf(op.getCondition(), op); !step.condition)
        return failure();
    }
    for (Value given : op.getArguments())
      if (failed(describe(given, op, step.arguments.emplace_back())))
        return failure();
    return success();
  }

  LogicalResult noteEffects(Value given, Value taken, Operation *step) {
    auto argument = dyn_cast<BlockArgument>(given);
    if (!isa<MemRefType>(given.getType()))
      return success();
    bool writes = mayAffect<MemoryEffects::Write>(taken);
    if (writes && given.getDefiningOp<memref::GetGlobalOp>())
      return step->emitError("this step may write a constant");
    if (argument) {
      runtime::MemrefShape &shape = program.arguments[argument.getArgNumber()].memref.value();
      shape.written |= writes;
      shape.read |= mayAffect<MemoryEffects::Read>(taken);
    }
    return success();
  }

  LogicalResult describe(Value given, Operation *step, runtime::StepArgument &passed) {
    auto type = dyn_cast<MemRefType>(given.getType());
    if (isa<BlockArgument>(given))
      return passed.argument = argumentName(given), success();
    if (given.getType().isIndex() || given.getType().isSignlessInteger(64)) {
      FailureOr<Expression> value = expressionOf(given, step);
      return passed = {StepSource::Value, "", value.value_or(Expression())}, LogicalResult(value);
    }
    auto allocation = given.getDefiningOp<memref::AllocOp>();
    auto named = given.getDefiningOp<memref::GetGlobalOp>();
    ElementsAttr contents =
        named ? symbols.lookup<memref::GlobalOp>(named.getName()).getConstantInitValue() : nullptr;
    if (!(allocation || contents) || !type.getLayout().isIdentity() ||
        !isStorable(type.getElementType()))
      return step->emitError("a step takes the program's arguments, indices, and dense memrefs "
                             "from memref.alloc or from a constant global");
    ValueRange dynamic = allocation ? allocation.getDynamicSizes() : ValueRange();
    int64_t fixedBytes = storageBytes(type);
    std::vector<Expression> factors;
    for (int64_t size : type.getShape()) {
      FailureOr<Expression> own = ShapedType::isStatic(size)
                                      ? Expression::of(size)
                                      : expressionOf(dynamic[factors.size()], allocation);
      if (failed(own))
        return failure();
      passed.sizes.push_back(*own);
      if (ShapedType::isStatic(size))
        fixedBytes *= size;
      else
        factors.push_back(*own);
    }
    if (contents) {
      if (std::optional<std::string> fault = findFault(contents))
        return named.emitError(*fault);
      passed.source = StepSource::Constants;
      passed.value = Expression::of(constants.offsetOf(contents));
      return success();
    }
    Expression bytes = Expression::of(fixedBytes);
    for (const Expression &factor : factors)
      bytes = Expression::of(Operator::Mul, {factor, bytes});
    size_t now = program.steps.size();
    auto [number, isNew] = numbers.try_emplace(given, intermediates.size());
    if (isNew)
      intermediates.push_back({bytes, now, now});
    intermediates[number->second].lastStep = now;
    // Until all are placed, this is the intermediate's number.
    passed.source = StepSource::Workspace;
    passed.value = Expression::of(int64_t(number->second));
    return success();
  }

  /// A result's dynamic sizes are those that an assertion says it has.
  void findResults() {
    for (runtime::Argument &argument : program.arguments) {
      if (!argument.memref ||
          !function.getArgAttr(&argument - program.arguments.data(), attr::result))
        continue;
      // A later step may read it, but only what an earlier one wrote.
      argument.memref->read = false;
      argument.memref->written = true;
      runtime::Result result{argument.name};
      for (auto [dim, known] : llvm::enumerate(argument.memref->sizes)) {
        auto states = [&, own = Expression::of(Operator::Size, argument.name, dim)](
                          const runtime::Precondition &one) {
          return one.condition.op == Operator::Eq && one.condition.operands[0] == own;
        };
        if (auto found = llvm::find_if(program.preconditions, states);
            known || found != program.preconditions.end())
          result.sizes.push_back(known ? Expression::of(*known) : found->condition.operands[1]);
      }
      if (result.sizes.size() == argument.memref->sizes.size())
        program.results.push_back(std::move(result));
    }
  }

  void addWorkspace() {
    const Expression &bytes = program.workspaceBytes.emplace(placeIntermediates(intermediates));
    for (runtime::Step &step : program.steps)
      for (runtime::StepArgument &passed : step.arguments)
        if (passed.source == StepSource::Workspace)
          passed.value = intermediates[std::get<int64_t>(passed.value.constant)].byteOffset;
    std::string name(runtime::Program::workspaceName);
    program.arguments.push_back({name, "i8",
                                 runtime::MemrefShape{.sizes = {std::nullopt},
                                                      .strides = {1},
                                                      .alignBytes = workspaceAlignment,
                                                      .written = true}});
    // No kernel sees it whole, so it may be larger than a memref.
    Expression size = Expression::of(Operator::Size, name);
    Expression rest =
        Expression::of(Operator::RemUnsigned, {Expression::of(Operator::Address, name),
                                               Expression::of(int64_t{workspaceAlignment})});
    program.preconditions.push_back(
        {Expression::of(Operator::Le, {bytes, size}), "the workspace is too small"});
    program.preconditions.push_back(
        {Expression::of(Operator::Eq, {rest, Expression()}),
         "the address of the workspace must be a multiple of 16 bytes"});
  }

  func::FuncOp function;
  SymbolTable &symbols;
  Constants &constants;
  runtime::Program program;
  std::vector<Intermediate> intermediates;
  DenseMap<Value, size_t> numbers;
};

struct PlanProgramsPass : impl::PlanProgramsBase<PlanProgramsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto programs = llvm::filter_to_vector(module.getOps<func::FuncOp>(), isTiledProgram);
    if (programs.empty())
      return;
    SymbolTable symbols(module);
    Constants constants;
    for (func::FuncOp function : programs) {
      FailureOr<runtime::Program> program = ProgramPlanner(function, symbols, constants).plan();
      if (failed(program))
        return signalPassFailure();
      recordProgram(module, *program);
    }
    llvm::for_each(programs, [&](func::FuncOp function) { symbols.erase(function); });
    eraseUnusedSymbols(module);
    attr::constants.set(
        module,
        ArrayAttr::get(&getContext(), llvm::to_vector(llvm::make_first_range(constants.offsets))));
  }
};

} // namespace
} // namespace mlir::tile
