// The rules for ops that stay within each thread's registers.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/lowering/distribute/Distributor.h"

namespace mlir::tile {

void distributeElementwise(Operation *op, Distributor &d) {
  // After a broadcast many registers hold one value, and are computed once.
  DenseMap<SmallVector<Value, 3>, Operation *> computed;
  for (Bits index : d.layoutOf(op->getResult(0)).registers()) {
    auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
      return isTile(operand) ? d[operand].at(index) : operand;
    });
    Operation *&scalar = computed[operands];
    if (!scalar) {
      scalar = d.b.clone(*op);
      scalar->removeAttr(attr::layout);
      scalar->setOperands(operands);
      for (Value result : scalar->getResults())
        result.setType(getElementTypeOrSelf(result));
    }
    for (auto [tile, element] : llvm::zip(op->getResults(), scalar->getResults()))
      d[tile].set(index, element);
  }
}

/// The register bit that makes the shortest step, and so the likeliest to pair elements that share
/// a word. Zero if a thread has one register.
static Bits nearestRegisterBit(const Layout &layout) {
  SmallVector<Bits> bits = splitBits(layout.registerBits());
  auto stepOf = [&](Bits bit) { return *llvm::max_element(layout.shape().coordinates(bit)); };
  return bits.empty() ? 0 : *std::ranges::min_element(bits, {}, stepOf);
}

void distributeInPairs(Operation *op, Distributor &d) {
  const Registers &source = d[op->getOperand(0)];
  Registers &result = d[op->getResult(0)];
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto narrowing = dyn_cast<arith::TruncFOp>(op);
  bool maySaturate =
      narrowing && bitEnumContainsAll(narrowing.getFastmath().value_or(arith::FastMathFlags::none),
                                      arith::FastMathFlags::nnan | arith::FastMathFlags::ninf);
  LinearMap pair(nearestRegisterBit(result.layout));
  for (Bits first : result.layout.registers(pair.reach())) {
    SmallVector<Value> both = source.gather(first, pair);
    result.scatter(first, pair,
                   simt::ConvertPairOp::create(d.b, element, element, both[0], both[1],
                                               isa<arith::UIToFPOp>(op), maySaturate)
                       .getResults());
  }
}

void distributeRearrangement(Operation *op, const LinearMap &source, Distributor &d) {
  Registers &result = d[op->getResult(0)];
  for (Bits index : result.layout.registers())
    result.set(index, d[op->getOperand(0)].at(source(index)));
}

static void fill(Registers &tile, Value value) {
  for (Bits index : tile.layout.registers())
    tile.set(index, value);
}

/// The element that this thread holds at `index`, chosen by the thread's bits from `firstBit` on.
static Value pick(Distributor &d, const Layout &layout, Bits index,
                  function_ref<Value(Bits)> elementAt, unsigned firstBit = 0) {
  if (firstBit == layout.threads().inputBits())
    return elementAt(index);
  Bits step = layout.threads().getImages()[firstBit];
  Value clear = pick(d, layout, index, elementAt, firstBit + 1);
  if (!step || !layout.shape().contains(index ^ step))
    return clear;
  Value set = pick(d, layout, index ^ step, elementAt, firstBit + 1);
  return set == clear ? clear
                      : d.b.select(d.b.ne(d.b.bitAnd(d.thread(), 1 << firstBit), 0), set, clear);
}

/// The steps by which integers rise along each dimension, if they rise evenly.
static std::optional<SmallVector<APInt>> findSlopes(DenseElementsAttr values,
                                                    const TileShape &shape) {
  if (!values.getElementType().isIntOrIndex())
    return std::nullopt;
  auto at = [&](Bits index) { return values.getValues<APInt>()[shape.ordinal(index)]; };
  SmallVector<APInt> slopes;
  for (unsigned dim = 0; dim < shape.rank(); ++dim)
    slopes.push_back(at(shape.along(dim, shape.size(dim) > 1)) - at(0));
  for (Bits index = 0; index <= shape.allBits(); ++index) {
    APInt expected = at(0);
    for (auto [dim, slope] : llvm::enumerate(slopes))
      expected += slope * uint64_t(shape.coordinate(index, dim));
    if (shape.contains(index) && at(index) != expected)
      return std::nullopt;
  }
  return slopes;
}

/// This thread's register `index` of a constant mask: its bit of a word that has one for each lane.
/// A tree of selects between truths would be longer, and NVIDIA's Vulkan driver miscompiles those.
static Value maskBit(Distributor &d, const Layout &layout, DenseElementsAttr truths, Bits index) {
  ArithBuilder &b = d.b;
  const TileShape &shape = layout.shape();
  LinearMap ofLane(layout.lanes());
  unsigned lanes = 1U << ofLane.inputBits();
  Type type = b.getIntegerType(std::max(lanes, 32U));
  DenseMap<APInt, Value> words;
  auto wordAt = [&](Bits first) {
    APInt bits(type.getIntOrFloatBitWidth(), 0);
    for (unsigned lane : llvm::seq(bits.getBitWidth())) {
      Bits own = first ^ ofLane(lane % lanes);
      bits.setBitVal(lane,
                     truths.getValues<bool>()[shape.ordinal(shape.contains(own) ? own : first)]);
    }
    Value &word = words[bits];
    return word ? word : word = b.constant(type, bits.getSExtValue());
  };
  Value word = pick(d, layout, index, wordAt, ofLane.inputBits());
  if (std::optional<int64_t> known = getConstantIntValue(word); known == 0 || known == -1)
    return b.boolean(*known);
  Value lane = b.convertUnsigned(b.bitAnd(d.thread(), lanes - 1), type);
  return b.ne(b.bitAnd(b.shiftRightUnsigned(word, lane), 1), 0);
}

void distributeOp(arith::ConstantOp op, Distributor &d) {
  auto values = cast<DenseElementsAttr>(op.getValue());
  Registers &tile = d[op];
  const TileShape &shape = tile.layout.shape();
  DenseMap<Attribute, Value> scalars;
  auto elementAt = [&](Bits index) {
    auto value = values.getValues<TypedAttr>()[shape.ordinal(index)];
    Value &scalar = scalars[value];
    return scalar ? scalar : scalar = arith::ConstantOp::create(d.b, value);
  };
  if (values.isSplat())
    return fill(tile, elementAt(0));

  if (std::optional<SmallVector<APInt>> slopes = findSlopes(values, shape)) {
    Value own = d.b.constant(values.getElementType(), 0);
    for (auto [dim, slope] : llvm::enumerate(*slopes)) {
      Value coordinate = d.threadPart(tile.layout.threads().then(shape.coordinateMap(dim)));
      own = d.b.add(own,
                    d.b.mul(d.b.convertUnsigned(coordinate, own.getType()), slope.getSExtValue()));
    }
    for (Bits index : tile.layout.registers())
      tile.set(index, d.b.add(own, elementAt(index)));
    return;
  }
  bool isMask = values.getElementType().isInteger(1);
  for (Bits index : tile.layout.registers())
    tile.set(index, isMask ? maskBit(d, tile.layout, values, index)
                           : pick(d, tile.layout, index, elementAt));
}

void distributeOp(vector::FromElementsOp op, Distributor &d) {
  Registers &tile = d[op];
  auto elementAt = [&](Bits index) { return op.getElements()[tile.layout.shape().ordinal(index)]; };
  for (Bits index : tile.layout.registers())
    tile.set(index, pick(d, tile.layout, index, elementAt));
}

void distributeOp(vector::BroadcastOp op, Distributor &d) { fill(d[op], op.getSource()); }

void distributeOp(vector::StepOp op, Distributor &d) {
  Registers &tile = d[op];
  Value first = d.b.convertUnsigned(d.threadPart(tile.layout.threads()), d.b.getIndexType());
  for (Bits index : tile.layout.registers())
    tile.set(index, d.b.add(first, index));
}

/// After `normalize`, only tiles of one element are extracted from, and every thread holds that.
void distributeOp(vector::ExtractOp op, Distributor &d) {
  op.getResult().replaceAllUsesWith(d[op.getSource()].at(0));
}

} // namespace mlir::tile
