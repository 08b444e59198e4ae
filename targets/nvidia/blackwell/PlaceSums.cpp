// A *chain* is the values through which one matrix of sums passes, from product to product, by way
// of waits and loops. Each has one use, so one set of cells serves them all.

#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Loops.h"
#include "pipeline/ir/Schedule.h"
#include "targets/nvidia/blackwell/Passes.h"
#include "targets/nvidia/blackwell/Sums.h"

namespace mlir::tile {

#define GEN_PASS_DEF_PLACESUMS
#include "targets/nvidia/blackwell/Passes.h.inc"

namespace nvidia {
namespace {

constexpr unsigned accOperand = 2;

/// The ops of a block that follow `first` and come before `last`.
auto opsBetween(Operation *first, Operation *last) {
  return llvm::make_pointer_range(
      llvm::make_range(std::next(first->getIterator()), last->getIterator()));
}

struct Chain {
  /// Goes on through `use`, if it can.
  bool enter(OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto loop = dyn_cast<scf::ForOp>(user))
      return enterLoop(loop, use);
    if (auto product = dyn_cast<MmaAsyncOp>(user)) {
      if (use.getOperandNumber() != accOperand ||
          (!products.empty() && products[0].getInstruction() != product.getInstruction()))
        return false;
      products.push_back(product), values.push_back(product);
      running = product;
      return true;
    }
    auto wait = dyn_cast<MmaWaitOp>(user);
    if (!wait)
      return false;
    values.push_back(wait.getResult(use.getOperandNumber()));
    bool isBeside = running && running->getBlock() == wait->getBlock();
    if (int64_t(wait.getPending()) <=
        (isBeside ? llvm::count_if(opsBetween(running, wait), llvm::IsaPred<MmaAsyncOp>) : 0))
      running = nullptr;
    return true;
  }

  /// Goes on for as long as it can. Unless a loop carries the sums, they make room for any other
  /// product that comes before their next.
  void extend(bool isCarried) {
    auto multiplies = [](Operation *op) { return containsOp(op, llvm::IsaPred<MmaAsyncOp>); };
    while (values.back().hasOneUse()) {
      OpOperand &use = *values.back().use_begin();
      Operation *user = use.getOwner();
      if (user->getBlock() != values.back().getParentBlock() ||
          (!isCarried && !isa<MmaWaitOp>(user) &&
           llvm::any_of(opsBetween(values.back().getDefiningOp(), user), multiplies)) ||
          !enter(use))
        return;
    }
  }

  OpOperand *head;
  SmallVector<Value> values = {};
  SmallVector<MmaAsyncOp> products = {};
  Operation *running = nullptr; ///< The product, or its loop, that no wait has covered yet.

private:
  bool enterLoop(scf::ForOp loop, OpOperand &init) {
    BlockArgument carried = loop.getTiedLoopRegionIterArg(&init);
    if (!carried)
      return false;
    Chain inside = *this;
    inside.values.push_back(carried);
    inside.extend(/*isCarried=*/true);
    if (inside.products.size() == products.size() || !inside.values.back().hasOneUse() ||
        loop.getTiedLoopYieldedValue(carried)->get() != inside.values.back())
      return false;
    inside.running = running || inside.running ? loop : nullptr;
    inside.values.push_back(loop.getTiedLoopResult(&init));
    *this = std::move(inside);
    return true;
  }
};

std::vector<Chain> chainsOf(func::FuncOp kernel) {
  std::vector<Chain> chains;
  DenseSet<Value> taken;
  auto start = [&](OpOperand &head, Value next) {
    if (Chain chain{&head}; isTile(next) && !taken.contains(next) && chain.enter(head)) {
      chain.extend(/*isCarried=*/false);
      taken.insert_range(chain.values);
      chains.push_back(std::move(chain));
    }
  };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto product = dyn_cast<MmaAsyncOp>(op))
      start(product.getAccMutable(), product);
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      for (OpOperand &init : loop.getInitArgsMutable())
        start(init, loop.getTiedLoopResult(&init));
  });
  return chains;
}

/// A wait for all products, just after `op`.
MmaWaitOp waitAfter(Operation *op) {
  if (auto next = dyn_cast_if_present<MmaWaitOp>(op->getNextNode()); next && !next.getPending())
    return next;
  ArithBuilder b(op);
  b.setInsertionPointAfter(op);
  return MmaWaitOp::create(b, TypeRange(), ValueRange(), 0, ValueRange());
}

class SumPlacer {
public:
  SumPlacer(func::FuncOp kernel, const Target &target) : kernel(kernel), target(target) {}

  void run(ArrayRef<MmaAsyncOp> products) {
    std::vector<Chain> chains = chainsOf(kernel);
    for (MmaAsyncOp product : products)
      queueFor(product), storeOperands(product);
    for (Chain &chain : chains)
      place(chain);
    llvm::for_each(products, [&](MmaAsyncOp product) { replace(product); });
    kernel.walk([&](MmaWaitOp wait) { replace(wait); });
  }

private:
  static void store(ArithBuilder &b, Value tile, Value cells, const Layout &layout) {
    blackwell::StoreOp::create(b, tile, cells, toAttribute(b.getContext(), layout));
  }

  /// Each role counts its own products.
  Value queueFor(Operation *op) {
    Value &queue = queues[roleAround(op)];
    ArithBuilder b(op->getLoc(), OpBuilder::atBlockBegin(&kernel.front()));
    return queue = queue ? queue
                         : QueueOp::create(
                               b, b.getType<QueueType>(Engine::Tensor, blackwell::queueSlots));
  }

  /// Cells that nothing else touches until `product` has ended. If that happens only in the next
  /// trip of its loop, trips take turns at two.
  Value cellsUntilEndOf(MmaAsyncOp product, blackwell::CellsType type) {
    uint64_t started = 0;
    auto covers = [&](Operation &op) {
      started += isa<MmaAsyncOp>(op);
      return isa<MmaWaitOp>(op) && cast<MmaWaitOp>(op).getPending() <= started;
    };
    Block &block = *product->getBlock();
    auto later = std::find_if(std::next(product->getIterator()), block.end(), covers);
    auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
    if (later != block.end() || !loop || llvm::none_of(block, covers)) {
      ArithBuilder b(product);
      return used[later != block.end() ? &*later : waitAfter(product)].emplace_back(
          allocateCells(b, type));
    }
    ArithBuilder b(loop);
    Value both = used[waitAfter(loop)].emplace_back(allocateCells(b, type.withSlots(2)));
    b.setInsertionPoint(product);
    Value trip = b.divUnsigned(b.sub(loop.getInductionVar(), loop.getLowerBound()), loop.getStep());
    return blackwell::SlotOp::create(b, both, b.bitAnd(b.convert(trip, b.getI32Type()), 1));
  }

  void storeOperands(MmaAsyncOp product) {
    const MatrixInstruction &instruction = *instructionOf(product, target);
    auto put = [&](OpOperand &operand, blackwell::CellsType type, const Layout &layout) {
      Value cells = cellsOf[&operand] = cellsUntilEndOf(product, type);
      ArithBuilder b(product);
      store(b, operand.get(), cells, layout);
    };
    Side side = instruction.leadingSide();
    if (OpOperand &leading = product->getOpOperand(unsigned(side)); isTile(leading.get()))
      put(leading, cellsFor(leading.get(), instruction),
          operandLayout(instruction, side, shapeOf(leading.get()), layoutOfSums(product)));
    for (auto [isRight, scales] : llvm::enumerate(product.getScalesMutable())) {
      auto type = blackwell::CellsType::get(kernel.getContext(), tileTypeOf(scales.get()),
                                            blackwell::quarterLanes, isRight, 1);
      put(scales, type, blackwell::layoutOfScales(type.getLayout(), blockAt(product)));
    }
  }

  /// The chain's values become flags, which say whether the cells have been filled.
  void place(Chain &chain) {
    MmaAsyncOp first = chain.products[0];
    Layout layout = layoutOfSums(first);
    ArithBuilder b(chain.head->getOwner());
    b.setLoc(first.getLoc());
    Value start = chain.head->get(), end = chain.values.back();
    Value cells = allocateCells(b, cellsFor(start, *instructionOf(first, target)));
    if (!isZero(start))
      store(b, start, cells, layout);
    chain.head->set(b.boolean(!isZero(start)));
    for (MmaAsyncOp product : chain.products)
      cellsOf[&product.getAccMutable()] = cells;

    Operation *last = chain.running ? waitAfter(end.getDefiningOp()) : end.getDefiningOp();
    if (isa<MmaWaitOp>(last))
      used[last].push_back(cells);
    auto uses = llvm::to_vector(llvm::make_pointer_range(end.getUses()));
    for (Value value : chain.values)
      value.setType(b.getI1Type());
    b.setInsertionPointAfter(last);
    bool surelyRuns = llvm::any_of(chain.products, [&](MmaAsyncOp product) {
      return product->getBlock() == last->getBlock();
    });
    Value sums =
        loadSums(b, cells, layout, surelyRuns || !isZero(start) ? b.boolean(true) : end, start);
    for (OpOperand *use : uses)
      if (use->getOwner() != last)
        use->set(sums);
      else
        last->getResult(use->getOperandNumber()).replaceAllUsesWith(sums);
  }

  void replace(MmaAsyncOp product) {
    auto placed = [&](OpOperand &operand) { return cellsOf.lookup_or(&operand, operand.get()); };
    ArithBuilder b(product);
    BarrierOp::create(b);
    blackwell::MmaOp::create(b, placed(product.getAMutable()), placed(product.getBMutable()),
                             placed(product.getAccMutable()), product->getOperand(accOperand),
                             llvm::map_to_vector(product.getScalesMutable(), placed),
                             queueFor(product), product.getInstruction());
    product->getResult(0).replaceAllUsesWith(b.boolean(true));
    product.erase();
  }

  void replace(MmaWaitOp wait) {
    SmallVector<Value> all = used.lookup(wait);
    llvm::append_range(all, wait.getBuffers());
    ArithBuilder b(wait);
    blackwell::WaitOp::create(b, queueFor(wait), wait.getPending(), all);
    wait->replaceAllUsesWith(wait.getAccs());
    wait.erase();
  }

  func::FuncOp kernel;
  const Target &target;
  DenseMap<Region *, Value> queues;
  DenseMap<OpOperand *, Value> cellsOf;           ///< For the operands of products.
  DenseMap<Operation *, SmallVector<Value>> used; ///< The cells that each wait sets free.
};

} // namespace
} // namespace nvidia

namespace {
struct PlaceSumsPass : impl::PlaceSumsBase<PlaceSumsPass> {
  void runOnTileKernel() override {
    func::FuncOp kernel = getOperation();
    if (failed(blockOf(kernel)))
      return signalPassFailure();
    const Target &target = *targetOf(kernel);
    SmallVector<MmaAsyncOp> products;
    kernel.walk([&](MmaAsyncOp product) { products.push_back(product); });
    for (MmaAsyncOp product : products)
      if (failed(checkInstruction(product, blockAt(product), target)))
        return signalPassFailure();
    if (target.chip.tensorColumns)
      nvidia::SumPlacer(kernel, target).run(products);
  }
};
} // namespace

} // namespace mlir::tile
