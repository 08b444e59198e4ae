#include "pipeline/layout/Conversion.h"

#include "pipeline/layout/SharedLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

namespace mlir::tile {

/// A round trip costs each register a store and a load, and two barriers besides.
constexpr int64_t maxShufflesPerThread = 16;

std::optional<Exchange> planExchange(const Layout &from, const Layout &to, bool canShuffle) {
  auto staysPut = [](ArrayRef<Bits> sources, ArrayRef<Bits> targets) {
    return llvm::all_of_zip(sources, targets,
                            [](Bits source, Bits target) { return !source || source == target; });
  };
  if (!staysPut(from.warps(), to.warps()))
    return std::nullopt;

  Exchange exchange;
  exchange.choices = from.registerBits() & to.threads().reach();
  exchange.shuffles = !staysPut(from.lanes(), to.lanes());
  exchange.sourceLane = LinearMap(from.lanes()).inverse(from.shape().indexBits());
  exchange.fetches = int64_t(to.registers().size()) << std::popcount(exchange.choices);
  if (exchange.shuffles && (!canShuffle || exchange.fetches > maxShufflesPerThread))
    return std::nullopt;
  return exchange;
}

RoundTrip planRoundTrip(const Layout &from, const Layout &to, unsigned elementBytes,
                        int64_t maxElements) {
  const TileShape &shape = from.shape();
  RoundTrip trip;
  trip.scratchElements = int64_t{1} << shape.indexBits();
  SmallVector<Bits> common = splitBits(from.registerBits() & to.registerBits());
  for (; trip.scratchElements > maxElements && !common.empty(); trip.scratchElements /= 2)
    trip.rounds |= common.pop_back_val();
  // Beyond those, the source's threads take turns to store: whole warps, if they can.
  for (Bits bit : llvm::reverse(from.threads().getImages()))
    if (trip.scratchElements > maxElements && bit & to.registerBits())
      trip.rounds |= bit, trip.scratchElements /= 2;

  // The index bits in the order of the offset's. First come those that one access covers, and
  // after them any that fill a bank's word.
  llvm::SetVector<Bits> order;
  auto fill = [&](ArrayRef<Bits> bits, unsigned bytes) {
    for (Bits bit : bits)
      if (bit & ~trip.rounds && (uint64_t{elementBytes} << order.size()) < bytes)
        order.insert(bit);
  };
  SmallVector<Bits> all = splitBits(shape.allBits() & ~trip.rounds);
  fill(common, maxAccessBytes);
  unsigned accessBytes = std::max(4U, elementBytes << order.size());
  fill(all, 4);
  size_t firstBank = order.size();

  // The banks serve one line at a time: the lanes that share a turn must spread over all of them.
  auto sharingATurn = [&](const Layout &layout) {
    return layout.lanes().take_front(llvm::Log2_32(bankLineBytes / accessBytes));
  };
  ArrayRef<Bits> readers = sharingATurn(to);
  for (ArrayRef<Bits> bits : {sharingATurn(from), readers, ArrayRef(all)})
    fill(bits, bankLineBytes);
  size_t firstLine = order.size();
  order.insert_range(all);

  // A reader's bit that got no bank of its own borrows one that no reader uses.
  SmallVector<Bits> swizzle = splitBits(trip.scratchElements - 1);
  size_t spare = firstBank;
  for (size_t place = firstLine; place < order.size(); ++place) {
    if (!llvm::is_contained(readers, order[place]))
      continue;
    while (llvm::is_contained(readers, order[spare]))
      ++spare;
    swizzle[place] ^= Bits{1} << spare++;
  }
  trip.offsets = LinearMap(order.getArrayRef()).inverse(shape.indexBits()).then(LinearMap(swizzle));
  return trip;
}

} // namespace mlir::tile
