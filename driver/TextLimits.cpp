#include "driver/TextLimits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::tile {

using llvm::StringRef;

/// The parser recurses on each bracket.
constexpr int maxNesting = 256;
/// It makes room for every result up to the one that `%x#N` names.
constexpr uint64_t maxResults = 1 << 20;
/// It reads this many in a second.
constexpr size_t maxOps = 100'000;

/// A comment, a string, a word, an arrow or one character.
static StringRef firstToken(StringRef text) {
  if (text.starts_with("//"))
    return text.take_until([](char c) { return c == '\n'; });
  size_t length = text.starts_with("->") ? 2 : 1;
  if (text[0] == '"') {
    while (length < text.size() && !StringRef("\"\n").contains(text[length]))
      length += text[length] == '\\' ? 2 : 1;
    return text.take_front(length + 1);
  }
  auto isInWord = [](char c) { return llvm::isAlnum(c) || StringRef("_$.").contains(c); };
  if (isInWord(text[0]) || text[0] == '#' || text[0] == '!')
    length += text.drop_front().take_while(isInWord).size();
  return text.take_front(length);
}

/// An attribute's name may have a dot too, but is followed by its value.
static bool namesOp(StringRef token, StringRef next) {
  if (token.starts_with('"'))
    return next == "(";
  return token == "call" || (token.contains('.') && llvm::isAlpha(token[0]) && next != "=");
}

std::optional<TemplateError> findExcess(std::string_view text) {
  // A message that mentions a type prints it in full, and each alias can double that.
  llvm::StringMap<size_t> fullLengths;
  size_t *defined = nullptr;
  size_t ops = 0;
  int depth = 0;
  StringRef token, previous;
  for (StringRef rest = text; !(rest = rest.drop_front(token.size()).ltrim()).empty();) {
    size_t offset = rest.data() - text.data();
    token = firstToken(rest);
    if (token.starts_with("//"))
      continue;
    if (token.size() == 1)
      depth = std::max(0, depth + StringRef("([{<").contains(token) -
                              StringRef(")]}>").contains(token));
    if (depth > maxNesting)
      return TemplateError{offset,
                           "brackets nest more than " + std::to_string(maxNesting) + " deep here"};

    if ((ops += namesOp(previous, token)) > maxOps)
      return TemplateError{offset, "this source has more than " + std::to_string(maxOps) +
                                       " ops; split it, or use a loop for what repeats"};
    if (uint64_t result = 0;
        token[0] == '#' && !token.drop_front().getAsInteger(10, result) && result > maxResults)
      return TemplateError{offset, "no op has this many results"};

    bool isAlias = token[0] == '#' || token[0] == '!';
    bool startsValue = previous == "=" || previous == "->" || previous == ":";
    if (!depth && isAlias && !startsValue)
      defined = &fullLengths[token];
    else if (!depth && !startsValue && (llvm::isAlpha(token[0]) || token[0] == '"'))
      defined = nullptr;
    else if (defined)
      *defined += token.size() + fullLengths.lookup(token);
    if (defined && *defined > maxSourceBytes)
      return TemplateError{offset, "this alias stands for more than " +
                                       std::to_string(maxSourceBytes >> 20) + " MiB of text"};
    previous = token;
  }
  return std::nullopt;
}

} // namespace mlir::tile
