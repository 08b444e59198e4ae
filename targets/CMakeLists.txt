tilec_tablegen(Passes.td Passes.h.inc -gen-pass-decls)
tilec_tablegen(nvidia/hopper/Passes.td Passes.h.inc "-gen-pass-decls -name=Hopper")
tilec_tablegen(nvidia/hopper/HopperOps.td
  HopperDialect.h.inc "-gen-dialect-decls -dialect=hopper"
  HopperDialect.cpp.inc "-gen-dialect-defs -dialect=hopper"
  HopperOps.h.inc -gen-op-decls HopperOps.cpp.inc -gen-op-defs)
tilec_tablegen(nvidia/blackwell/Passes.td Passes.h.inc "-gen-pass-decls -name=Blackwell")
tilec_tablegen(nvidia/blackwell/BlackwellOps.td
  BlackwellDialect.h.inc "-gen-dialect-decls -dialect=blackwell"
  BlackwellDialect.cpp.inc "-gen-dialect-defs -dialect=blackwell"
  BlackwellTypes.h.inc "-gen-typedef-decls -typedefs-dialect=blackwell"
  BlackwellTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=blackwell"
  BlackwellOps.h.inc -gen-op-decls BlackwellOps.cpp.inc -gen-op-defs)

find_library(SPIRV_TOOLS_LIBRARY libSPIRV-Tools.a REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-targets STATIC ${sources})
tilec_use_mlir(tilec-targets)
tilec_unite_folders(tilec-targets)
target_link_libraries(tilec-targets PUBLIC tilec-pipeline PRIVATE  ${SPIRV_TOOLS_LIBRARY})
