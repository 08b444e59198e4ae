#include "pipeline/lowering/distribute/Addressing.h"

#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"

namespace mlir::tile {

static Value threadCoordinate(Distributor &d, const Layout &layout, unsigned dim) {
  return d.threadPart(layout.threads().then(layout.shape().coordinateMap(dim)));
}

Bounds::Bounds(Distributor &d, const Layout &layout, ArrayRef<Value> givenEnds)
    : d(d), layout(layout), ends(givenEnds) {
  ends.resize(layout.shape().rank());
  for (auto [dim, end] : llvm::enumerate(ends))
    rooms.push_back(
        d.b.sub(end ? Term(end) : layout.shape().size(dim), threadCoordinate(d, layout, dim)));
}

Value Bounds::containsAlong(Bits index, unsigned dim) {
  const TileShape &shape = layout.shape();
  if (!ends[dim] && shape.coordinate(index | layout.threads().reach(), dim) < shape.size(dim))
    return {};
  // A test is reused only within the block that holds it.
  int64_t coordinate = shape.coordinate(index, dim);
  Value &test = tests[{dim, coordinate}];
  if (!test || test.getParentBlock() != d.b.getInsertionBlock())
    test = d.b.lt(coordinate, rooms[dim]);
  return test;
}

Value Bounds::containsAcross(Bits index, std::optional<unsigned> skipped) {
  Value inside;
  for (unsigned dim = 0; dim < ends.size(); ++dim)
    if (dim != skipped)
      inside = d.b.both(inside, containsAlong(index, dim));
  return inside;
}

Value Bounds::contains(Bits index) { return containsAcross(index, std::nullopt); }

Value Bounds::roomAlong(Bits index, unsigned dim) {
  return d.b.sub(rooms[dim], layout.shape().coordinate(index, dim));
}

/// How far the tile reaches into the memref, along each dimension that may end before it does.
static SmallVector<Value> endsOf(ArithBuilder &b, AccessOpInterface access) {
  SmallVector<Value> ends;
  for (auto [along, inBounds, size] :
       llvm::zip(access.getDims(), access.getInBounds(), access.getTileType().getShape())) {
    Value &end = ends.emplace_back();
    if (inBounds || along < 0)
      continue;
    Value left = b.sub(viewOf(access).getSizes()[along], access.getIndices()[along]);
    if (left = b.clamp(left, 0, size); getConstantIntValue(left) != size)
      end = b.convert(left, b.getI32Type());
  }
  return ends;
}

Value pointerTo(ArithBuilder &b, Value argument) {
  return spaceOf(argument) == Space::Foreign ? pointerOfForeign(b, argument)
                                             : PointerOp::create(b, argument);
}

simt::AddressOp movedBy(ArithBuilder &b, Value pointer, Value byteOffset) {
  Type type = simt::isGlobal(pointer) ? b.getIndexType() : Type(b.getI32Type());
  Value zero = b.constant(type, 0);
  return simt::AddressOp::create(b, pointer, zero, b.convert(byteOffset, type), 0);
}

/// Whether the access's tile spans under `nearBytes`, once the launcher has checked what it can.
static bool requireNear(ArithBuilder &b, AccessOpInterface access) {
  if (access.getOffsets() || isa<AtomicOp>(access))
    return access->hasAttr(attr::near);
  ViewOp view = viewOf(access);
  Value last = b.index(0), holds;
  for (auto [along, size] : llvm::zip(access.getDims(), access.getTileType().getShape())) {
    if (along < 0 || size == 1)
      continue;
    Value stride = view.getStrides()[along], end = view.getSizes()[along];
    if (!isKnownAtLaunch(stride))
      return false;
    // Under a mask a tile may start before its memref, and so reach further than the memref's size.
    Value steps = isKnownAtLaunch(end) && !access.getMask() && !view.getFar()
                      ? b.clamp(b.sub(end, 1), 0, size - 1)
                      : b.index(size - 1);
    holds = b.both(holds, b.ltUnsigned(stride, int64_t{1} << 40));
    last = b.add(last, b.mul(steps, stride));
  }
  holds = b.both(holds, b.lt(last, nearBytes / storageBytes(view.getType())));
  if (view.getFar())
    return matchPattern(holds, m_One());
  if (!matchPattern(holds, m_Constant()))
    RequireOp::create(b, holds,
                      "one tile of " + argumentName(view.getArgument()) + " must span under 2 GiB");
  return !matchPattern(holds, m_Zero());
}

GlobalAddressing::GlobalAddressing(Distributor &d, AccessOpInterface access, const Layout &layout)
    : GlobalAddressing(d, access, layout, endsOf(d.b, access)) {}

GlobalAddressing::GlobalAddressing(Distributor &d, AccessOpInterface access, const Layout &layout,
                                   SmallVector<Value> ends)
    : bounds(d, layout, ends), d(d), access(access), layout(layout), ends(std::move(ends)) {
  if (std::optional<unsigned> dim = contiguousDim(access))
    run = LinearMap(
        splitBits(layout.shape().along(*dim, std::min(alignedRun(access), layout.run(*dim)) - 1)));

  ArithBuilder &b = d.b;
  ViewOp view = viewOf(access);
  strides = view.getStrides();
  // Each row's multiple of a stride would be computed before the loop over the grid, and kept in
  // registers all through the products. No back end moves a shuffle.
  if (writesMemory(access) && d.currentRole() && !d.isOneThread())
    for (Value &stride : strides)
      if (!matchPattern(stride, m_Constant()))
        stride = d.shuffle(stride, b.i32(0), gpu::ShuffleMode::IDX);
  pointer = pointerTo(b, view.getArgument());
  threadOffset = view.getOffset();
  for (auto [index, stride] : llvm::zip(access.getIndices(), view.getStrides()))
    threadOffset = b.add(threadOffset, b.mul(index, stride));
  // In a thread kernel the indices differ between threads, so there is no base for them to share.
  isNear = d.target.chip.nearImmediates && simt::isGlobal(pointer) && !isThreadKernel(access) &&
           requireNear(b, access);
  if (isNear) {
    pointer = simt::AddressOp::create(b, pointer, b.mul(threadOffset, storageBytes(view.getType())),
                                      b.index(0), 0);
    threadOffset = b.index(0);
  }
  for (auto [dim, along] : llvm::enumerate(access.getDims()))
    if (along >= 0) {
      Value coordinate = b.convertUnsigned(threadCoordinate(d, layout, dim), b.getIndexType());
      threadOffset = advanced(threadOffset, coordinate, view.getStrides()[along]);
    }
}

Value GlobalAddressing::advanced(Value offset, Value count, Term step) {
  // `fold-offsets` needs to see that no part of a near offset is negative.
  return isNear ? d.b.addExactly(offset, d.b.mulExactly(count, step))
                : d.b.add(offset, d.b.mul(count, step));
}

Value GlobalAddressing::offsetOf(Bits index) {
  Value offset = threadOffset;
  for (auto [dim, along] : llvm::enumerate(access.getDims()))
    if (along >= 0)
      offset = advanced(offset, strides[along], layout.shape().coordinate(index, dim));
  Value offsets = access.getOffsets();
  return offsets ? advanced(offset, d[offsets].at(index), 1) : offset;
}

Value GlobalAddressing::address(Bits index) {
  ArithBuilder &b = d.b;
  Value byteOffset = advanced(b.index(0), offsetOf(index), storageBytes(access.getTileType()));
  simt::AddressOp address = movedBy(b, pointer, byteOffset);
  if (isNear)
    address->setAttr(attr::near, b.getUnitAttr());
  return address;
}

Value GlobalAddressing::guard(Bits index) {
  Value inside = bounds.contains(index);
  return access.getMask() ? d.b.both(inside, d[access.getMask()].at(index)) : inside;
}

/// Two conditions that are equal if these are. A mask is often that of rows and that of columns.
static std::pair<Value, Value> withoutCommonFactors(Value x, Value y) {
  auto first = x.getDefiningOp<arith::AndIOp>(), second = y.getDefiningOp<arith::AndIOp>();
  if (first && second && first.getLhs() == second.getLhs())
    return withoutCommonFactors(first.getRhs(), second.getRhs());
  if (first && second && first.getRhs() == second.getRhs())
    return withoutCommonFactors(first.getLhs(), second.getLhs());
  return {x, y};
}

Value GlobalAddressing::runsAreWhole() {
  if (!run.inputBits())
    return {};
  ArithBuilder &b = d.b;
  unsigned dim = *contiguousDim(access), length = 1U << run.inputBits();
  Value whole;
  if (layout.shape().size(dim) % length)
    return b.boolean(false);
  if (ends[dim] && knownZeroBits(ends[dim]) < run.inputBits())
    whole = b.eq(b.bitAnd(ends[dim], length - 1), 0);
  if (access.getOffsets() && !access->hasAttr(attr::near) && !runsAreAligned(access, length))
    // A run is no longer than the argument's alignment.
    for (Bits first : layout.registers(run.reach()))
      whole = b.both(whole, b.eq(b.bitAnd(offsetOf(first), length - 1), 0));
  DenseSet<std::pair<Value, Value>> compared;
  if (Value mask = access.getMask())
    for (Bits first : layout.registers(run.reach()))
      for (Value other : d[mask].gather(first, run))
        if (auto pair = withoutCommonFactors(other, d[mask].at(first));
            pair.first != pair.second && compared.insert(pair).second)
          whole = b.both(whole, b.eq(pair.first, pair.second));
  return whole;
}

/// The bits of a buffer's handle that combine with an offset by XOR: those that a swizzle touches,
/// and that the start of a part may have.
static Bits swizzledBitsOf(BufferType type) {
  bool isPart = type.getTile().getNumElements() != type.getStored().getNumElements();
  return isPart
             ? (type.getFlips() ? 2 * bankLineBytes : std::max(1U, type.getSwizzle().value_or(0))) -
                   1
             : 0;
}

Value movedInBuffer(ArithBuilder &b, BufferType type, Value handle, Value byteOffset) {
  Bits swizzled = swizzledBitsOf(type);
  return b.add(b.bitXor(handle, b.bitAnd(byteOffset, swizzled)), b.bitAnd(byteOffset, ~swizzled));
}

SharedAddressing::SharedAddressing(Distributor &d, SharedBuffer buffer, const LinearMap &offsets,
                                   const LinearMap &threads)
    : d(d), elementBytes(storageBytes(buffer.type.getTile())), byteOffsets(inBytes(offsets)),
      base(buffer.handle), varying(d.threadPart(threads.then(byteOffsets))),
      varyingBits(threads.then(byteOffsets).reach()) {
  Bits swizzled = swizzledBitsOf(buffer.type);
  varying = d.b.bitXor(varying, d.b.bitAnd(base, swizzled));
  varyingBits |= swizzled;
  base = d.b.bitAnd(base, ~swizzled);
}

LinearMap SharedAddressing::inBytes(const LinearMap &offsets) const {
  return LinearMap(
      llvm::map_to_vector(offsets.getImages(), [&](Bits x) { return x * elementBytes; }));
}

Value SharedAddressing::address(Bits index) {
  // Where the varying part has no bit, XOR is addition, which an instruction does for free.
  Bits fixed = byteOffsets(index);
  Value swizzled = d.b.bitXor(varying, fixed & varyingBits);
  return d.sharedAddress(d.b.add(d.b.add(base, swizzled), fixed & ~varyingBits));
}

static LinearMap runOf(const SharedTransfer &transfer, const Layout &layout) {
  BufferType type = transfer.buffer.type;
  SmallVector<Bits> run =
      contiguousRegisters(layout, transfer.offsets, storageBytes(type.getTile()));
  // A run that took in padding would touch what is not this tile's.
  auto isEven = [&](Bits bit) { return bit & layout.shape().evenBits(); };
  return LinearMap(ArrayRef(run).take_while(isEven));
}

void SharedTransfer::store(Distributor &d, const Registers &tile) const {
  const Layout &layout = tile.layout;
  SharedAddressing addressing(d, buffer, offsets, layout.threads());
  Bounds bounds(d, layout);
  Value owner = d.isOwner(layout);
  Bits turn = fixed & layout.threads().reach();
  if (turn)
    owner = d.b.both(owner, d.b.eq(d.b.bitAnd(d.threadPart(layout.threads()), turn), which & turn));
  LinearMap run = runOf(*this, layout);
  for (Bits first : layout.registers(run.reach()))
    if ((first & fixed) == (which & ~turn)) {
      Value guard = d.b.both(owner, bounds.contains(first));
      Value address = addressing.address(first);
      simt::StoreOp::create(d.b, address, guard, toWords(d.b, tile.gather(first, run)));
    }
}

void SharedTransfer::load(Distributor &d, Registers &tile) const {
  const Layout &layout = tile.layout;
  SharedAddressing addressing(d, buffer, offsets, layout.threads());

  Bounds bounds(d, layout);
  LinearMap run = runOf(*this, layout);
  Type element = buffer.type.getTile().getElementType();
  SmallVector<Type> types = wordTypes(element, 1U << run.inputBits());
  for (Bits first : layout.registers(run.reach()))
    if ((first & fixed) == which) {
      Value guard = bounds.contains(first);
      SmallVector<Value> others(guard ? types.size() : 0, d.b.constant(types[0], 0));
      auto words = simt::LoadOp::create(d.b, types, addressing.address(first), guard, others);
      tile.scatter(first, run, fromWords(d.b, words.getWords(), element));
    }
}

} // namespace mlir::tile
