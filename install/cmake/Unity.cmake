# Reading MLIR's headers, even precompiled, takes the compiler 5 s and clang-tidy 14 s for each file. So
# the files of one folder are compiled as one, and a name that is local to a file must be unique there.
option(TILEC_UNITY "Compile each folder as one file." ON)

function(tilec_unite_folders target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${name})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TILEC_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
