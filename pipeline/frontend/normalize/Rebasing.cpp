// A view that moves with the grid or with a loop becomes one that stays, and is indexed.
//
// A term of the offset that is x times an axis's stride may be added to that axis's index and size
// instead. No room changes, so the tile is cut where it was. x must not be negative, because TMA
// reads zeros before the start of a view.
#include "pipeline/frontend/normalize/AccessForm.h"

namespace mlir::tile {

/// TMA takes strides below 2^40 bytes.
constexpr int64_t maxNewStride = int64_t{1} << 36;

namespace {
class Rebaser {
public:
  Rebaser(AccessForm form, Symbols &symbols)
      : form(std::move(form)), symbols(symbols), shifts(this->form.axes.size()) {}

  bool run() {
    Polynomial offset = std::exchange(form.offset, 0);
    for (const Monomial &term : offset.terms()) {
      if (symbols.isKnownAtLaunch(term))
        form.offset = form.offset + term;
      else if (!symbols.isNonNegative(term) ||
               !(cancelInBounds(term) || joinUnboundedAxis(term) || startAxis(term)))
        return false;
    }
    for (auto [axis, shift] : llvm::zip(form.axes, shifts))
      if (!settle(axis, shift))
        return false;
    for (Axis &axis : added)
      form.addAxis(std::move(axis));
    return true;
  }

  AccessForm form;

private:
  std::optional<Monomial> stepsAlong(const Axis &axis, const Monomial &term) const {
    return axis.stride.terms().size() == 1 ? term.over(axis.stride.terms()[0]) : std::nullopt;
  }

  size_t varyingTerms(const Polynomial &sum) {
    Polynomial plain = symbols.withoutFacts(sum);
    return llvm::count_if(plain.terms(),
                          [&](const Monomial &term) { return !symbols.isKnownAtLaunch(term); });
  }

  /// Moves `term` to an axis whose end, such as m - i, then varies less.
  bool cancelInBounds(const Monomial &term) {
    for (auto [axis, shift] : llvm::zip(form.axes, shifts)) {
      std::optional<Monomial> steps = stepsAlong(axis, term);
      if (!steps || !symbols.isNonNegative(*steps))
        continue;
      SmallVector<Polynomial, 2> ends = symbols.leastOf(axis.size);
      for (const Polynomial &room : axis.rooms)
        ends.push_back(room + axis.index);
      if (llvm::any_of(ends, [&](const Polynomial &end) {
            return varyingTerms(end + shift + *steps) < varyingTerms(end + shift);
          }))
        return shift = shift + *steps, true;
    }
    return false;
  }

  /// Moves `term` to the axis that takes the fewest steps for it, if nothing cuts the tile there.
  bool joinUnboundedAxis(const Monomial &term) {
    std::optional<std::pair<size_t, Monomial>> best;
    auto length = [](const Monomial &x) { return std::pair(x.factors.size(), x.coefficient); };
    for (auto [number, axis] : llvm::enumerate(form.axes))
      if (std::optional<Monomial> steps = stepsAlong(axis, term))
        if (!best || length(*steps) < length(best->second))
          best.emplace(number, *steps);
    if (!best || !form.axes[best->first].rooms.empty() || !symbols.isNonNegative(best->second) ||
        llvm::any_of(best->second.factors, [&](Value x) { return symbols.isKnownAtLaunch(x); }) ||
        !symbols.limitOf(best->second))
      return false;
    shifts[best->first] = shifts[best->first] + best->second;
    return true;
  }

  /// Gives `term` an axis of its own, such as the batch that a subview left out.
  bool startAxis(const Monomial &term) {
    Monomial stride{term.coefficient}, index;
    for (Value factor : term.factors)
      (symbols.isKnownAtLaunch(factor) ? stride : index).factors.push_back(factor);
    // A coefficient that makes the stride too long goes into the index.
    if (symbols.integers.interval(stride).greatest > maxNewStride)
      std::swap(stride.coefficient, index.coefficient);
    std::optional<Polynomial> last = symbols.limitOf(index);
    if (!last || !symbols.isNonNegative(index) ||
        !symbols.integers.interval(stride).isWithin(0, maxNewStride))
      return false;
    added.push_back({stride, symbols.withoutFacts(index), *last + 1});
    return true;
  }

  /// Applies `shift`, and gives whether the launcher then knows the axis.
  bool settle(Axis &axis, const Polynomial &shift) {
    std::optional<Polynomial> size;
    Polynomial plainShift = symbols.withoutFacts(shift);
    std::optional<Polynomial> shiftLimit = symbols.limitOf(shift);
    SmallVector<Polynomial, 2> sizes = symbols.leastOf(axis.size);
    for (const Polynomial &own : sizes)
      if (!size && symbols.isKnownAtLaunch(own + plainShift))
        size = own + plainShift;
    for (const Polynomial &own : sizes)
      if (!size && shiftLimit && symbols.isKnownAtLaunch(own))
        size = own + *shiftLimit;

    axis.index = axis.index + plainShift;
    for (const Polynomial &room : axis.rooms) {
      Polynomial end = room + axis.index;
      if (!symbols.isKnownAtLaunch(end))
        return false;
      if (symbols.fitsSize(end))
        size = end;
    }
    axis.size = size.value_or(0);
    return size && symbols.isKnownAtLaunch(axis.stride);
  }

  Symbols &symbols;
  SmallVector<Polynomial, 0> shifts;
  SmallVector<Axis, 0> added;
};
} // namespace

bool rebase(AccessForm &form, Symbols &symbols) {
  auto isFixed = [&](const Axis &axis) {
    return symbols.isKnownAtLaunch(axis.size) && llvm::all_of(axis.rooms, [&](const Polynomial &x) {
             return symbols.isKnownAtLaunch(x + axis.index);
           });
  };
  if (form.mask || form.offsets ||
      (symbols.isKnownAtLaunch(form.offset) && llvm::all_of(form.axes, isFixed)))
    return false;
  Rebaser rebaser(form, symbols);
  if (!rebaser.run())
    return false;
  form = std::move(rebaser.form);
  return true;
}

} // namespace mlir::tile
