#include "simulator/machine/Statistics.h"

#include "pipeline/ir/Annotations.h"
#include "simulator/machine/Cluster.h"

namespace mlir::tile::sim {

constexpr uint32_t bankBytes = 4;

void Statistics::record(Operation *op, const Thread &thread, bool isShared, uint64_t address,
                        uint32_t width, uint32_t used) {
  Warp &warp = warps[{op, isShared, thread.block.rank, thread.number / chip.warpSize}];
  warp.counts.resize(chip.warpSize);
  uint32_t count = warp.counts[thread.lane()]++;
  warp.instructions.resize(std::max<size_t>(warp.instructions.size(), count + 1));
  if (used)
    warp.instructions[count].push_back({address, thread.lane(), width, used});
}

Statistics::Totals &Statistics::totalsOf(Operation *op) {
  FileLineColLoc position = sourcePosition(op->getLoc());
  return position ? lines[{position.getFilename().str(), position.getLine()}] : lines[{}];
}

void Statistics::recordBox(Operation *op, ArrayRef<std::pair<uint64_t, uint32_t>> runs) {
  SmallVector<Part, 0> parts;
  for (auto [address, used] : runs)
    parts.push_back({address, 0, used, used});
  if (!parts.empty())
    countGlobal(parts, totalsOf(op));
}

void Statistics::settle() {
  for (const auto &[key, warp] : warps) {
    Totals &totals = totalsOf(std::get<Operation *>(key));
    for (ArrayRef<Part> parts : warp.instructions)
      if (!parts.empty())
        std::get<1>(key) ? countShared(parts, totals) : countGlobal(parts, totals);
  }
  warps.clear();
}

/// The banks serve as many neighbouring lanes at a time as can fill them. A bank that those ask for
/// n different words takes n turns.
void Statistics::countShared(ArrayRef<Part> parts, Totals &totals) const {
  uint32_t lanesPerTurn = chip.sharedBanks * bankBytes / std::max(parts[0].width, bankBytes);
  std::map<uint32_t, DenseMap<uint32_t, llvm::SmallDenseSet<uint32_t>>> turns;
  for (const Part &part : parts)
    for (uint32_t byte = 0; byte < part.used; byte += bankBytes) {
      auto word = uint32_t(part.address + byte) / bankBytes;
      turns[part.lane / lanesPerTurn][word % chip.sharedBanks].insert(word);
    }
  ++totals.sharedAccesses;
  for (const auto &[turn, banks] : turns) {
    size_t longest = 1;
    for (const auto &[bank, words] : banks)
      longest = std::max<size_t>(longest, words.size());
    totals.conflicts += longest - 1;
  }
}

void Statistics::countGlobal(ArrayRef<Part> parts, Totals &totals) const {
  llvm::SmallDenseMap<uint64_t, uint64_t, 32> sectors;
  for (const Part &part : parts)
    for (uint64_t byte = part.address; byte < part.address + part.used; ++byte)
      sectors[byte / chip.sectorBytes] |= uint64_t{1} << byte % chip.sectorBytes;
  ++totals.globalAccesses;
  totals.movedBytes += sectors.size() * chip.sectorBytes;
  for (auto [sector, bytes] : sectors)
    totals.usedBytes += std::popcount(bytes);
}

void Statistics::print(raw_ostream &stream) const {
  for (const auto &[place, totals] : lines) {
    const auto &[file, line] = place;
    if (totals.sharedAccesses)
      stream << llvm::formatv("{0}:{1}: shared: {2} accesses, {3} bank conflicts\n", file, line,
                              totals.sharedAccesses, totals.conflicts);
    if (totals.globalAccesses)
      stream << llvm::formatv("{0}:{1}: global: {2} accesses, {3}% of {4} bytes used\n", file, line,
                              totals.globalAccesses, 100 * totals.usedBytes / totals.movedBytes,
                              totals.movedBytes);
  }
}

} // namespace mlir::tile::sim
