if(TILEC_COMPILER)
  add_subdirectory(compiler)
endif()
