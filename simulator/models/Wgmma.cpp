// wgmma, from the PTX ISA's "Asynchronous Warpgroup Level Matrix Multiply-Accumulate Instructions".
//
// A product's operands count as being read until the wait that covers it. Until then its results
// are tickets: NaNs that only another product or that wait can turn into the sums.
#include "simulator/models/Matrix.h"
#include "simulator/models/Models.h"
#include "simulator/models/SharedOperands.h"
#include "targets/nvidia/hopper/Hopper.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::sim {
namespace {

constexpr unsigned warpSize = 32, groupSize = 128, rows = 64;

/// One thread's products.
struct Products : State {
  static constexpr uint32_t ticketMark = 0x7FD00000, ticketNumbers = 1 << 20;

  explicit Products(Thread &thread) : thread(thread), open{thread.block.cluster.newActor(), 1} {}

  uint32_t hide(uint32_t sum) {
    uint32_t ticket = ticketMark + issued++ % ticketNumbers;
    hidden[ticket] = {sum, open.time};
    return ticket;
  }
  /// The sum that `bits` is a ticket for, if its group is no later than `group`. Otherwise `bits`.
  uint32_t redeem(uint32_t bits, uint32_t group) {
    auto found = bits - ticketMark < ticketNumbers ? hidden.find(bits) : hidden.end();
    if (found == hidden.end() || found->second.group > group)
      return bits;
    bits = found->second.sum;
    hidden.erase(found);
    return bits;
  }

  void finish() override {
    if (!hidden.empty())
      throw Fault(last, "missing wait: {0} ends, and has not waited for the results of a product",
                  thread.name());
  }

  struct Hidden {
    uint32_t sum, group;
  };
  Thread &thread;
  Moment open; ///< The group that products join. The warpgroup's first thread speaks for all.
  DenseMap<uint32_t, Hidden> hidden;
  uint32_t issued = 0;
  bool fenced = false;
  Operation *last = nullptr;
};

Products &leaderOf(Thread &thread) {
  return thread.block.threads[thread.number / groupSize * groupSize].state<Products>();
}

class Issue {
public:
  Issue(hopper::WgmmaOp op, ArrayRef<Call *> threads)
      : op(op), threads(threads), first(threads[0]->thread),
        reader(op.getOperandType().isF32() ? FloatTF32Type::get(op.getContext())
                                           : op.getOperandType()),
        columns(2 * op.getAccs().size()), depth(32 / reader.bytes),
        product(rows, columns, depth, reader,
                reader.bytes == 1 ? Adder{depth, 13, 13} : Adder{depth, 25}),
        start(first.clock) {
    // Any of the four warps may be the first to read.
    for (unsigned thread = warpSize; thread < groupSize; thread += warpSize)
      start.meet(threads[thread]->thread.clock);
  }

  void run() {
    if (op.getA().size() == 1)
      readShared(op.getA()[0], rows, op.getTransposedA(),
                 [&](unsigned row, unsigned k, double x) { product.setA(row, k, x); });
    else
      readRegisters();
    readShared(op.getB(), columns, op.getTransposedB(),
               [&](unsigned column, unsigned k, double x) { product.setB(k, column, x); });

    OperandRange accs = op.getAccs();
    for (auto [thread, own] : llvm::enumerate(threads)) {
      Products &products = own->thread.state<Products>();
      if (!products.fenced)
        throw Fault(op, "{0} starts a product with no wgmma.fence before it", own->thread.name());
      products.last = op;
      for (unsigned i = 0; i < accs.size(); ++i) {
        uint32_t acc = products.redeem(read<uint32_t>(own->operand(accs, i)), products.open.time);
        acc = product.addTo(op.getOverwrites() ? 0 : acc, rowOf(thread, i / 2 % 2),
                            i / 4 * 8 + thread % 4 * 2 + i % 2);
        own->give(products.hide(acc), i);
      }
    }
  }

private:
  static unsigned rowOf(unsigned thread, unsigned half) {
    return thread / warpSize * 16 + thread % warpSize / 4 + half * 8;
  }

  void readRegisters() {
    unsigned perWord = 4 / reader.bytes;
    for (auto [thread, own] : llvm::enumerate(threads))
      for (unsigned word = 0; word < 4; ++word)
        for (unsigned i = 0; i < perWord; ++i)
          product.setA(rowOf(thread, word % 2), (thread % 4 + word / 2 * 4) * perWord + i,
                       reader(own->operand(op.getA(), word), i));
  }

  void readShared(Value operand, unsigned outers, bool transposed,
                  function_ref<void(unsigned, unsigned, double)> set) {
    uint64_t bits = (*threads[0])[operand];
    for (Call *own : threads)
      if ((*own)[operand] != bits)
        throw Fault(op, "divergent warp: {0} and {1} give one product different descriptors",
                    first.name(), own->thread.name());
    requireModelled(*threads[0], !(bits >> 49 & 7), "a base offset");
    Access access{op, &first, leaderOf(first).open, Access::Kind::Proxy, false};
    SharedOperand{bits, outers, reader.bytes, transposed}.read(
        first.block, access, start,
        [&](unsigned outer, unsigned k, const std::byte *at) { set(outer, k, reader(at, 0)); });
  }

  hopper::WgmmaOp op;
  ArrayRef<Call *> threads;
  Thread &first;
  ElementReader reader;
  unsigned columns, depth;
  Product product;
  Clock start;
};

void wgmma(hopper::WgmmaOp op, Call &call) {
  call.thread.together(groupSize, [&](ArrayRef<Call *> threads) {
    if (threads.size() < groupSize)
      throw Fault(op, "divergent warp: {0} is not in a whole warpgroup", call.thread.name());
    Issue(op, threads).run();
  });
}

void fenceProducts(hopper::FenceOp op, Call &call) {
  call.thread.state<Products>().fenced = true;
  for (unsigned i = 0; i < op.getNumResults(); ++i)
    call.give(read<uint32_t>(call.operand(i)), i);
}

void commitProducts(NVVM::WgmmaGroupSyncAlignedOp, Call &call) {
  Products &products = call.thread.state<Products>();
  ++products.open.time;
  products.fenced = false;
}

void awaitProducts(hopper::WaitOp op, Call &call) {
  Products &products = call.thread.state<Products>();
  uint32_t done = lastGroupDone(products.open, op.getPending());
  call.thread.clock.advanceTo({leaderOf(call.thread).open.actor, done});
  for (unsigned i = 0; i < op.getNumResults(); ++i)
    call.give(products.redeem(read<uint32_t>(call.operand(i)), done), i);
}

} // namespace

Model findWgmmaModel(Operation *op) {
  return chooseModel(op, wgmma, fenceProducts, commitProducts, awaitProducts);
}

} // namespace mlir::tile::sim
