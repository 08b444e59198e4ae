# Finds LLVM, MLIR and lld, and defines how the compiler's libraries are built against them.

find_program(TILEC_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${TILEC_LLVM_CONFIG} --prefix
  OUTPUT_VARIABLE TILEC_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(MLIR REQUIRED CONFIG PATHS ${TILEC_LLVM_PREFIX} NO_DEFAULT_PATH)

set(TILEC_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_library(tilec-mlir INTERFACE)
target_include_directories(tilec-mlir SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${TILEC_GENERATED_DIR})
# libstdc++ 12 implements stable_sort with a function that it deprecates.
target_compile_options(tilec-mlir INTERFACE -Wno-deprecated-declarations)
target_link_libraries(tilec-mlir INTERFACE tilec-metadata)

add_custom_target(tilec-generated)

# tilec_tablegen(File.td  Output.inc "-gen-x -flag"  ...)
# Each output is included by the path of the folder that holds the .td file.
function(tilec_tablegen source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
  cmake_path(GET relative PARENT_PATH folder)
  file(MAKE_DIRECTORY ${TILEC_GENERATED_DIR}/${folder})
  while(ARGN)
    list(POP_FRONT ARGN name action)
    separate_arguments(action)
    set(output ${TILEC_GENERATED_DIR}/${folder}/${name})
    add_custom_command(OUTPUT ${output}
      COMMAND ${TILEC_LLVM_PREFIX}/bin/mlir-tblgen ${action} ${source} --write-if-changed
              -I ${PROJECT_SOURCE_DIR} -I ${TILEC_LLVM_PREFIX}/include -o ${output} -d ${output}.d
      DEPENDS ${source} DEPFILE ${output}.d COMMENT "Generating ${folder}/${name}")
    list(APPEND outputs ${output})
  endwhile()
  string(MAKE_C_IDENTIFIER ${relative} target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(tilec-generated ${target})
endfunction()

# MLIR's headers take ten times as long to parse as a pass does, so all targets share one copy.
file(CONFIGURE OUTPUT ${TILEC_GENERATED_DIR}/Precompiled.cpp CONTENT "")
add_library(tilec-precompiled OBJECT ${TILEC_GENERATED_DIR}/Precompiled.cpp)
target_link_libraries(tilec-precompiled PRIVATE tilec-mlir)
target_precompile_headers(tilec-precompiled PRIVATE ${PROJECT_SOURCE_DIR}/pipeline/Precompiled.h)

function(tilec_use_mlir target)
  target_link_libraries(${target} PUBLIC tilec-mlir)
  target_precompile_headers(${target} REUSE_FROM tilec-precompiled)
  add_dependencies(${target} tilec-generated)
endfunction()

# Debian's imported targets all name the shared LLVM, so the archives are named here by their files. The
# linker takes from them only what is used.
set(folder ${TILEC_LLVM_PREFIX}/lib)
find_library(TILEC_ZLIB libz.a REQUIRED)
find_library(TILEC_ZSTD libzstd.a REQUIRED)
set(archives ${folder}/liblldELF.a ${folder}/liblldCommon.a ${TILEC_ZLIB} ${TILEC_ZSTD})
if(TILEC_STATIC)
  file(GLOB upstream ${folder}/libMLIR*.a ${folder}/libLLVM*.a)
  list(FILTER upstream EXCLUDE REGEX "Test|TableGen|Tblgen")
  target_link_libraries(tilec-mlir INTERFACE -Wl,--start-group ${upstream} ${archives} -Wl,--end-group)
  target_link_options(tilec-mlir INTERFACE -Wl,--gc-sections)
else()
  target_link_libraries(tilec-mlir INTERFACE ${archives} MLIR LLVM)
endif()

# Keeps a static program from having every back end, which lld would ask for, and Polly. Further
# arguments are those that it needs besides the GPUs'.
function(tilec_limit_back_ends program)
  if(NOT TILEC_STATIC)
    return()
  endif()
  set(stubs "#include \"llvm/Plugins/PassPlugin.h\"\n\nllvm::PassPluginLibraryInfo getPollyPluginInfo() { return {}; }\n")
  set(unused ${LLVM_TARGETS_TO_BUILD})
  list(REMOVE_ITEM unused AMDGPU NVPTX ${ARGN})
  foreach(back_end IN LISTS unused)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND stubs "extern \"C\" void LLVMInitialize${back_end}${part}() {}\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${TILEC_GENERATED_DIR}/${program}-stubs.cpp CONTENT "${stubs}")
  target_sources(${program} PRIVATE ${TILEC_GENERATED_DIR}/${program}-stubs.cpp)
endfunction()
