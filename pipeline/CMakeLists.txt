tilec_tablegen(dialect/TileBase.td
  TileDialect.h.inc -gen-dialect-decls         TileDialect.cpp.inc -gen-dialect-defs
  TileEnums.h.inc -gen-enum-decls              TileEnums.cpp.inc -gen-enum-defs
  TileAttrs.h.inc -gen-attrdef-decls           TileAttrs.cpp.inc -gen-attrdef-defs
  TileTypes.h.inc -gen-typedef-decls           TileTypes.cpp.inc -gen-typedef-defs
  TileInterfaces.h.inc -gen-op-interface-decls TileInterfaces.cpp.inc -gen-op-interface-defs)
tilec_tablegen(dialect/TileOps.td TileOps.h.inc -gen-op-decls TileOps.cpp.inc -gen-op-defs)
tilec_tablegen(dialect/SimtOps.td
  SimtDialect.h.inc "-gen-dialect-decls -dialect=simt"
  SimtDialect.cpp.inc "-gen-dialect-defs -dialect=simt"
  SimtOps.h.inc -gen-op-decls SimtOps.cpp.inc -gen-op-defs)
tilec_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Tile")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-pipeline STATIC ${sources})
tilec_use_mlir(tilec-pipeline)
tilec_unite_folders(tilec-pipeline)
