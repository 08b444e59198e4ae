// The cheapest way to make many choices of yes or no, where each cost is owed if one choice is yes
// and another is no. That is the least cut of a graph, between a source that is yes and a sink that
// is no.
#pragma once

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <limits>
#include <vector>

namespace mlir::tile {

class MinimumCut {
public:
  using Choice = unsigned;
  /// Two choices that have been made.
  static constexpr Choice yes = 0, no = 1;

  Choice addChoice();
  /// `cost` is owed if `taken` is yes and `declined` is no.
  void charge(Choice taken, Choice declined, int64_t cost);
  /// If `premise` is yes, so must `conclusion` be.
  void imply(Choice premise, Choice conclusion) {
    charge(premise, conclusion, std::numeric_limits<int64_t>::max() / 2);
  }

  /// The choices that are yes. Of the answers that cost least, this has the fewest.
  llvm::BitVector solve() &&;

private:
  /// Edge n ^ 1 is the reverse of edge n.
  struct Edge {
    Choice to;
    int64_t room;
  };
  std::vector<Edge> edges;
  std::vector<llvm::SmallVector<unsigned, 4>> edgesFrom{2};
};

} // namespace mlir::tile
