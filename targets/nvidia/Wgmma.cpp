// Hopper's asynchronous products.
#include "pipeline/analysis/Buffers.h"
#include "pipeline/dialect/Simt.h"
#include "pipeline/distribute/Words.h"
#include "pipeline/inference/LayoutRules.h"
#include "pipeline/layout/SharedLayout.h"
#include "targets/nvidia/Hopper.h"
#include "targets/nvidia/Rules.h"

namespace mlir::tile::nvidia {
namespace {

/// Makes the 64-bit descriptors by which wgmma finds an operand in a swizzled buffer.
class Descriptors {
public:
  Descriptors(Distributor &d, Value buffer, Side side, const Layout &result) : b(d.b) {
    auto type = cast<BufferType>(buffer.getType());
    TileShape stored = type.getStored().getShape();
    shape = type.getTile().getShape();
    offsets = type.getOffsets();
    elementBytes = storageBytes(type.getTile());
    runsDownRows = type.getTransposed() == (side == Side::Left);

    SmallVector<Bits> groups(result.threads().getImages());
    std::fill_n(groups.begin(), d.block.laneBits + warpgroupBits, 0);
    Value own =
        b.apply(LinearMap(groups).then(operandMap(side, result.shape(), shape)).then(offsets),
                d.firstOfWarp());
    Value address = simt::LowBitsOp::create(
        b, d.sharedAddress(b.add(d.handleOf(buffer), b.mul(own, elementBytes))));

    // Offsets are in units of 16 bytes. The leading one is read only across a transposed operand's
    // panels.
    uint64_t swizzle = *type.getSwizzle(), mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
    uint64_t panelBytes = swizzle << stored.bits(0), groupBytes = swizzle * swizzleRows;
    low = b.bitOr(b.shiftRightUnsigned(b.bitAnd(address, 0x3FFFF), 4),
                  (runsDownRows ? panelBytes >> 4 : 1) << 16);
    high = groupBytes >> 4 | mode << 30;
  }

  /// For the part that starts at `index`, in this thread's warpgroup.
  Value at(Bits index) {
    Value moved = b.add(low, offsets(index) * elementBytes >> 4);
    return simt::PackOp::create(b, b.getI64Type(), ValueRange{moved, b.i32(int64_t(high))});
  }

  TileShape shape; ///< Of the operand, whichever way it is stored.
  bool runsDownRows;

private:
  ArithBuilder &b;
  LinearMap offsets;
  unsigned elementBytes;
  Value low;
  uint64_t high;
};
} // namespace

/// How many columns one instruction takes: a warpgroup's whole run of them, if it can.
static int64_t instructionColumns(const Layout &result, int64_t registers) {
  // ptxas wants room for one instruction's accumulators in the registers that a thread starts with.
  constexpr int64_t otherRegisters = 32;
  int64_t maxColumns = std::clamp<int64_t>(
      std::bit_floor(uint64_t(2 * std::max<int64_t>(registers - otherRegisters, 0))),
      warpgroupPanel, 256);
  const TileShape &shape = result.shape();
  Bits split = LinearMap(result.warps()).reach() & shape.mask(1);
  int64_t size = shape.size(1);
  if (!split && size <= maxColumns)
    return size;
  return std::min<int64_t>(maxColumns, split ? split & -split : size & -size);
}

static LogicalResult checkReadable(MmaAsyncOp op, Value operand, Side side) {
  auto buffer = dyn_cast<BufferType>(operand.getType());
  if (buffer &&
      (!buffer.getSwizzle().value_or(0) ||
       (buffer.getTransposed() == (side == Side::Left) && storageBytes(buffer.getTile()) != 2)))
    return op.emitError() << "wgmma cannot read " << buffer << ": it needs a swizzle, and k along "
                          << "the rows unless elements have 16 bits";
  return success();
}

LogicalResult distributeOp(MmaAsyncOp op, Distributor &d) {
  if (failed(checkReadable(op, op.getA(), Side::Left)) ||
      failed(checkReadable(op, op.getB(), Side::Right)))
    return failure();
  ArithBuilder &b = d.b;
  const MatrixInstruction &instruction = *instructionOf(op, d.target);
  Registers &sums = d[op];
  const TileShape &shape = sums.layout.shape();
  Descriptors right(d, op.getB(), Side::Right, sums.layout);
  std::optional<Descriptors> left;
  if (!isTile(op.getA()))
    left.emplace(d, op.getA(), Side::Left, sums.layout);
  TileShape leftShape = left ? left->shape : shapeOf(op.getA());

  // Whatever the products read from registers must be complete before the fence.
  struct Product {
    int64_t k;
    Bits first;
    SmallVector<Value> a;
    Value b;
  };
  SmallVector<Product> products;
  int64_t columns =
      instructionColumns(sums.layout, startingRegisters(op->getParentOfType<func::FuncOp>()));
  LinearMap fragment = instruction.c.elementMap(shape);
  for (int64_t k = 0; k < leftShape.size(1); k += instruction.k)
    for (Bits first : sums.layout.registers(fragment.reach())) {
      if (shape.coordinate(first, 1) % columns)
        continue;
      Bits inLeft = operandMap(Side::Left, shape, leftShape)(first) | leftShape.along(1, k);
      Bits inRight = operandMap(Side::Right, shape, right.shape)(first) | right.shape.along(0, k);
      products.push_back(
          {k, first,
           left ? SmallVector{left->at(inLeft)}
                : toWords(b, d[op.getA()].gather(inLeft, instruction.a.elementMap(leftShape))),
           right.at(inRight)});
    }
  bool fromZero =
      matchPattern(op.getAcc(), m_Zero()) || matchPattern(op.getAcc(), m_AnyZeroFloat());
  SmallVector<Value> fenced = fromZero ? SmallVector<Value>() : d[op.getAcc()].all();
  size_t count = fenced.size();
  for (Product &product : products)
    if (!left)
      llvm::append_range(fenced, product.a);
  ValueRange ready = hopper::FenceOp::create(b, ValueRange(fenced).getTypes(), fenced).getResults();
  sums.setAll(fromZero ? d[op.getAcc()].all() : SmallVector<Value>(ready.take_front(count)));

  for (auto [number, product] : llvm::enumerate(products)) {
    SmallVector<Value> accs;
    for (int64_t column = 0; column < columns; column += instruction.n)
      llvm::append_range(accs, sums.gather(product.first + column, fragment));
    ValueRange a = left ? ValueRange(product.a)
                        : ready.slice(count + number * product.a.size(), product.a.size());
    ValueRange results = hopper::WgmmaOp::create(b, ValueRange(accs).getTypes(), a, product.b, accs,
                                                 op.getB().getType().getTile().getElementType(),
                                                 left && left->runsDownRows, right.runsDownRows,
                                                 fromZero && product.k == 0)
                             .getResults();
    size_t each = size_t{1} << fragment.inputBits();
    for (int64_t column = 0; column < columns;
         column += instruction.n, results = results.drop_front(each))
      sums.scatter(product.first + column, fragment, results.take_front(each));
  }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  return success();
}

void distributeOp(MmaWaitOp op, Distributor &d) {
  SmallVector<Value> accs;
  for (Value tile : op.getAccs())
    llvm::append_range(accs, d[tile].all());
  ValueRange done =
      hopper::WaitOp::create(d.b, ValueRange(accs).getTypes(), accs, op.getPending()).getResults();
  for (Value tile : op.getResults()) {
    size_t count = d.layoutOf(tile).registers().size();
    d[tile].setAll(done.take_front(count));
    done = done.drop_front(count);
  }
}

static bool isReadByWgmma(Value buffer) {
  return llvm::any_of(allocationsOf(buffer), [](AllocOp alloc) {
    return llvm::any_of(accessesOf(alloc), llvm::IsaPred<MmaAsyncOp>);
  });
}

void publishToWgmma(ValueRange buffers, Distributor &d) {
  if (llvm::any_of(buffers, isReadByWgmma))
    fenceProxies(d);
}

void fenceProxies(Distributor &d) {
  NVVM::FenceProxyOp::create(
      d.b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(d.b.getContext(), NVVM::SharedSpace::shared_cta));
}

} // namespace mlir::tile::nvidia
