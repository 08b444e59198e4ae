#include "runtime/Files.h"

#include "runtime/Fail.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

namespace tilec::runtime {
namespace fs = std::filesystem;
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

[[noreturn]] void failToAccess(std::string_view verb, const fs::path &path, int code) {
  fail("cannot {} {}: {}", verb, path.string(), std::strerror(code));
}

} // namespace

std::string readFile(const fs::path &path) {
  std::error_code ignored;
  if (fs::is_character_file(path, ignored) || fs::is_block_file(path, ignored))
    fail("cannot read {}: it is a device, not a file", path.string());
  File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file)
    failToAccess("read", path, errno);

  std::string contents;
  if (fs::is_regular_file(path, ignored))
    contents.reserve(fs::file_size(path));
  std::array<char, 1 << 16> chunk{};
  while (size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get()))
    contents.append(chunk.data(), count);
  if (std::ferror(file.get()))
    failToAccess("read", path, errno);
  return contents;
}

StagedFile::StagedFile(const fs::path &path, std::string_view contents) {
  // Renaming onto a link or a device would replace it.
  std::error_code error;
  destination = fs::weakly_canonical(path, error);
  if (error)
    failToAccess("write", path, error.value());
  if (fs::exists(destination, error) && !fs::is_regular_file(destination, error))
    fail("cannot write {}: it exists, and is not a regular file", path.string());

  temporary = destination.parent_path() / fmt::format(".tilec-{:08x}", std::random_device()());
  File file(std::fopen(temporary.c_str(), "wbx"), std::fclose);
  if (!file)
    failToAccess("write", path, errno);
  if (std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fclose(file.release()) != 0) {
    int code = errno;
    fs::remove(temporary, error);
    failToAccess("write", path, code);
  }
}

StagedFile::~StagedFile() {
  std::error_code ignored;
  fs::remove(temporary, ignored);
}

void StagedFile::commit() {
  std::error_code error;
  fs::rename(temporary, destination, error);
  if (error)
    failToAccess("write", destination, error.value());
}

} // namespace tilec::runtime
