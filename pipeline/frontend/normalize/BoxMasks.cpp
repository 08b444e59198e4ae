// A mask that is a box becomes the bounds of a view, which copy engines can keep.
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/AccessForm.h"
#include "pipeline/frontend/normalize/Hoisting.h"

#include "mlir/IR/Matchers.h"

namespace mlir::tile {

/// Sums of two numbers this small do not wrap.
constexpr int64_t maxExact = int64_t{1} << 62;
/// A mask with more parts is left as it is.
constexpr unsigned maxMaskParts = 64;

/// `room`, or one that is the same wherever either is positive, on which no arithmetic wraps.
static std::optional<Polynomial> exactRoom(ArithBuilder &b, const Polynomial &room,
                                           const Polynomial &index, Symbols &symbols) {
  auto isSmall = [&](const Polynomial &x) {
    return symbols.integers.interval(x).isWithin(-maxExact, maxExact);
  };
  if (isSmall(room) || isSmall(room + index))
    return room;
  // A bound of any size, less a start that is not negative.
  for (const Monomial &term : room.terms()) {
    if (term.coefficient != 1 || term.factors.size() != 1 ||
        !symbols.isNonNegative(Polynomial(term) - room))
      continue;
    return symbols.isNonNegative(term) ? room : room - term + symbols.of(b.max(term.factors[0], 0));
  }
  return std::nullopt;
}

std::optional<SmallVector<Polynomial, 2>> exactRooms(ArithBuilder &b, const Polynomial &room,
                                                     const Polynomial &index, Symbols &symbols) {
  for (SmallVector<Polynomial, 2> rooms : {symbols.leastOf(room), {room}}) {
    auto makeExact = [&](Polynomial &one) {
      std::optional<Polynomial> exact = exactRoom(b, one, index, symbols);
      return exact && (one = *exact, true);
    };
    if (llvm::all_of(rooms, makeExact))
      return rooms;
  }
  return std::nullopt;
}

namespace {
/// Takes a mask apart into bounds, which it adds to `form`.
class BoxReader {
public:
  BoxReader(ArithBuilder &b, AccessForm form, Symbols &symbols)
      : form(std::move(form)), b(b), symbols(symbols), shape(this->form.shape) {}

  /// `toPart` takes an index of the access's tile to one of `part`.
  bool read(Value part, const LinearMap &toPart) {
    Operation *op = part.getDefiningOp();
    if (matchPattern(part, m_One()))
      return true;
    if (++parts > maxMaskParts)
      return false;
    if (!isTile(part))
      return addCondition(symbols.of(b.convertUnsigned(part, b.getIndexType())));
    if (!op)
      return false;
    if (std::optional<LinearMap> source = sourceIndexOf(op))
      return read(op->getOperand(0), toPart.then(*source));
    if (isa<vector::BroadcastOp, arith::AndIOp>(op))
      return llvm::all_of(op->getOperands(), [&](Value x) { return read(x, toPart); });
    auto compare = dyn_cast<arith::CmpIOp>(op);
    return compare && read(compare, toPart);
  }

  AccessForm form;

private:
  bool read(arith::CmpIOp op, const LinearMap &toPart) {
    using enum arith::CmpIPredicate;
    auto isOneOf = [&](std::initializer_list<arith::CmpIPredicate> some) {
      return llvm::is_contained(some, op.getPredicate());
    };
    bool descends = isOneOf({sgt, sge, ugt, uge});
    std::optional<Polynomial> low = symbols.integers.polynomial(op->getOperand(descends)),
                              high = symbols.integers.polynomial(op->getOperand(!descends));
    if (!low || !high || isOneOf({eq, ne}))
      return false;
    if (isOneOf({ult, ule, ugt, uge}) &&
        !(symbols.isNonNegative(*low) && symbols.isNonNegative(*high)))
      return false;
    // The element is kept where this is positive.
    Polynomial slack = (*high - *low).rearranged(toPart) + isOneOf({sle, sge, ule, uge});
    if (symbols.integers.interval(slack).least > 0)
      return true;
    Polynomial room = slack.weight(0);
    if (!slack.bits()) {
      std::optional<Polynomial> exact = exactRoom(b, room, 0, symbols);
      return exact && addCondition(*exact);
    }
    for (unsigned dim = 0; dim < shape.rank(); ++dim)
      if (slack == room - Polynomial::coordinate(shape, dim))
        return addBound(dim, room);
    return false;
  }

  bool addBound(unsigned dim, const Polynomial &room) {
    Polynomial index = form.dims[dim] < 0 ? 0 : form.axes[form.dims[dim]].index;
    auto rooms = exactRooms(b, room, index, symbols);
    if (rooms)
      for (const Polynomial &one : *rooms)
        form.addRoom(dim, one, symbols);
    return rooms.has_value();
  }

  /// A dimension of size 1 exists or does not, so its room can hold a condition.
  bool addCondition(const Polynomial &positive) {
    if (auto *unit = llvm::find(form.shape, 1); unit != form.shape.end())
      return addBound(unit - form.shape.begin(), positive);
    if (shape.rank() < 2)
      return false;
    form.conditions.push_back(positive);
    return true;
  }

  ArithBuilder &b;
  Symbols &symbols;
  const TileShape shape;
  unsigned parts = 0;
};
} // namespace

bool turnMaskIntoBounds(ArithBuilder &b, AccessForm &form, Symbols &symbols) {
  if (!form.mask || form.offsets)
    return false;
  BoxReader reader(b, form, symbols);
  if (!reader.read(form.mask, LinearMap::identity(shapeOf(form.mask).indexBits())))
    return false;
  form = std::move(reader.form);
  form.mask = {};
  return true;
}

arith::SelectOp turnSelectIntoBounds(ArithBuilder &b, LoadOp load, AccessForm &form,
                                     Symbols &symbols) {
  auto select = load->hasOneUse() ? dyn_cast<arith::SelectOp>(*load->user_begin()) : nullptr;
  if (!select || select->getBlock() != load->getBlock() || form.mask || form.shape.size() < 2 ||
      select.getTrueValue() != load.getResult() || !isTile(select.getCondition()))
    return nullptr;
  Attribute filler, padding;
  if (!matchPattern(select.getFalseValue(), m_Constant(&filler)) ||
      !matchPattern(load.getOther(), m_Constant(&padding)) || filler != padding ||
      failed(hoistBefore(select.getCondition(), load)))
    return nullptr;
  AccessForm masked = form;
  masked.mask = select.getCondition();
  if (!turnMaskIntoBounds(b, masked, symbols))
    return nullptr;
  form = std::move(masked);
  return select;
}

} // namespace mlir::tile
