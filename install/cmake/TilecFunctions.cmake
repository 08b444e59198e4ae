# tilec_add_kernels and tilec_add_golden_test. docs/cmake.md describes them.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)

function(_tilec_check_arguments function)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${function}: no keyword comes before \"${arg_UNPARSED_ARGUMENTS}\"")
  endif()
  foreach(keyword IN LISTS ARGN)
    if("${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "${function}: ${keyword} is missing")
    endif()
  endforeach()
endfunction()

# Sets `api` and `extension`. Whether the chip itself is known is for tilec to say.
function(_tilec_describe chip)
  if(chip MATCHES "^sm_")
    set(facts cuda ptx)
  elseif(chip MATCHES "^gfx")
    set(facts hip hsaco)
  elseif(chip MATCHES "^(vulkan|opencl)")
    set(facts ${CMAKE_MATCH_1} spv)
  else()
    message(FATAL_ERROR "tilec_add_kernels: unknown target \"${chip}\"; see tilec --list-targets")
  endif()
  list(POP_FRONT facts api extension)
  set(api ${api} PARENT_SCOPE)
  set(extension ${extension} PARENT_SCOPE)
endfunction()

function(_tilec_link_api target api)
  if(api STREQUAL "cuda")
    find_package(CUDAToolkit REQUIRED)
    target_include_directories(${target} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${target} PUBLIC ${CUDA_cuda_driver_LIBRARY})
    return()
  endif()
  set(hip amdhip64 hip/hip_runtime_api.h)
  set(vulkan vulkan vulkan/vulkan.h)
  set(opencl OpenCL CL/cl.h)
  list(POP_FRONT ${api} library header)
  find_library(TILEC_${api}_LIBRARY ${library} HINTS /opt/rocm ENV VULKAN_SDK PATH_SUFFIXES lib REQUIRED)
  find_path(TILEC_${api}_INCLUDE_DIR ${header} HINTS /opt/rocm ENV VULKAN_SDK PATH_SUFFIXES include REQUIRED)
  target_include_directories(${target} SYSTEM PUBLIC ${TILEC_${api}_INCLUDE_DIR})
  target_link_libraries(${target} PUBLIC ${TILEC_${api}_LIBRARY})
endfunction()

# As for add_library, a relative source that is not in the source folder is a generated one.
function(_tilec_locate variable)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  get_source_file_property(generated "${CMAKE_CURRENT_BINARY_DIR}/${${variable}}" GENERATED)
  if(NOT EXISTS "${folder}/${${variable}}" AND (generated OR EXISTS "${CMAKE_CURRENT_BINARY_DIR}/${${variable}}"))
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  cmake_path(ABSOLUTE_PATH ${variable} BASE_DIRECTORY "${folder}" NORMALIZE)
  set(${variable} "${${variable}}" PARENT_SCOPE)
endfunction()

# A custom command that writes `main`, and `second` too. Further arguments are add_custom_command's.
function(_tilec_add_command main second command)
  set(rule OUTPUT "${main}" COMMAND ${command} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM)
  if(NOT CMAKE_GENERATOR MATCHES "Unix Makefiles")
    add_custom_command(${rule} BYPRODUCTS "${second}")
    return()
  endif()
  # Make would not notice that a second output has been deleted.
  add_custom_command(${rule})
  add_custom_command(OUTPUT "${second}" COMMAND test -e "${second}" || ${command} DEPENDS "${main}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMENT "" COMMAND_EXPAND_LISTS VERBATIM
  )
endfunction()

# Compiles one object, and sets `object` and `metadata`.
function(_tilec_add_object folder source chip extension variant)
  _tilec_locate(source)
  cmake_path(GET source STEM LAST_ONLY stem)
  separate_arguments(defines UNIX_COMMAND "${variant}")
  list(PREPEND defines ${arg_DEFINES})
  list(TRANSFORM defines REPLACE "^(-D)?(.+)" "-D\\2")
  # Named for what makes it, so that adding or moving a source or a variant rebuilds no other.
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" OUTPUT_VARIABLE shown)
  string(SHA1 digest "${shown};${defines};${arg_OPTIONS}")
  string(SUBSTRING ${digest} 0 8 digest)
  string(MAKE_C_IDENTIFIER "${stem}" stem)
  set(base "${folder}/${stem}-${digest}.${chip}")
  string(STRIP "${shown} for ${chip} ${variant}" description)
  set(command $<TARGET_FILE:Tilec::tilec> "${source}" -t ${chip} ${defines} ${arg_OPTIONS}
    -o "${base}.${extension}" --depfile "${base}.d"
  )
  _tilec_add_command("${base}.${extension}" "${base}.json" "${command}"
    DEPENDS "${source}" Tilec::tilec
    DEPFILE "${base}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling kernels ${description}"
  )
  set(metadata "${base}.json" PARENT_SCOPE)
  set(object "${base}.${extension}" PARENT_SCOPE)
endfunction()

function(tilec_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PREFIX "SOURCES;TARGETS;DEFINES;VARIANTS;OPTIONS")
  _tilec_check_arguments(tilec_add_kernels SOURCES TARGETS)
  if(NOT DEFINED arg_PREFIX)
    string(MAKE_C_IDENTIFIER ${target} arg_PREFIX)
  endif()
  if("${arg_VARIANTS}" STREQUAL "")
    set(arg_VARIANTS " ")
  endif()
  string(TOLOWER "${arg_TARGETS}" chips)
  list(REMOVE_DUPLICATES chips)
  list(REMOVE_DUPLICATES arg_SOURCES)
  list(REMOVE_DUPLICATES arg_VARIANTS)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.tilec")
  file(MAKE_DIRECTORY "${folder}/include")

  set(apis "")
  foreach(chip IN LISTS chips)
    _tilec_describe(${chip})
    if(NOT api IN_LIST apis)
      list(APPEND apis ${api})
      set(${api}_objects "")
      set(${api}_metadata "")
    endif()
    foreach(variant IN LISTS arg_VARIANTS)
      foreach(source IN LISTS arg_SOURCES)
        _tilec_add_object("${folder}" "${source}" ${chip} ${extension} "${variant}")
        list(APPEND ${api}_objects "${object}")
        list(APPEND ${api}_metadata "${metadata}")
      endforeach()
    endforeach()
  endforeach()

  add_library(${target} STATIC)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}/include>")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(language cpp)
  if(C IN_LIST languages)
    set(language c)
  endif()
  file(GLOB stale_headers "${folder}/include/*.h")
  foreach(api IN LISTS apis)
    set(prefix ${arg_PREFIX})
    if(NOT apis STREQUAL api)
      string(APPEND prefix _${api})
    endif()
    # The header changes only with the kernels' signatures, so an edit to a body rebuilds no caller.
    set(header "${folder}/include/${prefix}.h")
    set(code "${folder}/${prefix}.${language}")
    set(command $<TARGET_FILE:Tilec::tilec-link> ${${api}_metadata} --prefix ${prefix}
      -o "${header}" --source "${code}"
    )
    _tilec_add_command("${code}" "${header}" "${command}"
      DEPENDS ${${api}_objects} ${${api}_metadata} Tilec::tilec-link
      COMMENT "Linking the launcher ${prefix}"
    )
    target_sources(${target} PRIVATE "${code}" "${header}")
    set_property(TARGET ${target} APPEND PROPERTY TILEC_METADATA ${${api}_metadata})
    _tilec_link_api(${target} ${api})
    list(REMOVE_ITEM stale_headers "${header}")
  endforeach()
  if(stale_headers)
    file(REMOVE ${stale_headers})
  endif()
endfunction()

function(tilec_add_golden_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;TARGET;GOLDEN" "DEFINES;OPTIONS")
  _tilec_check_arguments(tilec_add_golden_test SOURCE TARGET GOLDEN)
  list(TRANSFORM arg_DEFINES REPLACE "^(-D)?(.+)" "-D\\2")
  _tilec_locate(arg_SOURCE)
  cmake_path(ABSOLUTE_PATH arg_GOLDEN)
  cmake_path(GET arg_GOLDEN PARENT_PATH folder)
  set(command Tilec::tilec "${arg_SOURCE}" -t ${arg_TARGET} ${arg_DEFINES} ${arg_OPTIONS} --check "${arg_GOLDEN}")
  add_test(NAME "${name}" COMMAND ${command} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  # CTest would hide the warning, and the test would guard another kernel than was meant.
  set_tests_properties("${name}" PROPERTIES FAIL_REGULAR_EXPRESSION "warning: -D[^ ]* is not used")

  string(SHA1 digest "${CMAKE_CURRENT_BINARY_DIR};${name}")
  add_custom_target(update-golden-${digest}
    COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
    COMMAND ${command} --update
    DEPENDS "${arg_SOURCE}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Updating ${arg_GOLDEN}"
    COMMAND_EXPAND_LISTS VERBATIM
  )
  if(NOT TARGET update-goldens)
    add_custom_target(update-goldens)
  endif()
  add_dependencies(update-goldens update-golden-${digest})
endfunction()

cmake_policy(POP)
