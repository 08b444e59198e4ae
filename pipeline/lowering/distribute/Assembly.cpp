// The rule for tile.assembly.
#include "pipeline/ir/Words.h"
#include "pipeline/lowering/distribute/Distributor.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {

/// The registers that hold `pack` elements.
static SmallVector<Type> registersFor(Type element, unsigned pack) {
  if (storageBytes(element) >= 4)
    return SmallVector<Type>(pack, element);
  return wordTypes(element, pack);
}

static LogicalResult checkConstraints(AssemblyOp op, const Chip &chip) {
  size_t registers = 0;
  for (Value tile :
       llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults())))
    registers += registersFor(getElementTypeOrSelf(tile), op.getPack()).size();
  size_t named = 0;
  for (StringRef constraint : llvm::split(op.getConstraints(), ',')) {
    if (constraint = constraint.trim().ltrim("=&"); constraint.starts_with("~"))
      continue;
    ++named;
    if (chip.assemblyConstraints.empty() ||
        constraint.find_first_not_of((chip.assemblyConstraints + "0123456789").str()) !=
            StringRef::npos)
      return op.emitError() << "this inline assembly is not for " << chip.name
                            << ", which has no register '" << constraint
                            << "'; write it with other ops";
  }
  if (named != registers || !llvm::isPowerOf2_32(op.getPack()))
    return op.emitError() << "this inline assembly names " << named << " registers, and packs of "
                          << op.getPack() << " elements take " << registers;
  return success();
}

LogicalResult distributeOp(AssemblyOp op, Distributor &d) {
  if (failed(checkConstraints(op, d.target.chip)))
    return failure();
  ArithBuilder &b = d.b;
  SmallVector<Type> types;
  for (Value tile : op->getResults())
    types.append(registersFor(getElementTypeOrSelf(tile), op.getPack()));
  Type all = types.size() == 1 ? types[0] : LLVM::LLVMStructType::getLiteral(b.getContext(), types);

  // A thread that has too few elements fills the pack with its last.
  SmallVector<Bits> indices = d.layoutOf(op->getResult(0)).registers();
  indices.resize(llvm::alignTo(indices.size(), op.getPack()), indices.back());
  for (ArrayRef<Bits> rest = indices; !rest.empty(); rest = rest.drop_front(op.getPack())) {
    ArrayRef<Bits> pack = rest.take_front(op.getPack());
    SmallVector<Value> inputs, outputs;
    for (Value tile : op->getOperands()) {
      auto elements = llvm::map_to_vector(pack, [&](Bits index) { return d[tile].at(index); });
      inputs.append(storageBytes(tile.getType()) >= 4 ? elements : toWords(b, elements));
    }
    Value made = LLVM::InlineAsmOp::create(b, all, inputs, op.getText(), op.getConstraints(),
                                           /*has_side_effects=*/false, /*is_align_stack=*/false,
                                           LLVM::TailCallKind::None, {}, {})
                     .getRes();
    for (int64_t number : llvm::seq<int64_t>(types.size()))
      outputs.push_back(types.size() == 1 ? made : LLVM::ExtractValueOp::create(b, made, number));
    for (ArrayRef<Value> left = outputs; Value tile : op->getResults()) {
      Type element = getElementTypeOrSelf(tile);
      ArrayRef<Value> own = left.take_front(registersFor(element, op.getPack()).size());
      left = left.drop_front(own.size());
      for (auto [index, value] :
           llvm::zip(pack, storageBytes(element) >= 4 ? SmallVector<Value>(own)
                                                      : fromWords(b, own, element)))
        d[tile].set(index, value);
    }
  }
  return success();
}

} // namespace mlir::tile
