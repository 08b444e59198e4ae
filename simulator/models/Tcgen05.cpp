// tcgen05.mma and tcgen05.commit, from the PTX ISA's "TensorCore 5th Generation Family
// Instructions".
//
// A product's sums are there at once, but its accesses count as going on until a thread has seen a
// later commit arrive.
#include "pipeline/ir/Simt.h"
#include "simulator/models/Matrix.h"
#include "simulator/models/Mbarrier.h"
#include "simulator/models/Models.h"
#include "simulator/models/SharedOperands.h"
#include "simulator/models/TensorMemory.h"

namespace mlir::tile::sim {
namespace {

/// One thread's products. Only those of one kind, shape and accumulator run in order, as a stream.
struct Streams : State {
  explicit Streams(Thread &) {}
  std::map<std::tuple<StringRef, uint32_t, unsigned, unsigned>, Moment> last;
};

/// What an instruction descriptor says.
struct Description {
  explicit Description(uint32_t bits)
      : bits(bits), rows(field(24, 5) * 16), columns(field(17, 6) * 8),
        formats{field(7, 3), field(10, 3)}, areTransposed{field(15, 1) != 0, field(16, 1) != 0} {}
  unsigned field(unsigned first, unsigned width) const {
    return bits >> first & ((1 << width) - 1);
  }

  uint32_t bits;
  unsigned rows, columns;
  std::array<unsigned, 2> formats;
  std::array<bool, 2> areTransposed;
};

/// Null for a format that has no model.
Type operandTypeOf(Builder b, StringRef kind, unsigned format) {
  const std::tuple<StringRef, unsigned, Type> table[] = {
      {"f16", 0, b.getF16Type()},
      {"f16", 1, b.getBF16Type()},
      {"tf32", 2, b.getTF32Type()},
      {"i8", 1, b.getI8Type()},
      {"f8f6f4", 0, b.getType<Float8E4M3FNType>()},
      {"f8f6f4", 1, b.getType<Float8E5M2Type>()},
      {"mxf8f6f4", 0, b.getType<Float8E4M3FNType>()},
      {"mxf8f6f4", 1, b.getType<Float8E5M2Type>()},
      {"mxf4", 1, b.getType<Float4E2M1FNType>()}};
  for (auto [own, number, type] : table)
    if (own == kind && number == format)
      return type;
  return nullptr;
}

/// The operands that the plain and the scaled instruction have in common.
struct Request {
  StringRef kind;
  NVVM::CTAGroupKind group;
  Value sums, a, b, description, accumulates;
  std::array<Value, 2> scales = {};
};

class TensorIssue {
public:
  TensorIssue(const Request &request, Call &call)
      : request(request), call(call), thread(call.thread), says(call[request.description]),
        blocks(request.group == NVVM::CTAGroupKind::CTA_2 ? 2 : 1), rows(says.rows / blocks),
        reader(checkedType()), isPacked(request.kind == "mxf4"),
        depth((SharedOperand::depthBytes << isPacked) / reader.bytes),
        start(thread.state<TensorOrder>().clock) {
    thread.block.state<TensorMemory>().noteGroup(call, request.group);
    auto [stream, isNew] = thread.state<Streams>().last.try_emplace(
        {request.kind, uint32_t(call[request.sums]), says.rows, says.columns});
    if (isNew)
      stream->second.actor = thread.block.cluster.newActor();
    ++stream->second.time;
    done = stream->second;
  }

  void run() {
    // No measurement says how scaled terms are aligned, so their sum is exact.
    Product product(rows, says.columns, depth, reader, isScaled() ? Adder{} : Adder{depth, 25});
    for (unsigned part : llvm::seq(blocks))
      readRight(product, part);
    for (unsigned part : llvm::seq(blocks))
      readLeft(product, blockOf(part)), addTo(product, blockOf(part));
  }

private:
  bool isScaled() const { return bool(request.scales[0]); }
  bool isLeftShared() const { return request.a.getType().isInteger(); }

  ThreadBlock &blockOf(unsigned part) const {
    return thread.block.cluster.blocks[thread.block.rank / blocks * blocks + part];
  }

  void require(bool holds, const char *rule) const {
    if (!holds)
      throw Fault(call.op, "bad descriptor: {0} describes a product of {1} x {2} as {3:x}, but {4}",
                  thread.name(), says.rows, says.columns, says.bits, rule);
  }

  Type checkedType() const {
    Type type = operandTypeOf(Builder(call.op), request.kind, says.formats[0]);
    requireModelled(call, type && says.formats[0] == says.formats[1], "these formats");
    requireModelled(call, !says.field(0, 4) && !says.field(13, 2) && !says.field(31, 1),
                    "sparsity, saturation or negation");
    requireModelled(call, blocks == 1 || rows != 64, "128 rows in a pair of blocks");
    require(rows == 128 || (rows == 64 && !isScaled()), "no instruction has those rows");
    bool isCoarse = type.isInteger()
                        ? says.columns > 8 || blocks == 2
                        : (rows == 128 && !isLeftShared()) ||
                              (type.getIntOrFloatBitWidth() == 8 && says.areTransposed[1]);
    unsigned unit = 8 * blocks << isCoarse;
    require(says.columns && says.columns <= 256 && says.columns % unit == 0,
            "no instruction has those columns");
    if (isScaled())
      require(says.field(23, 1), "its scales are not powers of two");
    else
      require(says.field(4, 2) == (type.isInteger() ? 2 : 1),
              "its sums are not of 32 bits of that kind");
    require(isLeftShared() || !says.areTransposed[0], "tensor memory cannot be read transposed");
    bool transposes = says.areTransposed[0] || says.areTransposed[1];
    require(!transposes || request.kind != "mxf4", "floats of 4 bits cannot be read transposed");
    requireModelled(call, !transposes || !type.isTF32(), "a transposed operand of tf32");
    return type;
  }

  std::byte *touchCells(ThreadBlock &block, const Clock &from, uint32_t address, uint32_t size,
                        bool writes = false, uint32_t skipped = 0) const {
    return block.state<TensorMemory>().touch(
        {call.op, &thread, done, Access::Kind::Background, writes}, from, address, size, skipped);
  }

  /// 64 rows take half of each quarter of the lanes.
  uint32_t addressOfRow(Value matrix, unsigned row) const {
    return call[matrix] + tensorAddress(rows == 64 ? row / 16 * 32 + row % 16 : row, 0);
  }

  /// For each stretch of 32 elements, in one row of A or one column of B.
  using Scales = std::array<double, 2>;
  Scales scalesOf(ThreadBlock &block, unsigned side, unsigned outer) const {
    if (!isScaled())
      return {1, 1};
    unsigned first = says.field(side ? 4 : 29, 2), count = depth / 32;
    require(first % count == 0, "its scales start in the middle of a pair");
    auto copyIn = [&](unsigned quarter) {
      uint32_t address =
          call[request.scales[side]] + tensorAddress(quarter * 32 + outer % 32, outer / 32);
      return touchCells(block, start, address, count, /*writes=*/false, first);
    };
    const std::byte *own = copyIn(0);
    for (unsigned quarter : {1, 2, 3})
      if (!std::equal(own, own + count, copyIn(quarter)))
        throw Fault(call.op,
                    "bad scales: those that {0} names differ between the quarters of tensor memory",
                    thread.name());
    return {scaleAt(own), scaleAt(own + count - 1)};
  }

  using Setter = function_ref<void(unsigned, unsigned, double)>;
  void unpack(unsigned outer, unsigned k, const std::byte *at, const Scales &scales,
              Setter set) const {
    if (!isPacked)
      return set(outer, k, reader(at, 0) * scales[0]);
    for (unsigned half : {0, 1})
      set(outer, 2 * k + half, reader.nibble(at, half) * scales[k / 16]);
  }

  void readShared(ThreadBlock &block, unsigned side, ArrayRef<Scales> scales, Setter set) const {
    uint64_t descriptor = call[side ? request.b : request.a];
    require((descriptor >> 46 & 7) == 1, "an operand's descriptor is not of version 1");
    requireModelled(call, !(descriptor >> 49 & 0x1FFF), "a base offset, or this swizzle");
    SharedOperand{descriptor, unsigned(scales.size()), reader.bytes, says.areTransposed[side]}.read(
        block, {call.op, &thread, done, Access::Kind::Proxy, false}, thread.clock,
        [&](unsigned outer, unsigned k, const std::byte *at) {
          unpack(outer, k, at, scales[outer], set);
        });
  }

  SmallVector<Scales> scalesOfSide(ThreadBlock &block, unsigned side, unsigned count) const {
    return llvm::map_to_vector(llvm::seq(count),
                               [&](unsigned outer) { return scalesOf(block, side, outer); });
  }

  /// Each block of a pair has half of the columns.
  void readRight(Product &product, unsigned part) const {
    requireModelled(call, blocks == 1 || !isScaled(), "scales in a pair of blocks");
    unsigned count = says.columns / blocks;
    readShared(
        blockOf(part), 1, scalesOfSide(blockOf(part), 1, count),
        [&](unsigned column, unsigned k, double x) { product.setB(k, part * count + column, x); });
  }

  void readLeft(Product &product, ThreadBlock &block) const {
    auto set = [&](unsigned row, unsigned k, double x) { product.setA(row, k, x); };
    SmallVector<Scales> scales = scalesOfSide(block, 0, rows);
    if (isLeftShared())
      return readShared(block, 0, scales, set);
    for (unsigned row : llvm::seq(rows)) {
      const std::byte *cells =
          touchCells(block, start, addressOfRow(request.a, row), SharedOperand::depthBytes);
      for (unsigned k : llvm::seq(SharedOperand::depthBytes / reader.bytes))
        unpack(row, k, cells + k * reader.bytes, scales[row], set);
    }
  }

  void addTo(const Product &product, ThreadBlock &block) const {
    Clock inOrder = start;
    inOrder.advanceTo(done);
    bool accumulates = call[request.accumulates];
    uint32_t size = says.columns * TensorMemory::cellBytes;
    for (unsigned row : llvm::seq(rows)) {
      uint32_t address = addressOfRow(request.sums, row);
      if (accumulates)
        touchCells(block, inOrder, address, size);
      std::byte *cells = touchCells(block, inOrder, address, size, /*writes=*/true);
      for (unsigned column : llvm::seq(says.columns))
        write(cells, product.addTo(accumulates ? read<uint32_t>(cells, column) : 0, row, column),
              column);
    }
  }

  const Request &request;
  Call &call;
  Thread &thread;
  Description says;
  unsigned blocks, rows; ///< The latter in each block.
  ElementReader reader;
  bool isPacked;
  unsigned depth;
  const Clock &start;
  Moment done;
};

void multiplyInCells(NVVM::Tcgen05MMAOp op, Call &call) {
  requireModelled(call,
                  !op.getAShift() && !op.getScaleInputD() && !op.getDisableOutputLane() &&
                      op.getCollectorOp() == NVVM::Tcgen05MMACollectorOp::DISCARD,
                  "a shift, a collector, a mask or scaled sums");
  TensorIssue({stringifyEnum(op.getKind()), op.getCtaGroup(), op.getMatrixD(), op.getMatrixA(),
               op.getMatrixB(), op.getIdesc(), op.getEnableInputD()},
              call)
      .run();
}

void multiplyScaled(NVVM::Tcgen05MMABlockScaleOp op, Call &call) {
  requireModelled(call,
                  op.getBlockScale() != NVVM::Tcgen05MMABlockScale::BLOCK16 &&
                      op.getCollectorOp() == NVVM::Tcgen05MMACollectorOp::DISCARD,
                  "a collector, or stretches of 16");
  TensorIssue({stringifyEnum(op.getKind()),
               op.getCtaGroup(),
               op.getMatrixD(),
               op.getMatrixA(),
               op.getMatrixB(),
               op.getIdesc(),
               op.getEnableInputD(),
               {op.getScaleA(), op.getScaleB()}},
              call)
      .run();
}

/// It arrives at the same place in each of the blocks that it names.
void commitStreams(NVVM::Tcgen05CommitOp op, Call &call) {
  requireModelled(call, simt::isShared(op.getAddr()), "a generic address");
  Thread &thread = call.thread;
  Cluster &cluster = thread.block.cluster;
  thread.block.state<TensorMemory>().noteGroup(call, op.getGroup());
  auto [home, offset] = cluster.locate(thread, call[op.getAddr()]);
  uint64_t ranks = op.getMulticastMask() ? call[op.getMulticastMask()] : 1 << home.rank;
  if (ranks >> cluster.blocks.size())
    throw Fault(op, "out of bounds: {0} signals the blocks {1:x} of a cluster of {2}",
                thread.name(), ranks, cluster.blocks.size());
  for (ThreadBlock &block : cluster.blocks)
    if (ranks >> block.rank & 1) {
      Mbarrier &barrier = Mbarrier::at(call, block.sharedBase() + offset);
      for (Moment last : llvm::make_second_range(thread.state<Streams>().last))
        barrier.follow(last);
      barrier.arrive(call, 1);
    }
}

} // namespace

Model findTcgen05Model(Operation *op) {
  return chooseModel(op, multiplyInCells, multiplyScaled, commitStreams);
}

} // namespace mlir::tile::sim
