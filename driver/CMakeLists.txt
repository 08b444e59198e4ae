find_package(CLI11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-driver STATIC ${sources})
tilec_use_mlir(tilec-driver)
target_link_libraries(tilec-driver PUBLIC tilec-targets tilec-launcher CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(tilec-driver PRIVATE TILEC_VERSION="${PROJECT_VERSION}")
