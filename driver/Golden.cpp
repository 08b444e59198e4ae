#include "driver/Golden.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/Utils/LongestCommonSequence.h"

#include <filesystem>

namespace mlir::tile {

/// Matching takes quadratic memory, so it stops some way past what is shown.
constexpr size_t mostShown = 200, mostMatched = 1500, contextLines = 3;

/// A checkout may have changed the line ends.
static std::vector<std::string> linesOf(StringRef text) {
  std::vector<std::string> lines;
  for (StringRef line : llvm::split(text, '\n'))
    lines.push_back(line.rtrim('\r').str());
  return lines;
}

namespace {
struct Line {
  char sign;
  size_t before, after; ///< How many lines of each side precede it.
};
} // namespace

/// From the first difference on, with a little before it.
static std::vector<Line> align(ArrayRef<std::string> before, ArrayRef<std::string> after) {
  size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  size_t x = same - std::min(same, contextLines), y = x;
  auto window = [&](ArrayRef<std::string> lines) {
    std::vector<std::pair<size_t, StringRef>> numbered;
    for (size_t number = x; number < std::min(lines.size(), same + mostMatched); ++number)
      numbered.emplace_back(number, lines[number]);
    return numbered;
  };
  auto left = window(before), right = window(after);
  std::map<size_t, size_t> matches{{x + left.size(), y + right.size()}};
  llvm::longestCommonSequence<size_t, StringRef>(left, right, std::equal_to<StringRef>(),
                                                 [&](size_t i, size_t j) { matches[i] = j; });
  std::vector<Line> lines;
  for (auto [i, j] : matches) {
    while (x < i)
      lines.push_back({'-', x++, y});
    while (y < j)
      lines.push_back({'+', x, y++});
    lines.push_back({' ', x++, y++});
  }
  lines.pop_back();
  return lines;
}

static std::string diffOf(ArrayRef<std::string> before, ArrayRef<std::string> after) {
  std::vector<Line> lines = align(before, after);
  std::string text;
  for (size_t at = 0, shown = 0, next = SIZE_MAX; at < lines.size(); ++at) {
    auto around = ArrayRef(lines)
                      .take_front(at + contextLines + 1)
                      .drop_front(at - std::min(at, contextLines));
    if (llvm::all_of(around, [](Line one) { return one.sign == ' '; }))
      continue;
    if (++shown > mostShown)
      return text + "\n... and more";
    auto [sign, x, y] = lines[at];
    if (std::exchange(next, at + 1) != at)
      text += llvm::formatv("\n@@ -{0} +{1} @@", x + 1, y + 1);
    text += std::string("\n") + sign + (sign == '+' ? after[y] : before[x]);
  }
  return text;
}

bool matchesGolden(const std::string &path, StringRef bytes, const Target *target, bool reports,
                   MLIRContext *context) {
  Location file = FileLineColLoc::get(context, path, 0, 0);
  std::error_code ignored;
  auto golden = std::filesystem::is_other(path, ignored)
                    ? make_error_code(std::errc::invalid_argument)
                    : llvm::MemoryBuffer::getFile(path);
  if (!golden) {
    if (reports)
      emitError(file) << "cannot read this golden file: " << golden.getError().message()
                      << "; add --update to write it";
    return false;
  }
  StringRef old = (*golden)->getBuffer();
  bool isBinary = target && bytes.contains('\0');
  if (isBinary ? old == bytes : linesOf(old) == linesOf(bytes))
    return true;
  if (!reports)
    return false;
  std::string diff =
      isBinary ? diffOf(linesOf(target->disassemble(old)), linesOf(target->disassemble(bytes)))
               : diffOf(linesOf(old), linesOf(bytes));
  emitError(file) << "the output differs from this golden file; if that is intended, add --update\n"
                  << (diff.empty() ? "The instructions are the same, and the rest of the object is "
                                     "not; --emit asm shows all of it."
                                   : "--- golden\n+++ output" + diff);
  return false;
}

} // namespace mlir::tile
