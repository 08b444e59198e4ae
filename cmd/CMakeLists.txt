if(TILEC_COMPILER)
  include(Compiler.cmake)
endif()
