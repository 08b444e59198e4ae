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
