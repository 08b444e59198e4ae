include("${CMAKE_CURRENT_LIST_DIR}/TilecTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TilecFunctions.cmake")
