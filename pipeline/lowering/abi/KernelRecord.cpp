// The record is the kernel's JSON, as an attribute of the module: it outlives the kernel's op.
#include "pipeline/lowering/abi/KernelRecord.h"

#include "pipeline/ir/Annotations.h"

#include <nlohmann/json.hpp>

namespace mlir::tile {

void recordMetadata(ModuleOp module, const runtime::Kernel &metadata) {
  Builder b(module);
  SmallVector<Attribute> records;
  if (auto earlier = module->getAttrOfType<ArrayAttr>(attr::metadata))
    llvm::append_range(records, earlier);
  records.push_back(b.getStringAttr(
      toJson(metadata).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  module->setAttr(attr::metadata, b.getArrayAttr(records));
}

FailureOr<std::vector<runtime::Kernel>> recordedMetadata(ModuleOp module) {
  auto records = module->getAttrOfType<ArrayAttr>(attr::metadata);
  if (!records || !llvm::all_of(records, llvm::IsaPred<StringAttr>))
    return module.emitError("this module has no launch metadata; the pipeline must run lower-abi");
  std::vector<runtime::Kernel> kernels;
  try {
    for (StringRef record : records.getAsValueRange<StringAttr>())
      kernels.push_back(runtime::kernelFromJson(nlohmann::ordered_json::parse(record)));
  } catch (const std::exception &error) {
    return module.emitError() << attr::metadata << " is damaged: " << error.what();
  }
  return kernels;
}

} // namespace mlir::tile
