#include "pipeline/schedule/variants/Variant.h"

#include "pipeline/ir/Annotations.h"

namespace mlir::tile {

func::FuncOp addVariant(func::FuncOp original, StringRef suffix, func::FuncOp last,
                        SymbolTable &symbols) {
  func::FuncOp variant = original.clone();
  variant.setName((original.getName() + "." + suffix).str());
  symbols.insert(variant,
                 isVariant(original) ? original->getIterator() : std::next(last->getIterator()));
  if (llvm::is_contained(original.getContext()->getLoadedDialect<TileDialect>()->abandonedVariants,
                         variant.getName()))
    return symbols.erase(variant), nullptr;
  variant->removeAttr(attr::leads);
  if (!isVariant(original))
    attr::variantOf.set(variant, original.getNameAttr());
  return variant;
}

} // namespace mlir::tile
