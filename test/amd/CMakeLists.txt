find_package(nlohmann_json REQUIRED)

add_library(hip-stand-in SHARED StandIn.cpp)
set_target_properties(hip-stand-in PROPERTIES OUTPUT_NAME amdhip64)
target_compile_options(hip-stand-in PRIVATE -O0)
target_compile_definitions(hip-stand-in PRIVATE __HIP_PLATFORM_AMD__)
target_include_directories(hip-stand-in SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
target_link_libraries(hip-stand-in PRIVATE nlohmann_json::nlohmann_json)

add_python_test(amd.buffers test_buffers.py)
add_python_test(amd.waits test_waits.py)
add_python_test(amd.loops test_loops.py)
add_python_test(amd.copies copies.py sim -t gfx950 --no-object)
add_python_test(amd.copies.soffset copies.py sim -t gfx950 --no-object -k ^copy --flag=--check-soffset)
add_python_test(amd.copies.unfolded copies.py sim -t gfx950 --no-object --flag=--disable-pass=fold-offsets)
add_python_test(amd.hip test_hip.py $<TARGET_FILE_DIR:hip-stand-in>)

# These are skipped unless the environment variable TINYGRAD_CHECKOUT names a checkout of tinygrad.
foreach(chip ${TILEC_AMD_CHIPS})
  add_python_test(amd.emulator.${chip} emulate.py -t ${chip})
endforeach()
add_python_test(amd.emulator.copies emulate.py -t gfx950 ${CMAKE_CURRENT_SOURCE_DIR}/copies.py)
