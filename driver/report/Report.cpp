#include "driver/report/Report.h"

#include "driver/SourceFile.h"
#include "driver/report/Pictures.h"
#include "pipeline/ir/Schedule.h"

#include "llvm/Support/Mustache.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {

namespace json = llvm::json;

constexpr StringLiteral page =
#include "driver/report/Page.inc"
    ;

static std::string asUtf8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// What stands between its angle brackets.
static std::string fieldsOf(Attribute entry) {
  return StringRef(llvm::to_string(entry)).split('<').second.drop_back().str();
}

static json::Array tabulateSchedule(func::FuncOp kernel) {
  std::map<std::pair<StringRef, int64_t>, int64_t> lines;
  kernel.walk([&](Operation *op) {
    StringRef kind = isa<ProductOpInterface>(op)  ? "product"
                     : isa<StoreOp, AtomicOp>(op) ? "write"
                                                  : "read";
    if (std::optional<int64_t> site = getInteger(op, attr::site))
      lines.try_emplace({kind, *site}, report::lineOf(op));
  });
  json::Array rows;
  auto add = [&](StringRef kind, auto entries) {
    for (auto [number, entry] : llvm::enumerate(entries)) {
      int64_t line = lines[{kind, number}];
      rows.push_back(json::Object{{"part", llvm::formatv("{0} {1}", kind, number).str()},
                                  {"line", line ? std::to_string(line) : ""},
                                  {"fields", fieldsOf(entry)}});
    }
  };
  ScheduleAttr schedule = scheduleOrEmpty(kernel);
  add("role", schedule.getRoles());
  add("product", schedule.getProducts());
  add("read", schedule.getReads());
  add("write", schedule.getWrites());
  if (schedule.getGrid())
    rows.push_back(
        json::Object{{"part", "grid"}, {"line", ""}, {"fields", fieldsOf(schedule.getGrid())}});
  return rows;
}

void Report::observe(StringRef pass, func::FuncOp kernel) {
  // Only the first leaves each op its entry's number. By the second, all is settled.
  bool isScheduled = pass == "choose-warps", isSettled = pass == "explain-choices";
  if (isSideVariant(kernel) || !(isScheduled || isSettled))
    return;
  json::Object &section = kernels[kernel.getName().str()];
  section["name"] = asUtf8(kernel.getName());
  if (!isThreadKernel(kernel) && (isScheduled || !section.get("schedule")))
    section["schedule"] = json::Object{{"whole", llvm::to_string(scheduleOrEmpty(kernel))},
                                       {"parts", tabulateSchedule(kernel)}};
  if (isSettled)
    section["shared"] = report::drawSharedMemory(kernel);
  if (isSettled && !isThreadKernel(kernel))
    section["tiles"] = json::Object{{"roles", report::drawTimeline(kernel)},
                                    {"layouts", report::drawLayouts(kernel)}};
}

/// Also adds the remarks on what is slow to `misses`.
static json::Object listFile(const std::string &name, size_t number, const Diagnostics &diagnostics,
                             json::Array &misses) {
  SmallVector<StringRef> texts;
  withoutResources(diagnostics.textOf(name).value_or("")).rtrim("\r\n").split(texts, '\n');
  json::Array lines;
  for (auto [index, text] : llvm::enumerate(texts)) {
    std::string anchor = llvm::formatv("f{0}-{1}", number, index + 1);
    json::Array remarks;
    if (auto found = diagnostics.getRemarks().find({name, index + 1});
        found != diagnostics.getRemarks().end())
      for (StringRef remark : found->second) {
        bool isSlow = remark.starts_with("slower: ");
        remarks.push_back(json::Object{{"remark", asUtf8(remark)}, {"slow", isSlow}});
        if (isSlow)
          misses.push_back(json::Object{{"anchor", anchor},
                                        {"place", asUtf8(name + ":" + std::to_string(index + 1))},
                                        {"remark", asUtf8(remark.split(' ').second)}});
      }
    lines.push_back(json::Object{{"number", index + 1},
                                 {"anchor", anchor},
                                 {"text", asUtf8(text.rtrim('\r'))},
                                 {"remarks", std::move(remarks)}});
  }
  return json::Object{{"file", asUtf8(name)}, {"lines", std::move(lines)}};
}

std::string Report::render(const Compilation &compilation) const {
  const CompileOptions &options = compilation.getOptions();
  std::vector<std::string> names{options.source == "-" ? "<stdin>" : options.source};
  llvm::append_range(names, options.libraries);
  json::Array files, misses, sections, defines;
  for (auto [number, name] : llvm::enumerate(names))
    files.push_back(listFile(name, number, compilation.getDiagnostics(), misses));
  for (const json::Object &section : llvm::make_second_range(kernels))
    sections.push_back(json::Object(section));
  for (const auto &[name, value] : options.defines)
    defines.push_back(json::Object{{"define", asUtf8(name + "=" + value)}});
  const Chip &chip = compilation.getTarget().chip;
  json::Value all = json::Object{{"source", asUtf8(names[0])},     {"target", chip.name},
                                 {"chip", chip.description},       {"version", TILEC_VERSION},
                                 {"defines", std::move(defines)},  {"misses", std::move(misses)},
                                 {"kernels", std::move(sections)}, {"files", std::move(files)}};

  llvm::BumpPtrAllocator storage;
  llvm::StringSaver strings(storage);
  llvm::mustache::MustacheContext context(storage, strings);
  std::string html;
  llvm::raw_string_ostream stream(html);
  llvm::mustache::Template(page, context).render(all, stream);
  return html;
}

} // namespace mlir::tile
