#include "pipeline/transforms/roles/Teams.h"

#include "pipeline/ir/Remarks.h"

namespace mlir::tile {

void alternateTeams(Region &role) {
  GridOp grid = *role.getOps<GridOp>().begin();
  llvm::SetVector<Value> channels;
  Operation *first = nullptr, *last = nullptr;
  grid.walk([&](ReceiveOp receive) {
    channels.insert(receive.getChannel());
    last = grid.getBody()->findAncestorOpInBlock(*receive);
    first = first ? first : last;
  });
  auto b = ImplicitLocOpBuilder::atBlockBegin(grid.getLoc(), &role.front());
  TurnOp::create(b, Turn::Begin, channels.getArrayRef());
  b.setInsertionPoint(first);
  TurnOp::create(b, Turn::Take, channels.getArrayRef());
  // The other team starts while this one's last products are still running.
  b.setInsertionPointAfter(last);
  TurnOp::create(b, Turn::Pass, channels.getArrayRef());
  explain(grid) << "grid: two teams take alternate iterations, so one's epilogue runs under the "
                   "other's products";
}

} // namespace mlir::tile
