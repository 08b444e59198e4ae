#include "pipeline/transforms/layouts/MinimumCut.h"

namespace mlir::tile {

MinimumCut::Choice MinimumCut::addChoice() {
  edgesFrom.emplace_back();
  return edgesFrom.size() - 1;
}

void MinimumCut::charge(Choice taken, Choice declined, int64_t cost) {
  if (cost <= 0 || taken == no || declined == yes)
    return;
  edgesFrom[taken].push_back(edges.size());
  edges.push_back({declined, cost});
  edgesFrom[declined].push_back(edges.size());
  edges.push_back({taken, 0});
}

/// Fills the paths of a breadth-first tree of the edges that have room, until none reaches the
/// sink.
llvm::BitVector MinimumCut::solve() && {
  std::vector<unsigned> arrivedBy(edgesFrom.size());
  auto fill = [&](unsigned last) {
    llvm::SmallVector<unsigned> path{last};
    int64_t flow = edges[last].room;
    for (Choice at = edges[last ^ 1].to; flow && at != yes; at = edges[path.back() ^ 1].to) {
      path.push_back(arrivedBy[at]);
      flow = std::min(flow, edges[path.back()].room);
    }
    for (unsigned edge : path)
      edges[edge].room -= flow, edges[edge ^ 1].room += flow;
  };
  while (true) {
    llvm::BitVector reached(edgesFrom.size());
    reached.set(yes);
    std::vector<Choice> queue{yes};
    llvm::SmallVector<unsigned> arrivals;
    for (size_t next = 0; next < queue.size(); ++next)
      for (unsigned edge : edgesFrom[queue[next]]) {
        auto [to, room] = edges[edge];
        if (room && to == no)
          arrivals.push_back(edge);
        else if (room && !reached[to])
          reached.set(to), arrivedBy[to] = edge, queue.push_back(to);
      }
    if (arrivals.empty())
      return reached;
    llvm::for_each(arrivals, fill);
  }
}

} // namespace mlir::tile
