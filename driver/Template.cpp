#include "driver/Template.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::tile {

using llvm::StringRef;

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

bool isTemplateName(std::string_view text) {
  return !text.empty() && !llvm::isDigit(text[0]) && llvm::all_of(text, isNameCharacter);
}

namespace {
class Expander {
public:
  Expander(std::string_view source, Defines defines)
      : source(source), defines(std::move(defines)) {}

  /// Throws a TemplateError.
  Expansion run() {
    for (rest = source; !rest.empty();) {
      // A comment, or a string, runs to its end whatever it holds; only a string is expanded.
      size_t length = 1;
      if (rest.starts_with("${")) {
        substitute();
        continue;
      }
      if (!inString && rest.starts_with("//"))
        length = std::min(rest.find('\n'), rest.size());
      else if (inString && rest[0] == '\\')
        length = std::min<size_t>(2, rest.size());
      else if (rest[0] == '"' || rest[0] == '\n')
        inString = rest[0] == '"' && !inString;
      result.text += rest.take_front(length);
      rest = rest.drop_front(length);
    }
    return std::move(result);
  }

private:
  static constexpr unsigned maxNesting = 100;

  size_t offsetOf(StringRef part) const { return part.data() - source.data(); }
  [[noreturn]] void fail(StringRef where, const llvm::Twine &message) const {
    throw TemplateError{offsetOf(where), message.str()};
  }

  void substitute() {
    size_t close = rest.find_first_of("}\n");
    if (close == StringRef::npos || rest[close] != '}')
      fail(rest, "this ${ has no } on its line");
    StringRef whole = rest.take_front(close + 1), inside = whole.drop_front(2).drop_back();
    rest = rest.drop_front(whole.size());
    size_t begin = result.text.size();
    result.text += valueOf(inside);
    if (result.text.size() + rest.size() > maxSourceBytes)
      fail(whole, "this expands the source to more than " + llvm::Twine(maxSourceBytes >> 20) +
                      " MiB; use a loop or a helper for what repeats");
    result.substitutions.push_back({offsetOf(whole), offsetOf(rest), begin, result.text.size()});
  }

  std::string valueOf(StringRef inside) {
    if (size_t at = inside.find(":="); at != StringRef::npos) {
      StringRef name = inside.take_front(at).trim(), fallback = inside.drop_front(at + 2);
      if (!isTemplateName(name))
        fail(inside, "a default needs a name before it, as in ${BM:=64}");
      if (fallback.contains("${"))
        fail(fallback, "a default is plain text, and cannot hold another ${...}");
      defines.try_emplace(name.str(), fallback.str());
      return lookUp(name);
    }
    if (isTemplateName(inside.trim()))
      return lookUp(inside.trim());
    expression = inside;
    int64_t value = sum(0);
    if (!expression.ltrim().empty())
      fail(expression.ltrim(), "expected +, -, *, / or the closing }");
    return std::to_string(value);
  }

  const std::string &lookUp(StringRef name) {
    auto found = defines.find(name.str());
    if (found == defines.end())
      fail(name, name + " has no value; pass -D" + name + "=VALUE, or give it a default with ${" +
                     name + ":=VALUE}");
    return result.used.insert(*found).first->second;
  }

  bool take(char c) { return (expression = expression.ltrim()).consume_front(StringRef(&c, 1)); }

  int64_t sum(unsigned nesting) {
    for (int64_t value = product(nesting);;) {
      bool adds = take('+');
      if (!adds && !take('-'))
        return value;
      StringRef where = expression;
      int64_t next = product(nesting);
      if (adds ? llvm::AddOverflow(value, next, value) : llvm::SubOverflow(value, next, value))
        fail(where, "this sum does not fit in 64 bits");
    }
  }

  int64_t product(unsigned nesting) {
    for (int64_t value = factor(nesting);;) {
      bool multiplies = take('*');
      if (!multiplies && !take('/'))
        return value;
      StringRef where = expression;
      int64_t next = factor(nesting);
      if (!multiplies && next == 0)
        fail(where, "this divides by zero");
      if (!multiplies && next != -1)
        value = llvm::divideFloorSigned(value, next);
      else if (llvm::MulOverflow(value, next, value))
        fail(where, "this product does not fit in 64 bits");
    }
  }

  int64_t factor(unsigned nesting) {
    if (nesting > maxNesting)
      fail(expression, "this expression nests more than " + llvm::Twine(maxNesting) + " deep");
    if (take('(')) {
      int64_t value = sum(nesting + 1);
      if (!take(')'))
        fail(expression, "expected )");
      return value;
    }
    if (take('-'))
      return int64_t(-uint64_t(factor(nesting + 1)));
    StringRef word = expression.take_while(isNameCharacter);
    expression = expression.drop_front(word.size());
    int64_t value = 0;
    if (!isTemplateName(word) && word.getAsInteger(10, value))
      fail(word, "expected a name or a whole number");
    if (isTemplateName(word) && StringRef(lookUp(word)).trim().getAsInteger(10, value))
      fail(word, word + " is \"" + lookUp(word) + "\", and arithmetic needs a whole number");
    return value;
  }

  StringRef source, rest, expression;
  Defines defines;
  Expansion result;
  bool inString = false;
};
} // namespace

std::variant<Expansion, TemplateError> expandTemplate(std::string_view source, Defines defines) {
  try {
    return Expander(source, std::move(defines)).run();
  } catch (const TemplateError &error) {
    return error;
  }
}

size_t Expansion::originalOffset(size_t offset) const {
  auto after = llvm::partition_point(substitutions,
                                     [&](const Substitution &one) { return one.begin <= offset; });
  if (after == substitutions.begin())
    return offset;
  const Substitution &last = *--after;
  return offset < last.end ? last.originalBegin : last.originalEnd + (offset - last.end);
}

} // namespace mlir::tile
