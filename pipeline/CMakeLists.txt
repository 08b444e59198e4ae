tilec_tablegen(ir/TileBase.td
  TileDialect.h.inc -gen-dialect-decls         TileDialect.cpp.inc -gen-dialect-defs
  TileEnums.h.inc -gen-enum-decls              TileEnums.cpp.inc -gen-enum-defs
  TileAttrs.h.inc -gen-attrdef-decls           TileAttrs.cpp.inc -gen-attrdef-defs
  TileTypes.h.inc -gen-typedef-decls           TileTypes.cpp.inc -gen-typedef-defs
  TileInterfaces.h.inc -gen-op-interface-decls TileInterfaces.cpp.inc -gen-op-interface-defs)
tilec_tablegen(ir/TileOps.td TileOps.h.inc -gen-op-decls TileOps.cpp.inc -gen-op-defs)
tilec_tablegen(ir/SimtOps.td
  SimtDialect.h.inc "-gen-dialect-decls -dialect=simt"
  SimtDialect.cpp.inc "-gen-dialect-defs -dialect=simt"
  SimtOps.h.inc -gen-op-decls SimtOps.cpp.inc -gen-op-defs)
tilec_tablegen(frontend/Passes.td Passes.h.inc "-gen-pass-decls -name=Frontend")
tilec_tablegen(schedule/Passes.td Passes.h.inc "-gen-pass-decls -name=Schedule")
tilec_tablegen(lowering/Passes.td Passes.h.inc "-gen-pass-decls -name=Lowering")
tilec_tablegen(transforms/Passes.td Passes.h.inc "-gen-pass-decls -name=Transforms")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-pipeline STATIC ${sources})
tilec_use_mlir(tilec-pipeline)
tilec_unite_folders(tilec-pipeline)
