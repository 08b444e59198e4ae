find_package(nlohmann_json 3.11 REQUIRED)

# What the compiler and the launchers share.
add_library(tilec-metadata STATIC
  ElementType.cpp
  Expression.cpp
  Metadata.cpp
  MetadataReader.cpp
  MetadataWriter.cpp
  Sha256.cpp
)
target_link_libraries(tilec-metadata PUBLIC nlohmann_json::nlohmann_json)

find_package(fmt 9 REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

# Launching. A program that links this needs only the C and C++ libraries where it runs: fmt is
# compiled in, and each device API is loaded when an object asks for it.
add_library(tilec-launcher STATIC
  Arguments.cpp
  Device.cpp
  FaultTrap.cpp
  Files.cpp
  GuardedBuffer.cpp
  Launch.cpp
  Memref.cpp
  Npy.cpp
  Object.cpp
  Run.cpp
  Scalar.cpp
  View.cpp
  cuda/CudaDevice.cpp
  cuda/Driver.cpp
  vulkan/Context.cpp
  vulkan/Features.cpp
  vulkan/Instance.cpp
  vulkan/Memory.cpp
  vulkan/PhysicalDevice.cpp
  vulkan/Pipeline.cpp
  vulkan/VulkanDevice.cpp
)
target_include_directories(tilec-launcher SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(tilec-launcher PUBLIC tilec-metadata fmt::fmt-header-only PRIVATE ${CMAKE_DL_LIBS})
