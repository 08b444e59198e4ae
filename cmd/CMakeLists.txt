find_package(CLI11 2.1 REQUIRED)

foreach(program tilec-link tilec-run)
  add_executable(${program} ${program}.cpp)
  target_compile_definitions(${program} PRIVATE TILEC_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${program} PRIVATE tilec-launcher CLI11::CLI11)
endforeach()

if(TILEC_COMPILER)
  include(Compiler.cmake)
endif()
