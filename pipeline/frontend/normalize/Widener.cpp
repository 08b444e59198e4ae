#include "pipeline/frontend/normalize/Widener.h"

#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tile {

/// A view that varies is never copied, since its accesses become gathers.
bool Widener::varies(Value scalar) const {
  if (auto view = scalar.getDefiningOp<ViewOp>())
    return llvm::any_of(view->getOperands(), [&](Value x) { return varies(x); });
  return !isTile(scalar) && isTile(copies.lookupOrDefault(scalar));
}

Value Widener::tileOf(Value scalar) { return b.broadcast(copies.lookupOrDefault(scalar), shape); }

SmallVector<Value> Widener::tilesOf(ValueRange scalars) {
  return llvm::map_to_vector(scalars, [&](Value x) { return tileOf(x); });
}

SmallVector<Value> Widener::choose(Value mask, ValueRange chosen, ValueRange others) {
  SmallVector<Value> results;
  for (auto [x, y] : llvm::zip(chosen, others))
    results.push_back(b.select(mask, x, y));
  return results;
}

/// Of integers that are not negative.
Value Widener::greatestOf(Value tile) {
  return vector::MultiDimReductionOp::create(b, tile, b.constant(getElementTypeOrSelf(tile), 0),
                                             SmallVector<bool>(shape.size(), true),
                                             vector::CombiningKind::MAXUI);
}

Value Widener::spread(Value variable, Value first, Value step, Value end, int64_t dim) {
  Value trip = b.convert(b.iota(shape, dim), variable.getType());
  Value values = b.add(b.mul(trip, b.broadcast(step, shape)), b.broadcast(first, shape));
  copies.map(variable, values);
  return b.lt(values, b.broadcast(end, shape));
}

SmallVector<Value> Widener::widen(Block &block, Active active) {
  for (Operation &op : block.without_terminator())
    widen(&op, active);
  return tilesOf(block.getTerminator()->getOperands());
}

void Widener::widenSpreadLoop(scf::ForOp loop, Active active) {
  Value exists = spread(loop.getInductionVar(), copies.lookupOrDefault(loop.getLowerBound()),
                        copies.lookupOrDefault(loop.getStep()),
                        copies.lookupOrDefault(loop.getUpperBound()), spreadLoops.at(loop));
  widen(*loop.getBody(), {b.both(active.mask, exists)});
}

/// Where the iterations' bounds differ, the loop makes as many trips as any of them needs.
void Widener::widenLoop(scf::ForOp loop, Active active) {
  assert(!loop.getUnsignedCmp() && "settleLoopBounds leaves only signed loops");
  auto bounds = llvm::map_to_vector(loop->getOperands().take_front(3),
                                    [&](Value x) { return copies.lookupOrDefault(x); });
  Value trips;
  // Bounds that no iteration reaches may be anything.
  if (!active.isSome || llvm::any_of(bounds, isTile)) {
    Value low = tileOf(loop.getLowerBound()), high = tileOf(loop.getUpperBound());
    Value later = b.divUnsigned(b.sub(b.sub(high, low), 1), tileOf(loop.getStep()));
    trips = b.select(b.both(active.mask, b.lt(low, high)),
                     b.add(b.convertUnsigned(later, b.getI64Type()), 1), 0);
    bounds = {b.index(0), b.convert(greatestOf(trips), b.getIndexType()), b.index(1)};
  }
  auto wide = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], tilesOf(loop.getInitArgs()),
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  b.setInsertionPointToStart(wide.getBody());
  copies.map(loop.getBody()->getArguments(), wide.getBody()->getArguments());
  if (trips) {
    Value trip = b.convert(wide.getInductionVar(), loop.getStep().getType());
    Value distance = b.mul(b.broadcast(trip, shape), tileOf(loop.getStep()));
    copies.map(loop.getInductionVar(), b.add(tileOf(loop.getLowerBound()), distance));
    active = {b.lt(b.broadcast(b.convert(wide.getInductionVar(), b.getI64Type()), shape), trips),
              /*isSome=*/true};
  }
  SmallVector<Value> next = widen(*loop.getBody(), active);
  scf::YieldOp::create(b, trips ? choose(active.mask, next, wide.getRegionIterArgs()) : next);
  b.setInsertionPointAfter(wide);
  copies.map(loop.getResults(), wide.getResults());
}

/// Runs while any iteration does. It carries the mask of those, the loop's arguments, and the
/// results that each iteration last had.
void Widener::widenLoop(scf::WhileOp loop, Active active) {
  SmallVector<Value> start{active.mask ? active.mask : b.broadcast(b.boolean(true), shape)};
  llvm::append_range(start, tilesOf(loop.getInits()));
  SmallVector<Type> passedTypes{start[0].getType()};
  for (Type type : loop.getResultTypes()) {
    passedTypes.push_back(VectorType::get(shape, type));
    start.push_back(b.constant(passedTypes.back(), 0));
  }
  auto wide = scf::WhileOp::create(b, passedTypes, start, nullptr, nullptr);

  b.setInsertionPointToStart(wide.getBeforeBody());
  ValueRange before = wide.getBeforeArguments();
  copies.map(loop.getBeforeArguments(), before.drop_front());
  SmallVector<Value> passed = widen(*loop.getBeforeBody(), {before[0]});
  Value goesOn = b.both(before[0], passed[0]);
  passed =
      choose(before[0], ValueRange(passed).drop_front(), before.take_back(loop.getNumResults()));
  passed.insert(passed.begin(), goesOn);
  scf::ConditionOp::create(b, b.ne(greatestOf(b.convertUnsigned(goesOn, b.getI32Type())), 0),
                           passed);

  b.setInsertionPointToStart(wide.getAfterBody());
  ValueRange after = wide.getAfterArguments();
  copies.map(loop.getAfterArguments(), after.drop_front());
  SmallVector<Value> next{after[0]};
  llvm::append_range(next, widen(*loop.getAfterBody(), {after[0], /*isSome=*/true}));
  llvm::append_range(next, after.drop_front());
  scf::YieldOp::create(b, next);
  b.setInsertionPointAfter(wide);
  copies.map(loop.getResults(), wide.getResults().drop_front());
}

/// Where the iterations may disagree, both sides run, each under its mask.
void Widener::widenBranch(scf::IfOp branch, Active active) {
  if (varies(branch.getCondition())) {
    Value taken = tileOf(branch.getCondition());
    SmallVector<Value> first = widen(*branch.thenBlock(), {b.both(active.mask, taken)}), second;
    if (branch.elseBlock())
      second = widen(*branch.elseBlock(), {b.both(active.mask, b.bitXor(taken, 1))});
    return copies.map(branch.getResults(), choose(taken, first, second));
  }
  auto types = llvm::map_to_vector(branch.getResultTypes(),
                                   [&](Type type) -> Type { return VectorType::get(shape, type); });
  auto wide =
      scf::IfOp::create(b, types, copies.lookupOrDefault(branch.getCondition()), false, false);
  for (auto [from, to] : llvm::zip(branch->getRegions(), wide->getRegions()))
    if (!from.empty()) {
      b.createBlock(&to);
      scf::YieldOp::create(b, widen(from.front(), active));
    }
  b.setInsertionPointAfter(wide);
  copies.map(branch.getResults(), wide.getResults());
}

void Widener::widenArithmetic(Operation *op) {
  if (isOriginFact(op))
    return copies.map(op->getResult(0), copies.lookupOrDefault(op->getOperand(0)));
  auto types = llvm::map_to_vector(op->getResultTypes(),
                                   [&](Type type) -> Type { return VectorType::get(shape, type); });
  OperationState state(op->getLoc(), op->getName(), tilesOf(op->getOperands()), types,
                       op->getAttrs());
  copies.map(op->getResults(), b.create(state)->getResults());
}

void Widener::checkIndices(ViewOp view, ValueRange indices, Value mask) {
  if (!keepsIndexChecks(view) || indices.empty())
    return;
  Value count = mask ? b.convertUnsigned(mask, b.getIndexType()) : b.broadcast(b.index(1), shape);
  SmallVector<Value> starts = tilesOf(indices), sizes = tilesOf(view.getSizes());
  CheckIndicesOp::create(b, argumentName(view.getArgument()), starts,
                         SmallVector<Value>(indices.size(), count), sizes);
}

/// An index that counts along a dimension of the tile stays an index. If any other varies, the
/// access is a gather or a scatter.
template <typename Op>
Value Widener::access(auto scalarOp, Value mask, auto... own) {
  auto view = scalarOp.getMemref().template getDefiningOp<ViewOp>();
  TileShape tile(shape);
  SmallVector<int64_t> dims(shape.size(), -1);
  SmallVector<bool> inBounds(shape.size(), true);
  SmallVector<Value> indices;
  auto addIndex = [&](Value index) {
    if (!varies(index))
      return indices.push_back(copies.lookupOrDefault(index)), true;
    std::optional<Polynomial> sum = symbols.integers.polynomial(copies.lookup(index));
    for (unsigned dim = 0; sum && dim < shape.size(); ++dim)
      if (dims[dim] < 0 && *sum == sum->weight(0) + Polynomial::coordinate(tile, dim)) {
        dims[dim] = int64_t(indices.size());
        return indices.push_back(symbols.build(b, sum->weight(0))), true;
      }
    return false;
  };

  Operation *made = nullptr;
  if (!varies(view) && llvm::all_of(scalarOp.getIndices(), addIndex)) {
    auto far = cast<ViewOp>(b.clone(*copies.lookupOrDefault(view.getResult()).getDefiningOp()));
    far.setFar(true);
    made = Op::create(b, own..., far, indices, dims, inBounds, Value(), mask);
  } else {
    Value offsets = tileOf(view.getOffset());
    for (auto [index, stride] : llvm::zip(scalarOp.getIndices(), view.getStrides()))
      offsets = b.add(offsets, b.mul(tileOf(index), tileOf(stride)));
    auto type = MemRefType::get({}, view.getType().getElementType(), AffineMap(),
                                view.getType().getMemorySpace());
    Value base =
        ViewOp::create(b, type, view.getArgument(), b.index(0), ValueRange(), ValueRange());
    made = Op::create(b, own..., base, ValueRange(), SmallVector<int64_t>(shape.size(), -1),
                      inBounds, offsets, mask);
    checkIndices(view, scalarOp.getIndices(), mask);
  }
  if constexpr (!std::is_same_v<Op, AtomicOp>)
    passOnNontemporal(scalarOp.getNontemporal(), made);
  return made->getNumResults() ? made->getResult(0) : Value();
}

void Widener::widen(Operation *op, Active active) {
  b.setLoc(op->getLoc());
  bool isUniform = llvm::none_of(op->getOperands(), [&](Value x) { return varies(x); });
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    spreadLoops.contains(op) ? widenSpreadLoop(loop, active) : widenLoop(loop, active);
  } else if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
    widenLoop(repeat, active);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    widenBranch(branch, active);
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    access<StoreOp>(store, active.mask, tileOf(store.getValue()));
  } else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op)) {
    copies.map(atomic.getResult(), access<AtomicOp>(atomic, active.mask, atomic.getKind(),
                                                    tileOf(atomic.getValue()), Value()));
  } else if (auto load = dyn_cast<memref::LoadOp>(op); load && !(isUniform && active.isSome)) {
    Value zero = b.constant(VectorType::get(shape, load.getType()), 0);
    copies.map(load.getResult(), access<LoadOp>(load, active.mask, zero));
  } else if (isUniform) {
    b.clone(*op, copies);
  } else if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
    auto coordinates = llvm::map_to_vector(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), extract.getMixedPosition()),
        [&](Value x) { return b.convert(tileOf(x), b.getI32Type()); });
    copies.map(extract.getResult(), buildTake(b, extract.getSource(), shape, coordinates));
  } else if (!isa<ViewOp>(op)) {
    widenArithmetic(op);
  }
}

} // namespace mlir::tile
