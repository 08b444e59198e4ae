#include "runtime/launch/Memref.h"

#include "runtime/launch/Rules.h"
#include "runtime/support/Fail.h"

#include <algorithm>

namespace tilec::runtime {
namespace {

/// The NumPy types that can carry `type`, the most natural first.
std::vector<NpyType> carriersOf(const ElementType &type) {
  unsigned bytes = type.bytes();
  if (type.bits == 1)
    return {{'b', 1}, {'u', 1}, {'i', 1}};
  if (!type.isFloat())
    return {{'i', bytes}, {'u', bytes}};
  bool numpyHasIt = bytes > 1 && type.name != "bf16";
  return {{numpyHasIt ? 'f' : 'u', bytes}};
}

std::string formatPattern(const std::vector<Extent> &extents) {
  std::vector<std::string> pieces;
  pieces.reserve(extents.size());
  for (Extent extent : extents)
    pieces.push_back(extent ? std::to_string(*extent) : "?");
  return pieces.empty() ? "()" : fmt::format("{}", fmt::join(pieces, "x"));
}

} // namespace

NpyType carrierOf(const ElementType &type) { return carriersOf(type).front(); }

void checkElements(const NpyArray &array, const ElementType &type) {
  std::vector<NpyType> carriers = carriersOf(type);
  if (std::ranges::find(carriers, array.type) == carriers.end()) {
    NpyType wanted = carriers.front();
    fail("it holds {}, and the kernel takes {}: save {} as {}", array.type.name(), type.name,
         type.isFloat() && wanted.kind == 'u' ? "the numbers' bits" : "the array", wanted.name());
  }
  if (type.bits == 1 && array.data.find_first_not_of({'\0', '\1'}) != std::string::npos)
    fail("it holds numbers other than 0 and 1, and the kernel takes i1: save the array as bool");
}

View fitView(View view, const MemrefShape &shape, bool isFile) {
  if (shape.isPointer)
    return {view.offset, {std::max<int64_t>(view.reach() - view.offset, 0)}, {1}};
  size_t rank = shape.sizes.size();
  if (view.sizes.size() != rank)
    fail("it has rank {} (shape {}), and the kernel takes rank {} (shape {})", view.sizes.size(),
         formatExtents(view.sizes), rank, formatPattern(shape.sizes));
  for (size_t dimension = 0; dimension < rank; ++dimension)
    if (shape.sizes[dimension].value_or(view.sizes[dimension]) != view.sizes[dimension])
      fail("it has shape {}, and the kernel takes shape {}", formatExtents(view.sizes),
           formatPattern(shape.sizes));

  std::vector<Extent> wanted = shape.strides;
  if (shape.contiguous)
    std::ranges::copy(View::dense(view.sizes).strides, wanted.begin());
  std::vector<int64_t> given = view.strides;
  for (size_t dimension = 0; dimension < rank; ++dimension)
    if (wanted[dimension] && !PREFIX_tilec_fix_stride(rank, view.sizes.data(), view.strides.data(),
                                                      dimension, *wanted[dimension]))
      fail("it has strides {}, and the kernel takes strides {}: {}", formatExtents(given),
           formatPattern(wanted),
           !isFile ? "pass a copy with those, or give the memref a strided type"
           : shape.contiguous
               ? "save numpy.ascontiguousarray of it, or give the memref a strided type"
               : "pass a view with those, as FILE:OFFSET:SIZES:STRIDES");
  return view;
}

} // namespace tilec::runtime
