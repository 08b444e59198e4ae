#include "runtime/cgen/CText.h"

#include "runtime/launch/Parameters.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

#include <cmath>
#include <cstring>

namespace tilec::runtime::c {

using enum Operator;

static bool isAlphanumeric(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

std::string letters(std::string_view text) {
  std::string name;
  for (char c : text)
    if (isAlphanumeric(c) || (!name.empty() && name.back() != '_'))
      name += isAlphanumeric(c) ? c : '_';
  while (name.ends_with('_'))
    name.pop_back();
  return name;
}

std::string claim(std::string name, std::set<std::string> &taken, std::string_view suffix) {
  for (int number = 1;; ++number)
    if (std::string tried =
            fmt::format("{}{}{}", name, number > 1 ? fmt::format("_{}", number) : "", suffix);
        taken.insert(tried).second)
      return tried;
}

std::string literalOf(std::string_view text) {
  // A star could end or start a comment, and a question mark a trigraph. PREFIX is replaced later.
  std::string literal = "\"";
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    bool isPlain =
        c >= ' ' && c <= '~' && !std::strchr("\"\\*?", c) && !text.substr(at).starts_with("PREFIX");
    literal += isPlain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

Scope::Scope(const Routine &routine, bool isOpaque) : routine(routine), isOpaque(isOpaque) {
  // No keyword, and no macro of the standard's, ends in an underscore.
  std::set<std::string> taken;
  for (const Argument &argument : routine.arguments) {
    std::string name = letters(argument.name);
    bool needsLetter = name.empty() || name[0] <= '9' || name.find("PREFIX") != std::string::npos;
    if (!names
             .emplace(argument.name,
                      claim(needsLetter ? fmt::format("arg{}", names.size()) : name, taken, "_"))
             .second)
      fail("two arguments are named '{}'", argument.name);
  }
}

const std::string &Scope::nameOf(const std::string &argument) const { return names.at(argument); }

Scope::Typed Scope::leaf(const Expression &expression) const {
  checkLeaf(routine, expression);
  const std::string &argument = expression.argument;
  if (expression.op == Constant) {
    if (const int64_t *value = std::get_if<int64_t>(&expression.constant))
      return {*value == INT64_MIN ? "INT64_MIN" : std::to_string(*value)};
    double value = std::get<double>(expression.constant);
    return {std::isnan(value)   ? "(double)NAN"
            : std::isinf(value) ? (value < 0 ? "(-HUGE_VAL)" : "HUGE_VAL")
                                : fmt::format("({:.17e})", value),
            NumberKind::Float};
  }
  if (expression.op == Processors)
    return {"handle->device.processors"};
  if (expression.op == Grid || expression.op == Block)
    return {fmt::format("(int64_t){}.{}", expression.op == Grid ? "grid" : "launch->block",
                        "xyz"[std::min(expression.dimension, 2U)])};
  if (expression.op == Value) {
    const ElementType &type = ElementType::named(scalarArgument(routine, argument).type);
    if (type.isFloat() && type.bits < 32)
      return {fmt::format("PREFIX_tilec_widen({}, {}, {}, {})", nameOf(argument), type.exponentBits,
                          type.fractionBits(), static_cast<int>(type.form)),
              NumberKind::Float};
    if (type.isFloat())
      return {"(double)" + nameOf(argument), NumberKind::Float};
    return {"(int64_t)" + nameOf(argument)};
  }
  const Argument &described = memrefArgument(routine, argument);
  const std::string &name = nameOf(argument);
  if (expression.op == Offset)
    return {described.memref->offset ? std::to_string(*described.memref->offset)
                                     : name + ".offset"};
  // OpenCL aligns every buffer for the widest of its types.
  if (expression.op == Address && described.memref->isPointer)
    return {isOpaque ? "0" : "(int64_t)(uintptr_t)" + name};
  if (expression.op == Address)
    return {fmt::format("PREFIX_tilec_add({}, PREFIX_tilec_mul({}.offset, {}))",
                        isOpaque ? "0" : "(int64_t)(uintptr_t)" + name + ".data", name,
                        ElementType::named(described.type).bytes())};
  return {fmt::format("{}.{}[{}]", name, expression.op == Size ? "sizes" : "strides",
                      expression.dimension)};
}

Scope::Typed Scope::translate(const Expression &expression) const {
  Operator op = expression.op;
  if (expression.operands.empty())
    return leaf(expression);
  std::vector<std::string> texts;
  std::vector<NumberKind> kinds;
  for (const Expression &operand : expression.operands) {
    auto [text, kind] = translate(operand);
    texts.push_back(std::move(text));
    kinds.push_back(kind);
  }
  if (op == Select) {
    expectKind(op, NumberKind::Integer, kinds[0]);
    expectKind(op, kinds[1], kinds[2]);
    return {fmt::format("({} != 0 ? {} : {})", texts[0], texts[1], texts[2]), kinds[1]};
  }
  const OperatorRule &rule = ruleFor(op, kinds);
  return {fmt::format("{}({}{})", rule.function, rule.isPartial ? "&undefined, " : "",
                      fmt::join(texts, ", ")),
          rule.gives};
}

std::string Scope::integer(const Expression &expression) const {
  Typed result = translate(expression);
  if (result.kind != NumberKind::Integer)
    fail("an expression that must give an integer gives a float");
  return result.text;
}

std::string replaced(std::string_view text, std::string_view word, std::string_view with) {
  std::string result;
  result.reserve(text.size() + text.size() / 8);
  for (size_t at = 0; (at = text.find(word)) != std::string_view::npos;
       text.remove_prefix(at + word.size()))
    result.append(text.substr(0, at)).append(with);
  result.append(text);
  return result;
}

} // namespace tilec::runtime::c
