// Reading files, and writing them whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tilec::runtime {

std::string readFile(const std::filesystem::path &path);

/// A file written under a temporary name. It takes its own name at `commit`, or else vanishes.
class StagedFile {
public:
  StagedFile(const std::filesystem::path &path, std::string_view contents);
  StagedFile(const StagedFile &) = delete;
  StagedFile &operator=(const StagedFile &) = delete;
  ~StagedFile();

  void commit();

private:
  std::filesystem::path destination;
  std::filesystem::path temporary;
};

} // namespace tilec::runtime
