// Loops. A nest is *raised* if each of its stores can run over all its loops before the next
// starts: each is then a tensor, as from a linalg op. Any other nest runs as it is written.
#include "pipeline/analysis/MemrefUses.h"
#include "pipeline/frontend/programs/Importer.h"
#include "pipeline/ir/Remarks.h"

#include "mlir/Dialect/Affine/Analysis/AffineAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tile::program {

constexpr int64_t mostUnrolledTrips = 1024;

SmallVector<Importer::Counter> Importer::countersOf(Operation *loop) {
  SmallVector<Counter> counters;
  if (auto op = dyn_cast<affine::AffineForOp>(loop))
    return {{op.getInductionVar(),
             extremeOf<arith::MaxSIOp>(op.getLowerBoundMap(), op.getLowerBoundOperands()),
             extremeOf<arith::MinSIOp>(op.getUpperBoundMap(), op.getUpperBoundOperands()),
             f.index(op.getStepAsInt())}};
  if (auto op = dyn_cast<affine::AffineParallelOp>(loop)) {
    for (auto [dim, step] : llvm::enumerate(op.getSteps()))
      counters.push_back(
          {op.getIVs()[dim],
           extremeOf<arith::MaxSIOp>(op.getLowerBoundMap(dim), op.getLowerBoundsOperands()),
           extremeOf<arith::MinSIOp>(op.getUpperBoundMap(dim), op.getUpperBoundsOperands()),
           f.index(step)});
    return counters;
  }
  if (auto op = dyn_cast<scf::ForOp>(loop); op && op.getUnsignedCmp())
    refuse("is unsigned; use a signed loop");
  auto op = cast<LoopLikeOpInterface>(loop);
  auto indexOf = [&](OpFoldResult x) {
    return f.convert(scalarOf(x), IndexType::get(f.context()));
  };
  SmallVector<Value> variables = op.getLoopInductionVars().value();
  for (auto [dim, variable] : llvm::enumerate(variables))
    counters.push_back({variable, indexOf(op.getLoopLowerBounds().value()[dim]),
                        indexOf(op.getLoopUpperBounds().value()[dim]),
                        indexOf(op.getLoopSteps().value()[dim])});
  return counters;
}

Exprs Importer::bindCounters(ArrayRef<Counter> counters) {
  Exprs axes;
  for (const auto &[variable, first, end, step] : counters) {
    if (!first->isUniform() || !end->isUniform() || !step->isUniform())
      refuse("has bounds that depend on another loop or on memory");
    require(f.atMost(f.index(1), step), subject() + " needs a positive step");
    Expr span = f.apply<arith::MaxSIOp>({f.sub(end, first), f.index(0)});
    Expr axis = f.axis(f.ceilDiv(span, step));
    bindings[variable] = f.convert(f.add(first, f.mul(axis, step)), variable.getType());
    axes.append(axis->free);
  }
  return axes;
}

static ValueRange initialValuesOf(Operation *loop) {
  if (auto op = dyn_cast<scf::ParallelOp>(loop))
    return op.getInitVals();
  return cast<LoopLikeOpInterface>(loop).getInits();
}

bool Importer::unroll(Operation *loop) {
  if (!isa<scf::ForOp, affine::AffineForOp>(loop))
    return false;
  auto [variable, first, end, step] = countersOf(loop)[0];
  std::optional<int64_t> count = constantOf(step) > 0
                                     ? constantOf(inThisTrip(f.ceilDiv(f.sub(end, first), step)))
                                     : std::nullopt;
  if (!count || *count > mostUnrolledTrips)
    return false;
  // The trips of a loop over tensors may be fused, which constants help.
  bool hasTensors = llvm::any_of(loop->getResultTypes(), llvm::IsaPred<TensorType>);
  llvm::SaveAndRestore depth(unrolledLoops, unrolledLoops + 1);
  SmallVector<Binding> values = bindingsOf(initialValuesOf(loop));
  for (int64_t number = 0; number < *count; ++number) {
    Expr passed = f.symbol(Kind::Trip, step->type, number, unrolledLoops);
    trips[passed] = f.index(number);
    Expr trip = hasTensors ? f.index(number) : passed;
    values.insert(values.begin(), f.convert(f.add(first, f.mul(step, trip)), variable.getType()));
    values = run(loop->getRegion(0).front(), values);
  }
  bind(loop->getResults(), values);
  return true;
}

Expr Importer::readHeld(const Memory &memory, ArrayRef<Expr> place) {
  bool isChecked =
      constantOf(guard) == 1 &&
      requireInside(place, memory.current->sizes, subject() + " reaches past the end of a memref");
  return f.read(memory.current, place, isChecked, /*loadNumber=*/opsRun);
}

Expr Importer::load(Value memref, ArrayRef<Expr> indices) {
  if (!isRaising)
    return elementOf(memref, indices);
  const View &view = viewOf(memref);
  Exprs place = placeOf(view, indices);
  Expr value = readHeld(*view.memory, place);
  accesses.push_back({view.memory, place, nestAxes, value, /*isWrite=*/false});
  return value;
}

/// The axis whose every value gives `index` another, or null.
static Expr axisWalkedBy(Program &program, Expr index) {
  Expr axis = index->free.size() == 1 && !index->readsMemory ? index->free[0] : nullptr;
  Expr stride = axis && axis->size ? program.strideOf(index, axis) : nullptr;
  return stride && constantOf(stride).value_or(0) ? axis : nullptr;
}

void Importer::store(Expr value, Value memref, ArrayRef<Expr> indices) {
  Memory &memory = *viewOf(memref).memory;
  Exprs place = placeOf(viewOf(memref), indices), axes;
  for (Expr index : place)
    if (Expr axis = axisWalkedBy(program, index); axis && !llvm::is_contained(axes, axis))
      axes.push_back(axis);
    else if (!index->isUniform())
      refuse("has indices that may repeat, or that come from memory");
    else if (constantOf(index) == 0)
      axes.push_back(index);
  if (carriesValues)
    refuse("stands in a loop that carries values; give it a loop of its own");
  accesses.push_back({&memory, place, nestAxes, value, /*isWrite=*/true});

  // Each loop that the indices lack comes back to the same element.
  if (Exprs repeats = without(nestAxes, axes); !repeats.empty()) {
    Expr carried = f.carried(value->type), initial = readHeld(memory, place);
    Substitution map;
    for (const Access &x : accesses)
      if (!x.isWrite && x.memory == &memory && x.place == place && x.loops == nestAxes)
        map[x.value] = carried;
    value = foldOrReduce(f, {f.substitute(value, map), initial, carried, repeats})[0];
  }
  Tensor *values = tensorOver(axes, value);
  Substitution map;
  for (auto [axis, own] : llvm::zip_equal(axes, values->axes))
    map[axis] = own;
  write(memory, values,
        llvm::map_to_vector(place, [&](Expr index) { return f.substitute(index, map); }));
}

void Importer::raiseLoop(Operation *loop) {
  Block &body = loop->getRegion(0).front();
  Exprs axes = bindCounters(countersOf(loop)), around = nestAxes;
  around.append(axes);
  llvm::SaveAndRestore outer(nestAxes, around);
  llvm::SaveAndRestore carries(carriesValues, carriesValues || loop->getNumResults());
  if (isa<affine::AffineParallelOp>(loop) && loop->getNumResults())
    refuse("has results; use scf.parallel with scf.reduce");
  Exprs initial = scalarsOf(initialValuesOf(loop)), carried, next;
  for (Expr value : initial)
    carried.push_back(axes.empty() ? value : f.carried(value->type));
  if (!isa<scf::ParallelOp, affine::AffineParallelOp>(loop))
    bind(body.getArguments().drop_front(), SmallVector<Binding>(ArrayRef(carried)));
  for (const Binding &given : run(body, {}))
    next.push_back(std::get<Expr>(given));
  for (auto [number, region] : llvm::enumerate(body.getTerminator()->getRegions()))
    next[number] = evaluate(region, {carried[number], next[number]})[0];

  Exprs results = axes.empty() ? next : foldOrReduce(f, {next, initial, carried, axes});
  for (auto [result, value] : llvm::zip_equal(loop->getResults(), results))
    bindings[result] = value;
}

/// Two accesses to one element, of which one writes, must fall in the same trip of every loop
/// around both. The exception is a store's own load, in a loop that accumulates in memory.
void Importer::checkIndependence() const {
  constexpr size_t mostAccesses = 1024;
  if (accesses.size() > mostAccesses)
    refuse("has too many accesses");
  auto writes = llvm::make_filter_range(accesses, std::mem_fn(&Access::isWrite));
  for (const Access &write : writes)
    for (const Access &other : accesses) {
      if (other.memory != write.memory || &other == &write ||
          f.areDisjoint(write.place, other.place))
        continue;
      auto separates = [&](Expr axis) {
        return !llvm::is_contained(other.loops, axis) ||
               llvm::any_of(llvm::zip_equal(write.place, other.place), [&](auto pair) {
                 auto [x, y] = pair;
                 return x == y && axisWalkedBy(program, x) == axis;
               });
      };
      if (llvm::all_of(write.loops, separates))
        continue;
      auto isLoaded = [&](Expr node) { return node == other.value; };
      auto usesLoad = [&](const Access &one) {
        return &one != &write && !findNodes(one.value, isLoaded).empty();
      };
      bool accumulates = !other.isWrite && &other < &write && other.place == write.place &&
                         other.loops == write.loops && llvm::none_of(writes, usesLoad);
      if (!accumulates)
        refuse("has trips that depend on one another");
    }
}

std::optional<Refusal> Importer::raise(Operation *loop, ArrayRef<Memory *> touched) {
  SmallVector<Memory> before(llvm::make_pointee_range(touched));
  size_t tensors = program.tensors.size(), checks = program.checks.size();
  llvm::SaveAndRestore raising(isRaising, true);
  accesses.clear();
  try {
    raiseLoop(loop);
    checkIndependence();
    // As tensors, the results are computed once.
    for (Value result : loop->getResults())
      bindings[result] = f.read(tensorOver({}, scalarOf(result)), {});
    return std::nullopt;
  } catch (const Refusal &refusal) {
    if (!loop->use_empty())
      throw;
    for (auto [memory, state] : llvm::zip_equal(touched, before))
      *memory = state;
    for (Tensor &tensor : llvm::drop_begin(program.tensors, tensors))
      if (tensor.formula)
        tensor.home = nullptr;
    program.checks.erase(program.checks.begin() + ptrdiff_t(checks), program.checks.end());
    return refusal;
  }
}

static bool looksParallel(Operation *op) {
  auto loop = dyn_cast<affine::AffineForOp>(op);
  return !op->getNumResults() &&
         (loop ? affine::isLoopParallel(loop) : isa<scf::ParallelOp, affine::AffineParallelOp>(op));
}

/// Affine analysis takes two memrefs to be disjoint, but they may be views of one.
bool Importer::isParallel(Operation *op) {
  if (!isa<affine::AffineForOp>(op) || !looksParallel(op))
    return looksParallel(op);
  SetVector<Value> read, written;
  op->walk([&](affine::AffineReadOpInterface x) { read.insert(x.getMemRef()); });
  op->walk([&](affine::AffineWriteOpInterface x) { written.insert(x.getMemRef()); });
  read.insert_range(written);
  auto isFromOutside = [&](Value x) { return !op->isAncestor(x.getParentBlock()->getParentOp()); };
  return llvm::all_of(read, isFromOutside) && llvm::all_of(written, [&](Value x) {
           return llvm::count_if(
                      read, [&](Value y) { return viewOf(x).memory == viewOf(y).memory; }) == 1;
         });
}

void Importer::keepAsWritten(Operation *loop, const Refusal &reason) {
  if (constantOf(guard) != 1)
    refuse("writes memory under a condition; put the condition inside the loop");
  Nest &nest = program.nests.emplace_back(Nest{loop->getLoc()});
  nest.ops = {loop};
  for (Value unused : loop->getResults())
    bindings[unused] = f.constant(unused.getType(), 0);
  auto isUniform = [](const Counter &x) {
    return x.first->isUniform() && x.end->isUniform() && x.step->isUniform();
  };
  SetVector<Value> inputs;
  while (nest.ops.size() == 1 && isParallel(nest.ops[0]) &&
         llvm::all_of(countersOf(nest.ops[0]), isUniform)) {
    nest.axes.append(bindCounters(countersOf(nest.ops[0])));
    Block &body = nest.ops[0]->getRegion(0).front();
    inputs.insert_range(body.getArguments());
    nest.ops = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  }
  if (nest.axes.empty()) {
    std::string fix =
        reason.message + "; if the loop's trips are independent, make it an scf.parallel";
    explainMiss(loop->getLoc(), "this loop runs in one thread", {RemarkId::SerialNest, fix});
  }
  inputs.insert_range(loop->getOperands());
  getUsedValuesDefinedAbove(loop->getRegions(), inputs);
  for (Value input : inputs) {
    if (isa<TensorType>(input.getType()))
      refuse("reads a tensor in a nest that cannot be raised; use memrefs, or linalg.generic");
    if (!isa<MemRefType>(input.getType())) {
      nest.scalars[input] = scalarOf(input);
      continue;
    }
    const View &view = viewOf(input);
    Buffer &buffer = *view.memory->buffer;
    buffer.hasFixedOrder = true;
    Nest::Window window{program.contentsOf(&buffer), program.addressOf(buffer, view.place),
                        view.sizes};
    for (Expr axis : view.axes) {
      window.strides.push_back(axis->size ? program.strideOf(window.offset, axis) : f.index(1));
      if (!window.strides.back())
        refuse("uses a view that is not strided");
      window.offset = f.sub(window.offset, f.mul(axis, window.strides.back()));
    }
    nest.memrefs[input] = window;
    if (mayAffect<MemoryEffects::Write>(input, loop) && buffer.origin != Buffer::Constant)
      nest.written.push_back(&buffer);
  }
  // A tensor that nothing reads gives the nest a position of its own.
  nest.position = program.define({}, [&](auto) { return guard; })->position;
  for (Value input : llvm::make_first_range(nest.memrefs))
    if (Memory &memory = *viewOf(input).memory; llvm::is_contained(nest.written, memory.buffer)) {
      memory.current = program.contentsOf(memory.buffer);
      memory.lastWrite = nest.position;
    }
}

void Importer::importLoop(Operation *loop) {
  bool hasTensors = llvm::any_of(loop->getResultTypes(), llvm::IsaPred<ShapedType>);
  if (hasTensors && !unroll(loop))
    refuse("carries tensors or memrefs, so it must have a constant count of at most " +
           Twine(mostUnrolledTrips) + " trips");
  if (hasTensors)
    return;
  if (isRaising || asserted)
    return raiseLoop(loop);
  SetVector<Value> inputs;
  getUsedValuesDefinedAbove(loop->getRegions(), inputs);
  SetVector<Memory *> touched;
  for (Value input : inputs)
    if (isa<MemRefType>(input.getType()))
      touched.insert(viewOf(input).memory);
  // A load in a loop needs something to name, even if nothing has been written.
  for (Memory *memory : touched)
    if (flush(*memory); !memory->current)
      memory->current = program.contentsOf(memory->buffer);
  std::optional<Refusal> refusal = raise(loop, touched.getArrayRef());
  if (!refusal)
    return;
  // Steps in time, each of which is a nest or an op that has parallel work.
  auto isParallelWork = [](Operation &op) {
    return looksParallel(&op) || op.getName().getDialectNamespace() == "linalg";
  };
  if (isParallel(loop) || llvm::none_of(loop->getRegion(0).front(), isParallelWork) ||
      !unroll(loop))
    keepAsWritten(loop, *refusal);
}

} // namespace mlir::tile::program
