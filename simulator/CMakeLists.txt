set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilec-simulator STATIC ${sources})
tilec_use_mlir(tilec-simulator)
tilec_unite_folders(tilec-simulator)
target_link_libraries(tilec-simulator PUBLIC tilec-driver tilec-launcher PRIVATE Boost::context)
