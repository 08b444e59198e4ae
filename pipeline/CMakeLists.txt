tilec_tablegen(ir/ScheduleAttrs.td
  TileDialect.h.inc -gen-dialect-decls         TileDialect.cpp.inc -gen-dialect-defs
  TileEnums.h.inc -gen-enum-decls              TileEnums.cpp.inc -gen-enum-defs
  TileAttrs.h.inc -gen-attrdef-decls           TileAttrs.cpp.inc -gen-attrdef-defs
  TileTypes.h.inc -gen-typedef-decls           TileTypes.cpp.inc -gen-typedef-defs)
tilec_tablegen(ir/TileInterfaces.td
  TileInterfaces.h.inc -gen-op-interface-decls TileInterfaces.cpp.inc -gen-op-interface-defs)
tilec_tablegen(ir/TileOps.td TileOps.h.inc -gen-op-decls TileOps.cpp.inc -gen-op-defs)
tilec_tablegen(ir/SimtOps.td
  SimtDialect.h.inc "-gen-dialect-decls -dialect=simt"
  SimtDialect.cpp.inc "-gen-dialect-defs -dialect=simt"
  SimtOps.h.inc -gen-op-decls SimtOps.cpp.inc -gen-op-defs)
tilec_tablegen(frontend/triton/Triton.td
  TritonDialect.h.inc -gen-dialect-decls TritonDialect.cpp.inc -gen-dialect-defs
  TritonEnums.h.inc -gen-enum-decls    TritonEnums.cpp.inc -gen-enum-defs
  TritonAttrs.h.inc -gen-attrdef-decls TritonAttrs.cpp.inc -gen-attrdef-defs
  TritonTypes.h.inc -gen-typedef-decls TritonTypes.cpp.inc -gen-typedef-defs
  TritonOps.h.inc -gen-op-decls        TritonOps.cpp.inc -gen-op-defs)
tilec_tablegen(frontend/triton/TritonGpu.td
  TritonGpuDialect.h.inc -gen-dialect-decls TritonGpuDialect.cpp.inc -gen-dialect-defs
  TritonGpuOps.h.inc -gen-op-decls          TritonGpuOps.cpp.inc -gen-op-defs)
tilec_tablegen(frontend/Passes.td Passes.h.inc "-gen-pass-decls -name=Frontend")
tilec_tablegen(schedule/Passes.td Passes.h.inc "-gen-pass-decls -name=Schedule")
tilec_tablegen(lowering/Passes.td Passes.h.inc "-gen-pass-decls -name=Lowering")
tilec_tablegen(transforms/Passes.td Passes.h.inc "-gen-pass-decls -name=Transforms")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-pipeline STATIC ${sources})
tilec_use_mlir(tilec-pipeline)
tilec_unite_folders(tilec-pipeline)
