// Follows FIPS 180-4, and keeps its one-letter names.
#include "runtime/support/Sha256.h"

#include <array>
#include <bit>
#include <cstdint>

namespace tilec::runtime {
namespace {

using State = std::array<uint32_t, 8>;

constexpr size_t blockBytes = 64;

/// The fractions of the square roots of the first 8 primes.
constexpr State initialState = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

/// The fractions of the cube roots of the first 64 primes.
constexpr std::array<uint32_t, 64> roundConstants = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

void compress(State &state, std::string_view block) {
  using std::rotr;
  std::array<uint32_t, 64> w{};
  for (size_t i = 0; i < blockBytes; ++i)
    w[i / 4] = w[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  for (size_t t = 16; t < w.size(); ++t) {
    uint32_t sigma0 = rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ w[t - 15] >> 3;
    uint32_t sigma1 = rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ w[t - 2] >> 10;
    w[t] = w[t - 16] + sigma0 + w[t - 7] + sigma1;
  }

  State working = state;
  for (size_t t = 0; t < w.size(); ++t) {
    auto [a, b, c, d, e, f, g, h] = working;
    uint32_t choice = (e & f) ^ (~e & g), majority = (a & b) ^ (a & c) ^ (b & c);
    uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + choice + roundConstants[t] + w[t];
    uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + majority;
    working = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i)
    state[i] += working[i];
}

/// Consumes the whole blocks at the front of `bytes`, and returns the rest.
std::string_view absorb(State &state, std::string_view bytes) {
  for (; bytes.size() >= blockBytes; bytes.remove_prefix(blockBytes))
    compress(state, bytes);
  return bytes;
}

} // namespace

std::string sha256Hex(std::string_view bytes) {
  State state = initialState;
  std::string tail(absorb(state, bytes));
  tail += '\x80';
  while ((tail.size() + sizeof(uint64_t)) % blockBytes != 0)
    tail += '\0';
  uint64_t bitCount = uint64_t{8} * bytes.size();
  for (int shift = 56; shift >= 0; shift -= 8)
    tail += static_cast<char>(bitCount >> shift);
  absorb(state, tail);

  std::string digest;
  for (uint32_t word : state)
    for (int shift = 28; shift >= 0; shift -= 4)
      digest += "0123456789abcdef"[word >> shift & 15];
  return digest;
}

} // namespace tilec::runtime
