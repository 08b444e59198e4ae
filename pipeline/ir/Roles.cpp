// The verifiers of roles and channels.
#include "pipeline/ir/Schedule.h"
#include "pipeline/ir/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

LogicalResult ChannelType::verify(function_ref<InFlightDiagnostic()> emitError, unsigned slots,
                                  ArrayRef<Type> tiles, unsigned blocks) {
  if (!slots || slots > maxStages || !blocks || !llvm::all_of(tiles, llvm::IsaPred<VectorType>))
    return emitError() << "a channel has 1 to " << maxStages << " slots, and carries vectors";
  return success();
}

unsigned RolesOp::countWarps(unsigned before) {
  unsigned warps = 0;
  for (unsigned number = 0; number < std::min<size_t>(before, getRoles().size()); ++number)
    warps += getRole(number).countWarps();
  return warps;
}

static LogicalResult verifyOneThread(Region &body) {
  // Only the tensor cores can take what such a role receives.
  bool multiplies = body.walk([](Operation *op) { return WalkResult(failure(startsProduct(op))); })
                        .wasInterrupted();
  auto check = [&](Operation *op) -> WalkResult {
    bool needsAll =
        llvm::any_of(op->getResults(), hasManyElements) ||
        (isa<ReceiveOp, ReleaseOp>(op) && !multiplies) ||
        llvm::any_of(op->getOperands(), hasManyElements) ||
        usesBuffer(op, [](const SharedUse &x) { return x.agent == SharedUse::Threads; });
    if (needsAll)
      return op->emitError("a role of one thread has only scalars, and sends TMA copies");
    return WalkResult::advance();
  };
  return failure(body.walk(check).wasInterrupted());
}

LogicalResult RolesOp::verifyRegions() {
  constexpr unsigned mostWarps = 1024;
  if (getRoles().empty() || getRoles().size() != getNumRegions())
    return emitOpError("needs one or more roles, and a region for each");
  for (Region &body : getBodies()) {
    RoleAttr role = getRole(body.getRegionNumber());
    if (role.getWarps().value_or(0) - 1 >= mostWarps || body.getNumArguments())
      return emitOpError("needs a count of warps for each role, and regions with no arguments");
    if (role.countTeams() != 1 && (role.countTeams() != pairedTeams || isOn(role.getOneThread())))
      return emitOpError("needs 1 or 2 teams in each role, and 1 in a role of one thread");
    if (role.getGroups().value_or(1) != 1)
      return emitOpError("takes no groups, which only a schedule can give");
    if (isOn(role.getOneThread()) && failed(verifyOneThread(body)))
      return failure();
  }
  for (Operation *op = *this; op && !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    Operation *next = op->getNextNode(), *parent = op->getParentOp();
    bool repeats = isa_and_present<LoopLikeOpInterface>(parent) && !isa<scf::ForallOp>(parent);
    if ((next && !next->hasTrait<OpTrait::IsTerminator>()) || repeats ||
        isa_and_present<RolesOp>(parent))
      return emitOpError("must be the last thing that a block does, outside any loop or role");
  }
  return success();
}

LogicalResult ChannelOp::verify() {
  SmallPtrSet<Region *, 4> senders, receivers;
  for (Operation *user : getResult().getUsers()) {
    if (isa<CallOpInterface>(user))
      return success(); // It is checked again once its helpers are inlined.
    Region *role = roleAround(user);
    if (!role)
      return user->emitError("a channel is used only within tile.roles");
    bool receives = isa<ReceiveOp, ReleaseOp, TurnOp>(user);
    if (teamsAt(user) > 1 && (!receives || !isSharedByTeams()))
      return user->emitError("teams can only receive, from a channel that their tile.turn names");
    (receives ? receivers : senders).insert(role);
  }
  if (senders.size() > 1 || senders.empty() != receivers.empty() ||
      (!senders.empty() && receivers.contains(*senders.begin())))
    return emitOpError("needs one role that sends, and one or more others that receive");
  if (isSharedByTeams() && receivers.size() > 1)
    return emitOpError("needs one role that receives, if that has teams");
  return success();
}

bool ChannelOp::isSharedByTeams() {
  return llvm::any_of(getResult().getUsers(), llvm::IsaPred<TurnOp>);
}

bool ChannelOp::isFilledByThreads() {
  return llvm::any_of(getResult().getUsers(), [](Operation *user) {
    auto copy = dyn_cast<CopyAsyncOp>(user);
    return copy && copy.getEngine() == Engine::Threads;
  });
}

LogicalResult TurnOp::verify() {
  if (!getChannels().empty() && roleAround(*this) && teamsAt(*this) == 1)
    return emitOpError("names channels only in a role with teams");
  return success();
}

LogicalResult ReceiveOp::verify() {
  ChannelType channel = getChannel().getType();
  auto carries = [&](Type ring, Type tile) {
    return cast<BufferType>(ring).getTile() == tile &&
           cast<BufferType>(ring).getSlots() == channel.getSlots();
  };
  if (!llvm::equal(getRings().getTypes(), channel.getTiles(), carries))
    return emitOpError() << "needs a ring of " << channel.getSlots()
                         << " slots for each tile of its channel, which is a " << channel
                         << ", and has " << getRings().getTypes();
  return success();
}

} // namespace mlir::tile
