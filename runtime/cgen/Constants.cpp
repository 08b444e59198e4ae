// A program's constants, in C. They are strings of six-bit digits, since a compiler takes some
// thirty times the time and memory to read a list of numbers.
#include "runtime/cgen/CText.h"
#include "runtime/cgen/Library.h"
#include "runtime/support/Fail.h"

#include <algorithm>

namespace tilec::runtime::c {

/// With no X, they cannot spell the word that the prefix replaces.
constexpr std::string_view digits =
    "ABCDEFGHIJKLMNOPQRSTUVW-YZabcdefghijklmnopqrstuvwxyz0123456789+_";
/// C99 promises strings of 4095 characters.
constexpr size_t lineBytes = 3000;

static void appendLines(std::string &text, std::string_view bytes) {
  text.reserve(text.size() + bytes.size() / 2 * 3);
  for (; !bytes.empty(); bytes.remove_prefix(std::min(lineBytes, bytes.size()))) {
    text += "  \"";
    for (size_t at = 0; at < std::min(lineBytes, bytes.size()); at += 3) {
      uint32_t bits = 0;
      bytes.copy(reinterpret_cast<char *>(&bits), 3, at);
      for (unsigned digit = 0; digit < 4; ++digit)
        text += digits[bits >> 6 * digit & 63];
    }
    text += "\",\n";
  }
}

ConstantsText constantsOf(const Library &library) {
  std::string lines, rows;
  std::vector<std::string_view> hashes;
  std::vector<ptrdiff_t> numbers;
  for (const Object &object : library.objects) {
    auto same = std::ranges::find(hashes, object.metadata.constantsSha256);
    numbers.push_back(object.constants.empty() ? -1 : same - hashes.begin());
    if (object.constants.empty() || same != hashes.end())
      continue;
    lines +=
        fmt::format("\nstatic const char *const PREFIX_tilec_lines_{}[] = {{\n", hashes.size());
    appendLines(lines, object.constants);
    lines += "  NULL};\n";
    rows += fmt::format("{{PREFIX_tilec_lines_{}, {}}}, ", hashes.size(), object.constants.size());
    hashes.emplace_back(object.metadata.constantsSha256);
  }
  if (hashes.empty())
    return {std::string(support("no_constants")) + "\n", ""};
  lines += fmt::format("\nstatic const PREFIX_tilec_block *PREFIX_tilec_block_at(int number) {{\n"
                       "  static const PREFIX_tilec_block blocks[] = {{{}}};\n"
                       "  return &blocks[number];\n}}\n",
                       rows);
  return {fmt::format("enum {{ PREFIX_tilec_block_count = {} }};\n"
                      "static const int PREFIX_tilec_block_of[] = {{{}}}; /* For each object. */\n"
                      "static const char PREFIX_tilec_digits[] = \"{}\";\n\n{}\n{}\n",
                      hashes.size(), fmt::join(numbers, ", "), digits,
                      support(std::string(library.api.name) + "_memory"), support("constants")),
          std::move(lines)};
}

} // namespace tilec::runtime::c
