// Reading files. Writer.h writes them.
#pragma once

#include <filesystem>
#include <string>

namespace tilec::runtime {

std::string readFile(const std::filesystem::path &path);

} // namespace tilec::runtime
