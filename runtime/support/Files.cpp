#include "runtime/support/Files.h"

#include "runtime/support/Fail.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace tilec::runtime {

std::string readFile(const std::filesystem::path &path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::is_character_file(path, ignored) || fs::is_block_file(path, ignored))
    fail("cannot read {}: it is a device, not a file", path.string());
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path.c_str(), "rb"),
                                                        std::fclose);
  if (!file)
    fail("cannot read {}: {}", path.string(), std::strerror(errno));

  std::string contents;
  if (fs::is_regular_file(path, ignored))
    contents.reserve(fs::file_size(path));
  std::array<char, 1 << 16> chunk{};
  while (size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get()))
    contents.append(chunk.data(), count);
  if (std::ferror(file.get()))
    fail("cannot read {}: {}", path.string(), std::strerror(errno));
  return contents;
}

} // namespace tilec::runtime
