// A compiled object, found through its metadata.
#pragma once

#include "runtime/metadata/Metadata.h"

#include <filesystem>

namespace tilec::runtime {

Metadata readMetadata(const std::filesystem::path &path);

/// Where the object lies that `metadata`, read from `metadataPath`, was written for.
std::filesystem::path objectPathOf(const Metadata &metadata,
                                   const std::filesystem::path &metadataPath);

/// The bytes of the object that `metadata`, read from `metadataPath`, was written for.
std::string readObject(const Metadata &metadata, const std::filesystem::path &metadataPath);

/// The kernel called `name`, or with an empty name, the only one.
const Kernel &selectKernel(const Metadata &metadata, std::string_view name);

} // namespace tilec::runtime
