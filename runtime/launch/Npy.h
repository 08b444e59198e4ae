// NumPy's .npy format, versions 1 to 3, for little-endian arrays of numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tilec::runtime {

struct NpyType {
  char kind = 'f'; ///< NumPy's letter: b (bool), i, u or f.
  unsigned bytes = 4;

  /// As NumPy spells it: "float16".
  std::string name() const;

  bool operator==(const NpyType &) const = default;
};

struct NpyArray {
  NpyType type;
  std::vector<int64_t> shape;
  bool columnMajor = false;
  std::string data;

  bool operator==(const NpyArray &) const = default;
};

/// Takes the file's bytes by value, so that a large array's data is never copied.
NpyArray parseNpy(std::string file);
std::string serializeNpy(const NpyArray &array);

} // namespace tilec::runtime
