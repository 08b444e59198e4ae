// Expands `${...}` in a source before it is parsed.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mlir::tile {

using Defines = std::map<std::string, std::string>;

/// Of a source, before and after its templates are expanded.
constexpr size_t maxSourceBytes = 8 << 20;

struct Expansion {
  /// The offset in the source of what gave the byte at `offset` of `text`.
  size_t originalOffset(size_t offset) const;

  std::string text;
  /// The names that the source mentions, and the values that they took.
  Defines used;

  /// Where a `${...}` stood, and where its value stands.
  struct Substitution {
    size_t originalBegin, originalEnd, begin, end;
  };
  std::vector<Substitution> substitutions;
};

struct TemplateError {
  size_t offset;
  std::string message;
};

std::variant<Expansion, TemplateError> expandTemplate(std::string_view source, Defines defines);

bool isTemplateName(std::string_view text);

} // namespace mlir::tile
