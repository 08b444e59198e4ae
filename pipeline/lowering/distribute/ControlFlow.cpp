// The rules for scf ops that carry tiles. Narrow elements are carried as whole words: unpacking a
// loaded word at a branch would wait for the load there.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Words.h"
#include "pipeline/lowering/distribute/Distributor.h"

#include "mlir/IR/IRMapping.h"
#include "pipeline/analysis/Buffers.h"

namespace mlir::tile {

static bool isCarriedAsWords(Type element, size_t count) {
  unsigned width = bitWidthOf(element);
  return (width == 8 || width == 16) && count * width % 32 == 0;
}

static SmallVector<Type> carriedTypes(Distributor &d, Value value) {
  if (!isTile(value))
    return {isBuffer(value) ? d.b.getI32Type() : value.getType()};
  Type element = getElementTypeOrSelf(value);
  size_t count = d.layoutOf(value).registers().size();
  return isCarriedAsWords(element, count) ? wordTypes(element, count)
                                          : SmallVector<Type>(count, element);
}

static SmallVector<Type> carriedTypes(Distributor &d, ValueRange values) {
  SmallVector<Type> types;
  for (Value value : values)
    llvm::append_range(types, carriedTypes(d, value));
  return types;
}

static SmallVector<Value> flatten(Distributor &d, ValueRange values) {
  SmallVector<Value> flat;
  for (Value value : values) {
    SmallVector<Value> parts =
        isTile(value) ? d[value].all() : SmallVector{isBuffer(value) ? d.handleOf(value) : value};
    bool packed = isTile(value) && isCarriedAsWords(parts[0].getType(), parts.size());
    llvm::append_range(flat, packed ? toWords(d.b, parts) : parts);
  }
  return flat;
}

/// Gives each tile its registers, and returns each scalar with what will replace it.
static IRMapping unflatten(Distributor &d, ValueRange values, ValueRange flat) {
  IRMapping scalars;
  for (Value value : values) {
    ValueRange parts = flat.take_front(carriedTypes(d, value).size());
    flat = flat.drop_front(parts.size());
    Type element = getElementTypeOrSelf(value);
    if (isBuffer(value))
      d.setHandle(value, parts[0]);
    else if (!isTile(value))
      scalars.map(value, parts[0]);
    else if (isCarriedAsWords(element, d.layoutOf(value).registers().size()))
      d[value].setAll(fromWords(d.b, parts, element));
    else
      d[value].setAll(parts);
  }
  return scalars;
}

static void replace(const IRMapping &scalars) {
  for (auto [from, to] : scalars.getValueMap())
    from.replaceAllUsesWith(to);
}

/// An op like `op`, with flat operands and results, and with empty regions.
static Operation *rebuild(Operation *op, Distributor &d) {
  OperationState state(op->getLoc(), op->getName(), flatten(d, op->getOperands()),
                       carriedTypes(d, op->getResults()), op->getAttrs());
  state.attributes.erase(attr::layout);
  for (unsigned region = 0; region < op->getNumRegions(); ++region)
    state.addRegion();
  return d.b.create(state);
}

void distributeTerminator(Operation *op, Distributor &d) { rebuild(op, d); }

LogicalResult distributeRegions(Operation *op, Distributor &d) {
  Operation *flat = rebuild(op, d);
  for (auto [from, to] : llvm::zip(op->getRegions(), flat->getRegions())) {
    if (from.empty())
      continue;
    SmallVector<Type> types = carriedTypes(d, from.getArguments());
    Block *body =
        d.b.createBlock(&to, {}, types, SmallVector<Location>(types.size(), op->getLoc()));
    IRMapping scalars = unflatten(d, from.getArguments(), body->getArguments());
    // The body stays in the old op until it is done, because rules analyse the scalars that it
    // carries.
    Block &old = from.front();
    if (failed(d.distribute(old)))
      return failure();
    auto end = d.isReplaced(&old.back()) ? old.back().getIterator() : old.end();
    body->getOperations().splice(body->end(), old.getOperations(), old.begin(), end);
    replace(scalars);
  }
  d.b.setInsertionPoint(op);
  d.b.setLoc(op->getLoc());
  replace(unflatten(d, op->getResults(), flat->getResults()));
  return success();
}

} // namespace mlir::tile
