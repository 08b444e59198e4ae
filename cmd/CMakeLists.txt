find_package(CLI11 2.1 REQUIRED)

add_executable(tilec-run tilec-run.cpp)
target_compile_definitions(tilec-run PRIVATE TILEC_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilec-run PRIVATE tilec-launcher CLI11::CLI11)

if(TILEC_COMPILER)
  include(Compiler.cmake)
endif()
