// The tensor engine (TMA), from the PTX ISA's "Tensors" and the driver's cuTensorMapEncodeTiled.
#include "runtime/support/Fail.h"
#include "simulator/models/Mbarrier.h"
#include "simulator/models/Models.h"
#include "simulator/models/TensorMap.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::sim {

constexpr uint32_t chunkBytes = 16;

TensorMap::TensorMap(const runtime::TensorMap &map)
    : address(map.address), sizes(), byteStrides(), box(), rank(map.sizes.size()),
      elementBytes(map.elementBytes), swizzleBytes(std::max(map.swizzleBytes, chunkBytes)),
      roundsToTf32(map.roundsToTf32), unused() {
  auto require = [](bool holds, const char *rule) {
    if (!holds)
      runtime::fail("the driver would refuse this tensor map: {}", rule);
  };
  require(rank >= 1 && rank <= maxRank, "it has one to five dimensions");
  std::ranges::reverse_copy(map.sizes, sizes.begin());
  std::ranges::reverse_copy(map.byteStrides, byteStrides.begin());
  std::ranges::reverse_copy(map.box, box.begin());
  require(address % chunkBytes == 0, "its address is a multiple of 16");
  for (unsigned dim = 0; dim < rank; ++dim) {
    require(sizes[dim] >= 1 && sizes[dim] <= uint64_t{1} << 32, "each size is from 1 to 2^32");
    require(box[dim] >= 1 && box[dim] <= 256, "each side of the box is from 1 to 256");
    require(!dim || (byteStrides[dim] % chunkBytes == 0 && byteStrides[dim] < uint64_t{1} << 40),
            "each stride is a multiple of 16 bytes, and under 2^40");
  }
  uint32_t rowBytes = box[0] * elementBytes;
  require(rowBytes % chunkBytes == 0 && (!map.swizzleBytes || rowBytes <= swizzleBytes),
          "the box's rows are multiples of 16 bytes, and no wider than its swizzle");
}

namespace {
/// One chunk of a box, of which only the first `inside` bytes move. A load takes only what lies
/// within the tensor, but a store writes all of a chunk that starts there.
struct Piece {
  std::byte *shared, *global;
  uint32_t inside;
};

/// Checks the accesses to each chunk of a box. Of a multicast's copies only one has
/// `inGlobal`.
std::vector<Piece> piecesOf(Call &call, const Access &inShared, const Access *inGlobal,
                            Value descriptor, OperandRange coordinates, uint32_t shared) {
  auto map = read<TensorMap>(std::bit_cast<const std::byte *>(call[descriptor]));
  uint32_t rowBytes = map.box[0] * map.elementBytes;
  requireModelled(call, coordinates.size() == map.rank, "a map of another rank");
  requireModelled(call, map.swizzleBytes == chunkBytes || rowBytes == map.swizzleBytes,
                  "rows narrower than the swizzle");
  auto startOf = [&](unsigned dim) -> int64_t {
    return read<int32_t>(call.operand(coordinates, dim));
  };
  Thread &thread = call.thread;
  if (shared % 128 || startOf(0) * map.elementBytes % chunkBytes)
    throw Fault(call.op,
                "misaligned: {0} copies a box between column {1} and byte {2} of shared memory, "
                "which must be multiples of 16 and of 128 bytes",
                thread.name(), startOf(0), thread.block.cluster.locate(thread, shared).second);

  std::vector<Piece> pieces;
  SmallVector<std::pair<uint64_t, uint32_t>> runs;
  for (uint32_t row : llvm::seq(llvm::product_of(ArrayRef(map.box).slice(1, map.rank - 1)))) {
    uint64_t global = map.address;
    bool rowExists = true;
    for (uint32_t dim = 1, rest = row; dim < map.rank; rest /= map.box[dim++]) {
      uint64_t coordinate = startOf(dim) + rest % map.box[dim];
      rowExists &= coordinate < map.sizes[dim];
      global += coordinate * map.byteStrides[dim];
    }
    for (uint32_t byte = 0; byte < rowBytes; byte += chunkBytes) {
      int64_t column = startOf(0) * map.elementBytes + byte;
      int64_t left = int64_t(map.sizes[0] * map.elementBytes) - column;
      uint32_t inside = rowExists && column >= 0 ? std::clamp<int64_t>(left, 0, chunkBytes) : 0;
      if (inside && !inShared.writes)
        inside = chunkBytes;
      if (inside && inGlobal)
        thread.touch(*inGlobal, false, global + column, inside, 1);
      uint32_t address = swizzled(shared + row * rowBytes + byte, map.swizzleBytes);
      pieces.push_back({thread.touch(inShared, true, address, chunkBytes, chunkBytes),
                        inside ? thread.machine().memory.at(global + column) : nullptr, inside});
      if (inside)
        runs.emplace_back(global + column, inside);
    }
  }
  if (std::optional<Statistics> &statistics = thread.machine().statistics; statistics && inGlobal)
    statistics->recordBox(call.op, runs);
  return pieces;
}

/// To nearest even. An infinity or a NaN stays as it is.
void roundChunkToTf32(std::byte *chunk) {
  for (unsigned i = 0; i < chunkBytes / sizeof(float); ++i) {
    APFloat number(read<float>(chunk, i));
    if (bool inexact = false; number.isFinite()) {
      number.convert(APFloat::FloatTF32(), APFloat::rmNearestTiesToEven, &inexact);
      write(chunk, number.convertToFloat(), i);
    }
  }
}

void loadTensor(NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp op, Call &call) {
  requireModelled(call, op.getMode() == NVVM::TMALoadMode::TILE, "this mode");
  if (op.getPredicate() && !call[op.getPredicate()])
    return;
  // A multicast lands at the same offsets, and signals at the same offset, in each block.
  Thread &thread = call.thread;
  Cluster &cluster = thread.block.cluster;
  auto [home, offset] = cluster.locate(thread, call[op.getDstMem()]);
  auto [signalled, barrierOffset] = cluster.locate(thread, call[op.getMbar()]);
  // One for a pair of blocks may signal the other of the two.
  bool isForPair = op.getGroup() == NVVM::CTAGroupKind::CTA_2;
  requireModelled(call, !isForPair || !op.getMulticastMask(), "multicast for pairs of blocks");
  if (!op.getMulticastMask() && (signalled.rank ^ home.rank) > isForPair)
    throw Fault(op, "out of bounds: {0} copies to one block, and signals another", thread.name());
  uint64_t ranks = op.getMulticastMask() ? call[op.getMulticastMask()] : 1 << home.rank;
  if (ranks >> cluster.blocks.size())
    throw Fault(op, "out of bounds: {0} copies to the blocks {1:x} of a cluster of {2}",
                thread.name(), ranks, cluster.blocks.size());
  bool rounds =
      read<TensorMap>(std::bit_cast<const std::byte *>(call[op.getTmaDescriptor()])).roundsToTf32;
  // The source has been read once any copy has landed. The thread's own block is the one to know.
  unsigned witness = ranks >> thread.block.rank & 1 ? thread.block.rank : std::countr_zero(ranks);
  for (ThreadBlock &block : cluster.blocks) {
    if (!(ranks >> block.rank & 1))
      continue;
    Mbarrier &barrier =
        Mbarrier::at(call, (isForPair ? signalled : block).sharedBase() + barrierOffset);
    Access writing{op, &thread, barrier.nextTransfer(), Access::Kind::Proxy, true},
        reading = writing;
    reading.writes = false;
    std::vector<Piece> pieces =
        piecesOf(call, writing, block.rank == witness ? &reading : nullptr, op.getTmaDescriptor(),
                 op.getCoordinates(), block.sharedBase() + offset);
    barrier.addTransfer(call, pieces.size() * chunkBytes, [pieces, rounds] {
      for (auto [shared, global, inside] : pieces) {
        std::fill(std::copy_n(global, inside, shared), shared + chunkBytes, std::byte{0});
        if (rounds)
          roundChunkToTf32(shared);
      }
    });
  }
}

/// A store reads its box at the wait that covers the reading, and writes it at the wait that covers
/// the whole, or when the kernel ends.
struct Stores : State {
  explicit Stores(Thread &thread)
      : thread(thread), open{thread.block.cluster.newActor(), 1},
        writer(thread.block.cluster.newActor()) {}

  void complete(uint32_t group, bool onlyReads) {
    for (Store &store : inFlight)
      if (store.group <= group && store.taken.empty())
        for (const Piece &piece : store.pieces)
          store.taken.push_back(read<std::array<std::byte, chunkBytes>>(piece.shared));
    for (; !onlyReads && !inFlight.empty() && inFlight[0].group <= group; inFlight.pop_front())
      for (auto [piece, bytes] : llvm::zip(inFlight[0].pieces, inFlight[0].taken))
        std::copy_n(bytes.begin(), piece.inside, piece.global);
  }

  void finish() override {
    if (!inFlight.empty() && inFlight.back().taken.empty())
      throw Fault(inFlight.back().op,
                  "missing wait: this copy by {0} may read shared memory after its block has ended",
                  thread.name());
    complete(open.time, false);
  }

  struct Store {
    Operation *op;
    uint32_t group;
    std::vector<Piece> pieces;
    std::vector<std::array<std::byte, chunkBytes>> taken;
  };
  Thread &thread;
  Moment open;     ///< When the group that stores join will have been read.
  uint32_t writer; ///< The actor whose time is the last group that has been written.
  std::deque<Store> inFlight;
};

void storeTensor(NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp op, Call &call) {
  requireModelled(call, op.getMode() == NVVM::TMAStoreMode::TILE, "this mode");
  if (op.getPredicate() && !call[op.getPredicate()])
    return;
  for (Value coordinate : op.getCoordinates())
    if (int32_t(call[coordinate]) < 0)
      throw Fault(op, "out of bounds: {0} stores a box that starts before its tensor",
                  call.thread.name());
  Stores &stores = call.thread.state<Stores>();
  Access reading{op, &call.thread, stores.open, Access::Kind::Proxy, false};
  Access writing{op, &call.thread, {stores.writer, stores.open.time}, Access::Kind::Proxy, true};
  stores.inFlight.push_back({op, stores.open.time,
                             piecesOf(call, reading, &writing, op.getTmaDescriptor(),
                                      op.getCoordinates(), call[op.getSrcMem()])});
}

void commitStores(NVVM::CpAsyncBulkCommitGroupOp, Call &call) {
  ++call.thread.state<Stores>().open.time;
}

void awaitStores(NVVM::CpAsyncBulkWaitGroupOp op, Call &call) {
  Stores &stores = call.thread.state<Stores>();
  uint32_t done = lastGroupDone(stores.open, op.getGroup());
  bool onlyReads = op.getRead().value_or(false);
  stores.complete(done, onlyReads);
  call.thread.clock.advanceTo({stores.open.actor, done});
  if (!onlyReads)
    call.thread.clock.advanceTo({stores.writer, done});
}

void fenceProxies(NVVM::FenceProxyOp op, Call &call) {
  using enum NVVM::ProxyKind;
  NVVM::ProxyKind kind = op.getKind();
  requireModelled(call, llvm::is_contained({async, async_shared, async_global}, kind),
                  "this proxy");
  if (kind != async_global)
    call.thread.fenceProxies(Memory::Shared);
  if (kind != async_shared)
    call.thread.fenceProxies(Memory::Global);
}
} // namespace

Model findTensorCopyModel(Operation *op) {
  return chooseModel(op, loadTensor, storeTensor, commitStores, awaitStores, fenceProxies,
                     ignore<NVVM::PrefetchOp>);
}

} // namespace mlir::tile::sim
