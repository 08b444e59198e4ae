#include "runtime/launch/Npy.h"

#include "runtime/launch/View.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <set>

namespace tilec::runtime {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

NpyType parseType(std::string_view text) {
  static const std::set<std::string_view> known = {"b1", "i1", "i2", "i4", "i8", "u1",
                                                   "u2", "u4", "u8", "f2", "f4", "f8"};
  if (text.empty() || !known.contains(text.substr(1)))
    fail("its dtype '{}' is not a bool, an integer or a float; bf16 and f8 travel as their bits, "
         "in uint16 and uint8",
         text);
  NpyType type{text[1], static_cast<unsigned>(text[2] - '0')};
  if (text[0] == '>' && type.bytes > 1)
    fail("it is big-endian: convert it with astype('<{}')", text.substr(1));
  return type;
}

/// Reads the Python literal {'descr': '<f2', 'fortran_order': False, 'shape': (3, 4), }.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  NpyArray parse() {
    NpyArray array;
    std::set<std::string_view> keys;
    expect("{");
    parseItemsUntil("}", [&] {
      std::string_view key = parseString();
      expect(":");
      parseEntry(key, array);
      keys.insert(key);
    });
    if (keys.size() != 3)
      fail("its header lacks one of descr, fortran_order and shape");
    return array;
  }

private:
  void parseEntry(std::string_view key, NpyArray &array) {
    if (key == "descr") {
      if (accept("["))
        fail("it holds records: save one field to a file");
      array.type = parseType(parseString());
    } else if (key == "fortran_order") {
      array.columnMajor = accept("True");
      if (!array.columnMajor)
        expect("False");
    } else if (key == "shape") {
      expect("(");
      parseItemsUntil(")", [&] { array.shape.push_back(parseExtent(takeUntil(",) "))); });
    } else {
      fail("its header has the unknown key '{}'", key);
    }
  }

  template <typename ParseItem>
  void parseItemsUntil(std::string_view closer, ParseItem parseItem) {
    while (!accept(closer)) {
      parseItem();
      if (!accept(","))
        return expect(closer);
    }
  }

  std::string_view parseString() {
    std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'")
      expect(quote);
    std::string_view text = takeUntil(quote);
    expect(quote);
    return text;
  }

  std::string_view takeUntil(std::string_view stops) {
    std::string_view taken = rest.substr(0, rest.find_first_of(stops));
    rest.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      fail("its header is damaged: {} is missing", token);
  }

  std::string_view rest;
};

/// Returns the header's text, which the data follows.
std::string_view findHeader(std::string_view file) {
  if (file.starts_with("PK"))
    fail("it is an archive, not a .npy file: write each array with numpy.save");
  if (!file.starts_with(magic))
    fail("it is not a .npy file: write it with numpy.save");
  file.remove_prefix(magic.size());
  auto take = [&](size_t count) {
    if (file.size() < count)
      fail("it ends inside its header");
    std::string_view taken = file.substr(0, count);
    file.remove_prefix(count);
    return taken;
  };

  unsigned version = static_cast<uint8_t>(take(2)[0]);
  if (version < 1 || version > 3)
    fail("it has .npy version {}, and only 1 to 3 are known", version);
  size_t length = 0;
  for (unsigned shift = 0; shift < (version == 1 ? 16 : 32); shift += 8)
    length |= size_t{static_cast<uint8_t>(take(1)[0])} << shift;
  return take(length);
}

} // namespace

std::string NpyType::name() const {
  if (kind == 'b')
    return "bool";
  if (kind == 'f')
    return fmt::format("float{}", 8 * bytes);
  return fmt::format("{}int{}", kind == 'u' ? "u" : "", 8 * bytes);
}

NpyArray parseNpy(std::string file) {
  std::string_view header = findHeader(file);
  NpyArray array = HeaderParser(header).parse();
  file.erase(0, header.data() + header.size() - file.data());
  size_t dataBytes = multiplyExtents(View::dense(array.shape).elementCount(), array.type.bytes);
  if (file.size() != dataBytes)
    fail("it has {} bytes of data, and {} of shape {} takes {}", file.size(), array.type.name(),
         formatExtents(array.shape), dataBytes);
  array.data = std::move(file);
  return array;
}

std::string serializeNpy(const NpyArray &array) {
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                  array.type.bytes == 1 ? '|' : '<', array.type.kind, array.type.bytes,
                  array.columnMajor ? "True" : "False", fmt::join(array.shape, ", "),
                  array.shape.size() == 1 ? "," : "");
  std::string file(magic);
  file += {'\1', '\0'};
  constexpr size_t lengthBytes = 2, dataAlignment = 64;
  do
    header += ' ';
  while ((file.size() + lengthBytes + header.size()) % dataAlignment != 0);
  header.back() = '\n';
  if (header.size() > UINT16_MAX)
    fail("{} dimensions are too many for a .npy file", array.shape.size());
  file += {static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return std::move(file) + header + array.data;
}

} // namespace tilec::runtime
