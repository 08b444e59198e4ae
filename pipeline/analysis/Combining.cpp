#include "pipeline/analysis/Combining.h"

#include "pipeline/ir/FloatFormat.h"
#include "pipeline/ir/Tile.h"

#include <limits>
#include <map>

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {

Value identityOf(ArithBuilder &b, vector::CombiningKind kind, Type type) {
  using enum vector::CombiningKind;
  using Limits = std::numeric_limits<double>;
  Type element = getElementTypeOrSelf(type);
  unsigned width = bitWidthOf(element);
  double largest = Limits::infinity(), least = -largest;
  bool hasNaN = true;
  if (isNarrowFloat(element))
    if (FloatFormat format(element); !format.hasInfinity)
      largest = format.largest, least = format.signBit ? -largest : 0, hasNaN = format.hasNaN;
  switch (kind) {
  case ADD: // Of the two zeros, only the negative one leaves every float as it is.
    return isa<FloatType>(element) ? b.constant(type, -0.0) : b.constant(type, 0);
  case OR:
  case XOR:
  case MAXUI:
    return b.constant(type, 0);
  case MUL:
    return b.constant(type, 1);
  case AND:
  case MINUI:
    return b.constant(type, -1);
  case MINSI:
    return b.constant(type, llvm::maxIntN(width));
  case MAXSI:
    return b.constant(type, llvm::minIntN(width));
  case MINIMUMF:
    return b.constant(type, largest);
  case MAXIMUMF:
    return b.constant(type, least);
  case MINNUMF:
    return b.constant(type, hasNaN ? Limits::quiet_NaN() : largest);
  case MAXNUMF:
    return b.constant(type, hasNaN ? Limits::quiet_NaN() : least);
  }
  llvm_unreachable("every kind has an identity");
}

Value combine(ArithBuilder &b, vector::CombiningKind kind, Value x, Value y) {
  if (kind == vector::CombiningKind::ADD && isa<FloatType>(getElementTypeOrSelf(x)))
    return b.createOrFold<arith::AddFOp>(x, y, arith::FastMathFlags::contract);
  return vector::makeArithReduction(b, b.getLoc(), kind, x, y);
}

template <typename... Ops>
static bool isOneOf(OperationName name) {
  return ((name.getTypeID() == TypeID::get<Ops>()) || ...);
}

std::optional<vector::CombiningKind> combiningKindOf(OperationName name) {
  using namespace arith;
  using enum vector::CombiningKind;
  static constexpr std::pair<bool (*)(OperationName), vector::CombiningKind> kinds[] = {
      {isOneOf<AddFOp, AddIOp>, ADD},  {isOneOf<MulFOp, MulIOp>, MUL},
      {isOneOf<AndIOp>, AND},          {isOneOf<OrIOp>, OR},
      {isOneOf<XOrIOp>, XOR},          {isOneOf<MinSIOp>, MINSI},
      {isOneOf<MaxSIOp>, MAXSI},       {isOneOf<MinUIOp>, MINUI},
      {isOneOf<MaxUIOp>, MAXUI},       {isOneOf<MinimumFOp>, MINIMUMF},
      {isOneOf<MaximumFOp>, MAXIMUMF}, {isOneOf<MinNumFOp>, MINNUMF},
      {isOneOf<MaxNumFOp>, MAXNUMF}};
  for (auto [matches, kind] : kinds)
    if (matches(name))
      return kind;
  return std::nullopt;
}

std::optional<vector::CombiningKind> reorderableKindOf(Operation *op) {
  using namespace arith;
  bool keepsOrder = isa<MulFOp, MulIOp>(op);
  if (auto sum = dyn_cast<AddFOp>(op))
    keepsOrder = !bitEnumContainsAll(sum.getFastmath(), FastMathFlags::reassoc);
  if (auto sum = dyn_cast<AddIOp>(op))
    keepsOrder = sum.getOverflowFlags() != IntegerOverflowFlags::none;
  return keepsOrder ? std::nullopt : combiningKindOf(op->getName());
}

vector::CombiningKind combiningKindOf(arith::AtomicRMWKind kind) {
  using enum arith::AtomicRMWKind;
  using enum vector::CombiningKind;
  static const std::map<arith::AtomicRMWKind, vector::CombiningKind> kinds{
      {addf, ADD},          {addi, ADD},        {mulf, MUL},       {muli, MUL},
      {andi, AND},          {ori, OR},          {xori, XOR},       {mins, MINSI},
      {maxs, MAXSI},        {minu, MINUI},      {maxu, MAXUI},     {minimumf, MINIMUMF},
      {maximumf, MAXIMUMF}, {minnumf, MINNUMF}, {maxnumf, MAXNUMF}};
  return kinds.at(kind);
}

} // namespace mlir::tile
