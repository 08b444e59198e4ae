#include "pipeline/frontend/import/Constants.h"

#include "pipeline/ir/Tile.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::tile {

/// A resource holds its elements as memory does: little-endian, in a byte at least.
static DenseElementsAttr readResource(DenseResourceElementsAttr constant, Location loc) {
  StringRef name = constant.getRawHandle().getKey();
  const AsmResourceBlob *blob = constant.getRawHandle().getBlob();
  if (!blob)
    return emitError(loc) << "the resource " << name << " is not in this source; print the source "
                          << "with its resources, or write the elements as dense<...>",
           nullptr;
  ShapedType type = constant.getType();
  Type element = type.getElementType();
  size_t bytes = storageBytes(element), needed = bytes * type.getNumElements();
  ArrayRef<char> data = blob->getData();
  if (data.size() != needed)
    return emitError(loc) << "the resource " << name << " has " << data.size()
                          << " bytes after its alignment, and " << type << " takes " << needed,
           nullptr;
  if (element.isIndex() || element.getIntOrFloatBitWidth() >= 8)
    return DenseElementsAttr::getFromRawBuffer(type, data);
  auto integer = IntegerType::get(type.getContext(), element.getIntOrFloatBitWidth());
  auto bits = llvm::map_to_vector(
      data, [&](uint8_t byte) { return APInt(8, byte).trunc(integer.getWidth()); });
  return DenseElementsAttr::get(type.clone(integer), bits).bitcast(element);
}

DenseElementsAttr denseElementsOf(ElementsAttr constant, Location loc) {
  if (auto dense = dyn_cast<DenseElementsAttr>(constant))
    return dense;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant))
    return readResource(resource, loc);
  return DenseElementsAttr::get(
      constant.getShapedType(),
      llvm::to_vector(cast<SparseElementsAttr>(constant).getValues<Attribute>()));
}

} // namespace mlir::tile
