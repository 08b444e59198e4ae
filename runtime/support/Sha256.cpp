#include "runtime/support/Sha256.h"

#include <array>
#include <cstdint>
#include <sha2.h>

namespace tilec::runtime {

std::string sha256Hex(std::string_view bytes) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  return SHA256Data(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size(), digits.data());
}

} // namespace tilec::runtime
