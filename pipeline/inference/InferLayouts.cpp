// Layout inference has two halves.
//
//  1. Forwards, anchors give preferences to what is computed from them (Preferences.h).
//  2. Backwards, each op takes a layout and asks its operands for theirs. An op's users have all
//     asked by then, so it can choose between working in the layout that they want, being computed
//     once for each layout, and keeping its preference at the price of a conversion.
#include "pipeline/Passes.h"
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/dialect/Annotations.h"
#include "pipeline/inference/Preferences.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTS
#include "pipeline/Passes.h.inc"

/// A row, a column or a single element: cheap to hold and to read more than once.
static bool isThin(const TileShape &shape) {
  return llvm::count_if(shape.getSizes(), [](int64_t size) { return size > 1; }) <= 1;
}

static bool widens(Operation *op) {
  return isElementwise(op) && op->getNumOperands() == 1 &&
         storageBytes(op->getOperand(0).getType()) < storageBytes(op->getResult(0).getType());
}

namespace {
class Assigner {
public:
  Assigner(const Preferences &preferences, const Target &target)
      : preferences(preferences), target(target) {}

  void assign(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
      if (op->getNumRegions() || isa<MmaWaitOp>(op))
        assignTies(op);
      else if (auto pin = dyn_cast<PinOp>(op))
        assignPin(pin);
      else if (leadingOperand(op))
        assignByOperand(op);
      else if (!definedTiles(op).empty())
        assignByResult(op);
  }

  /// Checks that no conversion has come between two pins, and takes the pins out.
  LogicalResult finish(func::FuncOp kernel) {
    for (auto [conversion, source] : conversions)
      for (OpOperand &use : conversion->getUses())
        if (failed(checkPins(use, source)))
          return failure();
    kernel.walk([](PinOp pin) {
      pin.replaceAllUsesWith(pin.getSource());
      pin.erase();
    });
    return success();
  }

private:
  /// `use` gets `source` converted.
  LogicalResult checkPins(OpOperand &use, Value source) const {
    Operation *user = use.getOwner();
    Value made = isa<PinOp>(user) || isElementwise(user) ? user->getResult(0) : Value();
    for (const Tie &tie :
         tiesOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user))
      made = llvm::is_contained(tie.sources, &use) ? tie.values[0] : made;
    Operation *first = preferences.pinOf(source),
              *second = made ? preferences.pinOf(made) : nullptr;
    if (!first || !second || *preferences.of(source) == *preferences.of(made))
      return success();
    InFlightDiagnostic error = user->emitError(
        "two pinned layouts meet here; put a tile.convert_layout on one side, or remove a pin");
    for (auto [pin, tile] : {std::pair(first, source), std::pair(second, made)})
      error.attachNote(pin->getLoc())
          << "this pin gives " << toAttribute(pin->getContext(), *preferences.of(tile));
    return error;
  }

  void assignPin(PinOp pin) {
    Layout layout = preferences.orDefault(pin);
    settle(pin, layout);
    requestOperands(pin, layout);
  }

  struct Request {
    Layout layout;
    SmallVector<OpOperand *> uses;
  };

  void request(OpOperand &use, const Layout &layout) {
    SmallVector<Request> &list = requests[use.get()];
    auto *found = llvm::find_if(list, [&](const Request &one) { return one.layout == layout; });
    (found == list.end() ? list.emplace_back(layout) : *found).uses.push_back(&use);
  }

  void requestOperands(Operation *op, const Layout &layout) {
    for (OpOperand &operand : op->getOpOperands())
      if (isTile(operand.get()))
        request(operand, requiredLayout(operand, layout, target));
  }

  /// Gives `tile` its layout, and converts it for the users that want another.
  void settle(Value tile, const Layout &layout) {
    setLayout(tile, layout);
    OpBuilder b(tile.getContext());
    b.setInsertionPointAfterValue(tile);
    for (const Request &wanted : requests.lookup(tile)) {
      if (wanted.layout == layout)
        continue;
      Value converted = ConvertLayoutOp::create(b, tile.getLoc(), tile.getType(), tile, Value());
      setLayout(converted, wanted.layout);
      conversions.emplace_back(converted.getDefiningOp(), tile);
      for (OpOperand *use : wanted.uses)
        use->set(converted);
    }
  }

  Layout preferredOrRequested(Value tile) {
    const SmallVector<Request> &wanted = requests[tile];
    return preferences.of(tile) || wanted.empty() ? preferences.orDefault(tile) : wanted[0].layout;
  }

  void assignTies(Operation *op) {
    SmallVector<Tie> ties = tiesOf(op);
    SmallVector<Layout> layouts;
    for (const Tie &tie : ties) {
      layouts.push_back(preferredOrRequested(tie.values[0]));
      for (OpOperand *source : tie.sources)
        request(*source, layouts.back());
    }
    for (Region &region : llvm::reverse(op->getRegions()))
      for (Block &block : region)
        assign(block);
    for (auto [tie, layout] : llvm::zip(ties, layouts))
      for (Value value : tie.values)
        settle(value, layout);
  }

  void assignByOperand(Operation *op) {
    Value operand = leadingOperand(op);
    Layout layout = preferences.orDefault(operand);
    if (auto store = dyn_cast<StoreOp>(op)) {
      Layout coalesced = preferences.coalesced(store);
      bool serves = isCoalesced(store, layout) || layout.shape().elements() <= threads(layout);
      if (!serves || canProduce(operand, coalesced))
        layout = coalesced;
    } else if (auto async = dyn_cast<StoreAsyncOp>(op)) {
      layout = preferences.ofResult(async.getInstruction(), layout.shape()).value_or(layout);
    } else if (auto reduction = dyn_cast<ReduceOp>(op)) {
      settle(reduction, reducedLayout(reduction, layout, target.chip));
    } else if (auto slice = dyn_cast<SliceOp>(op)) {
      settle(slice, slicedLayout(slice, layout));
    } else if (auto conversion = dyn_cast<ConvertLayoutOp>(op)) {
      Layout result = preferredOrRequested(conversion);
      if (canProduce(operand, result))
        layout = result;
      settle(conversion, result);
    }
    requestOperands(op, layout);
  }

  void assignByResult(Operation *op) {
    Value first = op->getResult(0);
    SmallVector<Request> wanted = requests.lookup(first);
    bool movable =
        op->getNumResults() == 1 && !isa<AtomicOp>(op) && !wanted.empty() &&
        llvm::all_of(wanted, [&](const Request &one) { return canProduce(first, one.layout); });
    bool copyable = !preferences.of(first) || isThin(shapeOf(first));
    if (movable && (wanted.size() == 1 || copyable))
      return produceEach(op, wanted);

    // A conversion costs less before a value is widened.
    Layout layout =
        widens(op) && wanted.size() == 1 ? wanted[0].layout : preferredOrRequested(first);
    for (Value result : op->getResults())
      settle(result, layout);
    requestOperands(op, layout);
  }

  void produceEach(Operation *op, ArrayRef<Request> wanted) {
    for (const Request &one : llvm::reverse(wanted)) {
      Operation *copy = &one == &wanted.front() ? op : OpBuilder(op).clone(*op);
      setLayout(copy->getResult(0), one.layout);
      for (OpOperand *use : one.uses)
        use->set(copy->getResult(0));
      requestOperands(copy, one.layout);
    }
  }

  static int64_t threads(const Layout &layout) {
    return int64_t{1} << layout.threads().inputBits();
  }

  /// Whether `tile` can be had in `layout` with no conversion, and no wasteful access.
  bool canProduce(Value tile, const Layout &layout) {
    const Layout *preferred = preferences.of(tile);
    if (!preferred || *preferred == layout)
      return true;
    Operation *op = tile.getDefiningOp();
    if (auto load = dyn_cast_if_present<LoadOp>(op))
      return isCoalesced(load, layout) || layout.shape().elements() <= threads(layout) ||
             (isThin(layout.shape()) && layout.threads().ignored());
    if (!op || !(isElementwise(op) || sourceIndexOf(op)))
      return false;
    std::pair<Value, Attribute> key{tile, toAttribute(tile.getContext(), layout)};
    if (auto found = producible.find(key); found != producible.end())
      return found->second;
    bool all = llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
      return !isTile(operand.get()) ||
             canProduce(operand.get(), requiredLayout(operand, layout, target));
    });
    return producible[key] = all;
  }

  const Preferences &preferences;
  const Target &target;
  DenseMap<Value, SmallVector<Request>> requests;
  SmallVector<std::pair<Operation *, Value>> conversions;
  DenseMap<std::pair<Value, Attribute>, bool> producible;
};

struct InferLayoutsPass : impl::InferLayoutsBase<InferLayoutsPass> {
  void runOnOperation() override {
    if (isThreadKernel(getOperation()))
      return;
    func::FuncOp kernel = getOperation();
    FailureOr<BlockShape> block = blockOf(kernel);
    if (failed(block))
      return signalPassFailure();
    const Target &target = *targetOf(kernel);
    FailureOr<Preferences> preferences = Preferences::find(kernel, *block, target);
    if (failed(preferences))
      return signalPassFailure();
    Assigner assigner(*preferences, target);
    assigner.assign(kernel.front());
    if (failed(assigner.finish(kernel)))
      signalPassFailure();
  }
};
} // namespace
} // namespace mlir::tile
