// Brings each read and write to one form, which AccessForm.h shows. The steps are:
//
//  1. Offsets that are affine in the tile's coordinates become strides.
//  2. A product of an argument's sizes becomes its stride, of which `tile.align` speaks.
//  3. Bounds lose the minimums that cannot cut the tile, and a mask that is a box joins them. So
//     does a box outside which a select puts the padding.
//  4. A matrix loses its unit dimensions, and joins those that a reshape would.
//  5. The contiguous dimension comes last.
//  6. The view stops moving, and the indices move instead.
//
// An access to which none applies stays as it is.
#include "pipeline/analysis/Access.h"
#include "pipeline/analysis/LaunchExpression.h"
#include "pipeline/analysis/Rearrangement.h"
#include "pipeline/frontend/normalize/AccessForm.h"
#include "pipeline/frontend/normalize/Rules.h"
#include "pipeline/ir/Annotations.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"

namespace mlir::tile {

/// The worth of offsets that were computed in i32, which may wrap, if the launcher knows them all.
/// It is right wherever it fits in an i32.
static std::optional<Polynomial> unwrappedOffsets(Value offsets, Symbols &symbols) {
  auto cast = offsets.getDefiningOp<arith::IndexCastOp>();
  if (!cast || bitWidthOf(cast.getIn().getType()) != 32 || shapeOf(offsets).rank() < 2)
    return std::nullopt;
  std::optional<Polynomial> sum = symbols.integers.polynomialModulo32(cast.getIn());
  auto isArgumentsOwn = [](Value x) {
    return isa<func::FuncOp>(x.getParentBlock()->getParentOp());
  };
  if (!sum || !symbols.isKnownAtLaunch(*sum) || sum->weight(0) != 0 ||
      !llvm::all_of(sum->terms(), [&](const Monomial &term) {
        return llvm::all_of(term.factors, isArgumentsOwn);
      }))
    return std::nullopt;
  return symbols.integers.interval(*sum).greatest < INT64_MAX ? sum : std::nullopt;
}

/// Has the launcher check that no offset within the tile wraps.
static void requireSmallOffsets(AccessOpInterface access, const Polynomial &offsets,
                                Symbols &symbols) {
  TileShape shape = access.getTileType().getShape();
  Polynomial last;
  for (unsigned dim = 0; dim < shape.rank(); ++dim)
    if (shape.bits(dim))
      last = last + offsets.weight(shape.along(dim, 1)) * (shape.size(dim) - 1);
  ArithBuilder b(access);
  b.setInsertionPoint(
      access->getParentOfType<func::FuncOp>().front().findAncestorOpInBlock(*access));
  symbols.forget();
  RequireOp::create(b, b.le(symbols.build(b, last), INT32_MAX),
                    "one tile of " + argumentName(viewOf(access).getArgument()) +
                        " must span under 2^31 elements");
}

static bool turnOffsetsIntoStrides(AccessForm &form, const std::optional<Polynomial> &offsets,
                                   bool writes, Symbols &symbols) {
  if (!offsets || llvm::any_of(form.dims, [](int64_t along) { return along >= 0; }))
    return false;
  TileShape shape(form.shape);
  SmallVector<Axis, 0> axes;
  for (unsigned dim = 0; dim < shape.rank(); ++dim) {
    Polynomial stride = shape.bits(dim) ? offsets->weight(shape.along(dim, 1)) : 0;
    auto isEven = [&](Bits bit) {
      return offsets->weight(bit) == stride * shape.coordinate(bit, dim);
    };
    bool repeats = shape.bits(dim) && stride == 0;
    if (!llvm::all_of(splitBits(shape.mask(dim)), isEven) || !symbols.isNonNegative(stride) ||
        (writes && repeats))
      return false;
    axes.push_back({stride, 0, shape.size(dim)});
  }
  form.offset = form.offset + offsets->weight(0);
  for (const Axis &axis : form.axes)
    form.offset = form.offset + axis.index * axis.stride;
  form.axes = std::move(axes);
  form.dims = llvm::to_vector(llvm::seq<int64_t>(shape.rank()));
  form.offsets = {};
  form.isCropped = false;
  form.isFar = true;
  return true;
}

/// The product of the sizes of a dense argument after `dim`, if `term` has its dynamic ones.
static std::optional<Monomial> innerSizesIn(const Monomial &term, Value argument, int64_t dim) {
  auto type = cast<MemRefType>(argument.getType());
  Monomial product;
  for (int64_t inner : llvm::seq(dim + 1, type.getRank())) {
    if (!type.isDynamicDim(inner)) {
      product.coefficient *= type.getDimSize(inner);
      continue;
    }
    auto *size = llvm::find_if(term.factors, [&](Value factor) {
      auto op = factor.getDefiningOp<SizeOp>();
      return op && op.getArgument() == argument && int64_t(op.getDim()) == inner;
    });
    if (size == term.factors.end())
      return std::nullopt;
    product.factors.push_back(*size);
  }
  return product.factors.empty() ? std::nullopt : std::optional(product);
}

/// The stride of a dimension of size 1 need not be that product. But with no negative term in its
/// address, an element that is such a stride away lies outside the argument.
static bool useArgumentStrides(AccessForm &form, ViewOp view, Symbols &symbols) {
  TypedValue<MemRefType> argument = view.getArgument();
  SmallVector<Polynomial *> sums{&form.offset};
  for (Axis &axis : form.axes)
    sums.push_back(&axis.stride);
  auto rises = [&](const Polynomial &sum) {
    return llvm::all_of(sum.terms(), [&](const Monomial &x) { return symbols.isNonNegative(x); });
  };
  if (!isa<BlockArgument>(argument) || !argument.getType().getLayout().isIdentity() ||
      argument.getType().getElementType() != view.getType().getElementType() || form.offsets ||
      !llvm::all_of(sums, [&](Polynomial *sum) { return rises(*sum); }) ||
      !llvm::all_of(form.axes, [&](const Axis &axis) { return rises(axis.index); }))
    return false;

  auto strideOf = [&](int64_t dim) -> Value {
    for (Operation *user : argument.getUsers())
      if (auto op = dyn_cast<StrideOp>(user);
          op && int64_t(op.getDim()) == dim && DominanceInfo().dominates(user, view))
        return op;
    ArithBuilder top(view.getLoc(), OpBuilder::atBlockBegin(argument.getParentBlock()));
    return StrideOp::create(top, argument, dim);
  };
  bool changed = false;
  for (Polynomial *sum : sums)
    for (const Monomial &term : SmallVector<Monomial, 0>(sum->terms()))
      for (int64_t dim = 0; dim + 1 < argument.getType().getRank(); ++dim) {
        std::optional<Monomial> sizes = innerSizesIn(term, argument, dim);
        if (std::optional<Monomial> steps = sizes ? term.over(*sizes) : std::nullopt) {
          *sum = *sum - term + Polynomial::of(strideOf(dim)) * *steps;
          changed = true;
          break;
        }
      }
  return changed;
}

static void simplifyBounds(ArithBuilder &b, AccessForm &form, Symbols &symbols) {
  for (auto [dim, along] : llvm::enumerate(form.dims)) {
    if (along < 0 || form.axes[along].rooms.empty())
      continue;
    Axis &axis = form.axes[along];
    if (auto rooms = exactRooms(b, axis.rooms[0], axis.index, symbols)) {
      axis.rooms.clear();
      for (const Polynomial &room : *rooms)
        form.addRoom(dim, room, symbols);
    }
  }
}

static bool dropUnitDims(AccessForm &form) {
  size_t units = llvm::count(form.shape, 1);
  if (!units || form.shape.size() - units < 2)
    return false;
  for (size_t dim = form.shape.size(); dim--;) {
    if (form.shape[dim] != 1)
      continue;
    if (form.dims[dim] >= 0) {
      form.conditions.append(form.axes[form.dims[dim]].rooms);
      form.axes[form.dims[dim]].rooms.clear();
    }
    form.shape.erase(form.shape.begin() + dim);
    form.dims.erase(form.dims.begin() + dim);
  }
  return true;
}

/// The shape that a read's tile is given at once, or that a write's tile had just before.
static std::optional<ArrayRef<int64_t>> shapeInUse(AccessOpInterface access) {
  if (auto store = dyn_cast<StoreOp>(*access)) {
    auto reshape = store.getValue().getDefiningOp<vector::ShapeCastOp>();
    return reshape ? std::optional(reshape.getSourceVectorType().getShape()) : std::nullopt;
  }
  auto reshape =
      access->hasOneUse() ? dyn_cast<vector::ShapeCastOp>(*access->user_begin()) : nullptr;
  return reshape ? std::optional(reshape.getType().getShape()) : std::nullopt;
}

/// Joins `dim` to the dimension after it, if their elements lie at even distances.
static bool joinDims(AccessForm &form, unsigned dim, Symbols &symbols) {
  int64_t outerAxis = form.dims[dim], innerAxis = form.dims[dim + 1], length = form.shape[dim + 1];
  if (outerAxis < 0 || innerAxis < 0 || !llvm::isPowerOf2_64(length))
    return false;
  const Axis &outer = form.axes[outerAxis];
  Axis &inner = form.axes[innerAxis];
  auto isSize = [&](const Polynomial &x) {
    return symbols.integers.interval(x).isWithin(INT32_MIN, INT32_MAX);
  };
  if (outer.stride != inner.stride * length || !inner.rooms.empty() || inner.index != 0 ||
      !isSize(outer.size) || !isSize(outer.index) ||
      !llvm::all_of(outer.rooms, [&](const Polynomial &x) { return isSize(x + outer.index); }))
    return false;
  inner.index = outer.index * length;
  inner.size = outer.size * length;
  for (const Polynomial &room : outer.rooms)
    inner.rooms.push_back(room * length);
  form.axes.erase(form.axes.begin() + outerAxis);
  form.shape[dim + 1] *= form.shape[dim];
  form.shape.erase(form.shape.begin() + dim);
  form.dims.erase(form.dims.begin() + dim);
  for (int64_t &along : form.dims)
    along -= along > outerAxis;
  form.isCropped = false;
  return true;
}

static bool joinDimsAs(AccessForm &form, ArrayRef<int64_t> wanted, Symbols &symbols) {
  if (wanted.size() < 2 || wanted.size() >= form.shape.size())
    return false;
  AccessForm joined = form;
  for (unsigned dim = 0; dim < wanted.size(); ++dim)
    while (dim + 1 < joined.shape.size() && joined.shape[dim] < wanted[dim])
      if (!joinDims(joined, dim, symbols))
        return false;
  if (ArrayRef(joined.shape) != wanted)
    return false;
  form = std::move(joined);
  return true;
}

static bool putContiguousDimLast(AccessForm &form) {
  auto isContiguous = [&](size_t dim) {
    return form.dims[dim] >= 0 && form.shape[dim] > 1 && form.axes[form.dims[dim]].stride == 1;
  };
  size_t rank = form.shape.size(), dim = rank;
  while (dim && !isContiguous(dim - 1))
    --dim;
  if (rank < 2 || !dim-- || form.offsets || llvm::is_contained(form.shape, 1))
    return false;
  auto moveToEnd = [](auto &list, size_t from) {
    std::rotate(list.begin() + from, list.begin() + from + 1, list.end());
  };
  int64_t axis = form.dims[dim], lastAxis = int64_t(form.axes.size()) - 1;
  if (axis != lastAxis) {
    moveToEnd(form.axes, axis);
    for (int64_t &along : form.dims)
      along = along == axis ? lastAxis : along - (along > axis);
    form.isCropped = false;
  }
  if (dim != rank - 1) {
    moveToEnd(form.shape, dim);
    moveToEnd(form.dims, dim);
    form.order = llvm::to_vector(llvm::seq<int64_t>(rank - 1));
    form.order.insert(form.order.begin() + dim, rank - 1);
  }
  return axis != lastAxis || dim != rank - 1;
}

/// The same for a gather, whose offsets count up along that dimension.
static bool putConsecutiveDimLast(AccessForm &form, Symbols &symbols) {
  TileShape shape(form.shape);
  if (!form.offsets || shape.rank() < 2 || llvm::is_contained(form.shape, 1) ||
      shapeOf(form.offsets).getSizes() != shape.getSizes() ||
      llvm::any_of(form.dims, [](int64_t along) { return along >= 0; }))
    return false;
  Affine offsets = symbols.integers.affine(form.offsets);
  auto countsUp = [&](unsigned dim) {
    Bits first = shape.along(dim, 1);
    return offsets.weight(first) == 1 && !(offsets.unknown.value_or(0) & first);
  };
  auto dims = llvm::reverse(llvm::seq(shape.rank()));
  auto dim = llvm::find_if(dims, countsUp);
  if (dim == dims.end() || dim == dims.begin())
    return false;
  std::rotate(form.shape.begin() + *dim, form.shape.begin() + *dim + 1, form.shape.end());
  form.order = llvm::to_vector(llvm::seq<int64_t>(shape.rank() - 1));
  form.order.insert(form.order.begin() + *dim, shape.rank() - 1);
  return true;
}

/// Moves the scalar code from `first` up to `end` out of the regions that it does not depend on.
static void hoistScalars(Operation *first, Operation *end) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::make_range(first->getIterator(), end->getIterator()))) {
    if (op.getNumResults() != 1 || isTile(op.getResult(0)))
      continue;
    auto isInside = [&](Value x) { return x.getParentBlock() == op.getBlock(); };
    while (isa<scf::ForOp, scf::IfOp, GridOp>(op.getParentOp()) &&
           llvm::none_of(op.getOperands(), isInside))
      op.moveBefore(op.getParentOp());
  }
}

/// Whether the simulator is to check `form` in place of the access that is made from it. A gather
/// has no bounds to lose, and no step changes those of an access that keeps a mask.
static bool needsOwnCheck(AccessOpInterface access, const AccessForm &form) {
  ViewOp view = viewOf(access);
  return keepsIndexChecks(access) && !access.getOffsets() && !form.mask && !form.axes.empty() &&
         !view.getCropped() && spaceOf(view.getArgument()) == Space::Global;
}

/// Gives the access that stands for this one, or null. It leaves dead code behind.
static AccessOpInterface canonicalize(AccessOpInterface access, bool raisesOffsets,
                                      Symbols &symbols) {
  ArithBuilder b(access);
  Operation *first = b.index(0).getDefiningOp();
  AccessForm form(access, symbols);
  std::optional<Polynomial> offsets, unwrapped;
  if (form.offsets && raisesOffsets) {
    offsets = symbols.integers.polynomial(form.offsets);
    if (!offsets && !isThreadKernel(access))
      offsets = unwrapped = unwrappedOffsets(form.offsets, symbols);
  }
  bool isRaised = turnOffsetsIntoStrides(form, offsets, isa<StoreOp>(access), symbols);
  bool changed = isRaised;
  changed |= useArgumentStrides(form, viewOf(access), symbols);
  simplifyBounds(b, form, symbols);
  changed |= turnMaskIntoBounds(b, form, symbols);
  const AccessForm asWritten = form;
  arith::SelectOp select;
  if (!isThreadKernel(access)) {
    if (auto load = dyn_cast<LoadOp>(*access))
      select = turnSelectIntoBounds(b, load, form, symbols);
    changed |= bool(select);
    changed |= dropUnitDims(form);
    if (std::optional<ArrayRef<int64_t>> wanted = shapeInUse(access))
      changed |= joinDimsAs(form, *wanted, symbols);
    changed |= putContiguousDimLast(form) || putConsecutiveDimLast(form, symbols);
    if (form.shape.size() >= 2)
      changed |= rebase(form, symbols);
  }
  if (!changed)
    return nullptr;
  if (!form.conditions.empty())
    form.axisOf(0);
  AccessOpInterface made = form.build(b, access, symbols);
  // A gather tests its alignment as it runs, and so may be wider than strides can be shown to be.
  if (isRaised && alignedRun(made) < alignedRun(access)) {
    made->erase();
    return canonicalize(access, /*raisesOffsets=*/false, symbols);
  }
  made->setDiscardableAttrs(access->getDiscardableAttrDictionary());
  hoistScalars(first, made);
  if (isRaised && unwrapped)
    requireSmallOffsets(access, *unwrapped, symbols);
  if (select)
    select.replaceAllUsesWith(access->getResult(0));
  if (needsOwnCheck(access, asWritten)) {
    asWritten.buildCheck(b, viewOf(access), symbols);
    attr::checked.set(viewOf(made), b.getUnitAttr());
  }
  if (isa<LoadOp>(access)) {
    Value tile = made->getResult(0);
    tile = form.order.empty() ? tile : b.transpose(tile, form.order);
    access->getResult(0).replaceAllUsesWith(b.reshape(tile, access.getTileType().getShape()));
  }
  return made;
}

void canonicalizeAccesses(Operation *kernel) {
  SmallVector<AccessOpInterface> accesses, replaced;
  kernel->walk([&](AccessOpInterface access) {
    // The offsets of a buffer access are what its author promised something of.
    if (isa<LoadOp, StoreOp>(access) && access.getTileType().getRank() && viewOf(access) &&
        !access->hasAttr(attr::near) && spaceOf(viewOf(access).getArgument()) != Space::Foreign)
      accesses.push_back(access);
  });
  Symbols symbols;
  for (AccessOpInterface access : accesses) {
    symbols.forget();
    if (canonicalize(access, /*raisesOffsets=*/true, symbols))
      replaced.push_back(access);
  }
  // Not earlier, since the analysis knows values by their addresses.
  for (AccessOpInterface access : replaced)
    access->erase();
}

} // namespace mlir::tile
