#include "pipeline/inference/MinimumCut.h"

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

/// Edmonds and Karp's method: fills the shortest path that has room, until none reaches the sink.
llvm::BitVector MinimumCut::solve() && {
  std::vector<unsigned> arrivedBy(edgesFrom.size());
  while (true) {
    llvm::BitVector reached(edgesFrom.size());
    reached.set(yes);
    std::vector<Choice> queue{yes};
    for (size_t next = 0; next < queue.size() && !reached[no]; ++next)
      for (unsigned edge : edgesFrom[queue[next]])
        if (Choice to = edges[edge].to; edges[edge].room && !reached[to])
          reached.set(to), arrivedBy[to] = edge, queue.push_back(to);
    if (!reached[no])
      return reached;

    llvm::SmallVector<unsigned> path;
    int64_t flow = std::numeric_limits<int64_t>::max();
    for (Choice at = no; at != yes; at = edges[path.back() ^ 1].to) {
      path.push_back(arrivedBy[at]);
      flow = std::min(flow, edges[path.back()].room);
    }
    for (unsigned edge : path)
      edges[edge].room -= flow, edges[edge ^ 1].room += flow;
  }
}

} // namespace mlir::tile
