#include "pipeline/transforms/layouts/SplitScans.h"

#include "pipeline/analysis/Combining.h"
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

/// Gives threads the other dimensions first, and of the scan's own its highest bits.
static Layout awayFromScan(const TileShape &shape, BlockShape block, unsigned dim) {
  return *Layout::forAnyWarps(
      shape, block, /*mayCopy=*/true, [&](const TileShape &part, BlockShape even) {
        SmallVector<Bits> bits = splitBits(part.mask(dim));
        llvm::append_range(bits, splitBits(part.allBits() & ~part.mask(dim)));
        bits.insert(bits.begin(), even.threadBits(), 0);
        return std::optional(
            Layout(part, LinearMap(ArrayRef(bits).take_back(even.threadBits())), even.laneBits));
      });
}

/// The layout in which each warp has all of the dimension, in its spare lanes as far as they go.
static Layout wholeInEachWarp(const Layout &layout, unsigned dim) {
  SmallVector<Bits> threads(layout.threads().getImages());
  Bits along = layout.shape().mask(dim);
  auto lanes = MutableArrayRef(threads).take_front(layout.lanes().size());
  for (Bits &warp : MutableArrayRef(threads).drop_front(lanes.size()))
    warp &= ~along;
  Bits spare = along & ~LinearMap(lanes).reach();
  for (Bits &lane : lanes)
    if (!lane)
      lane = spare & -spare, spare &= ~lane;
  return {layout.shape(), LinearMap(threads), unsigned(lanes.size())};
}

namespace {
/// The scan's dimension, as runs that each lie within a warp.
struct Runs {
  Runs(ScanOp op, const Layout &layout) {
    const TileShape &shape = layout.shape();
    unsigned dim = op.getDim();
    Bits distant = warpsAlongScan(op, layout);
    int64_t size = shape.size(dim);
    length = std::min(size & -size, shape.coordinate(distant & -distant, dim));
    SmallVector<int64_t> sizes(shape.getSizes());
    sizes[dim] /= length;
    sizes.insert(sizes.begin() + dim + 1, length);
    elements = layout.mapped(LinearMap::identity(shape.indexBits()), ArrayRef(sizes));
    sizes[dim + 1] = 1;
    totals = elements.mapped(elements.shape().mapTo(ArrayRef(sizes)), ArrayRef(sizes));
    gathered = wholeInEachWarp(totals, dim);
  }

  int64_t length;
  Layout elements, totals, gathered;
};

class ScanSplitter {
public:
  ScanSplitter(ScanOp op,
               function_ref<void(ConvertLayoutOp, const Layout &, const Layout &)> converted)
      : op(op), b(op), converted(converted) {}

  Value scan(Value tile, const Layout &layout, bool mayConvert) {
    if (!warpsAlongScan(op, layout))
      return within(tile, layout, op.getDim(), op.getExclusive());
    Runs runs(op, layout);
    // Each warp holds all the totals, so with short runs another layout is the cheaper.
    constexpr size_t fewRegisters = 8;
    if (mayConvert &&
        runs.gathered.registers().size() > std::max(fewRegisters, layout.registers().size())) {
      Layout better = awayFromScan(layout.shape(), blockAt(op), op.getDim());
      return convert(scan(convert(tile, layout, better), better, /*mayConvert=*/false), better,
                     layout);
    }
    unsigned inner = op.getDim() + 1;
    Value elements = reshape(tile, runs.elements);
    Value local = within(elements, runs.elements, inner, op.getExclusive());
    Value inclusive = op.getExclusive() ? join(local, elements, runs.elements) : local;
    SmallVector<int64_t> last(runs.elements.shape().rank(), 0);
    last[inner] = runs.length - 1;
    Value totals = laidOut(SliceOp::create(b, typeIn(runs.totals), inclusive, last), runs.totals);
    Value earlier = within(convert(totals, runs.totals, runs.gathered), runs.gathered, op.getDim(),
                           /*isExclusive=*/true);
    Value spread = vector::BroadcastOp::create(b, typeIn(runs.elements),
                                               convert(earlier, runs.gathered, runs.totals));
    return reshape(join(laidOut(spread, runs.elements), local, runs.elements), layout);
  }

private:
  static Value laidOut(Value tile, const Layout &layout) { return setLayout(tile, layout), tile; }

  VectorType typeIn(const Layout &layout) {
    return VectorType::get(layout.shape().getSizes(), op.getType().getElementType());
  }

  Value reshape(Value tile, const Layout &layout) {
    return laidOut(vector::ShapeCastOp::create(b, typeIn(layout), tile), layout);
  }

  Value within(Value tile, const Layout &layout, unsigned dim, bool isExclusive) {
    return laidOut(ScanOp::create(b, op.getKind(), tile, dim, isExclusive), layout);
  }

  Value join(Value x, Value y, const Layout &layout) {
    return laidOut(combine(b, op.getKind(), x, y), layout);
  }

  Value convert(Value tile, const Layout &from, const Layout &to) {
    auto conversion = ConvertLayoutOp::create(b, tile.getType(), tile, Value());
    converted(conversion, from, to);
    return laidOut(conversion, to);
  }

  ScanOp op;
  ArithBuilder b;
  function_ref<void(ConvertLayoutOp, const Layout &, const Layout &)> converted;
};
} // namespace

void splitScan(ScanOp op, const Layout &layout,
               function_ref<void(ConvertLayoutOp, const Layout &, const Layout &)> converted) {
  if (!warpsAlongScan(op, layout))
    return;
  op.replaceAllUsesWith(
      ScanSplitter(op, converted).scan(op.getSource(), layout, /*mayConvert=*/true));
  op.erase();
}

} // namespace mlir::tile
