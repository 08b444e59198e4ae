#include "runtime/cgen/CText.h"
#include "runtime/cgen/Library.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime::c {

/// A comment that lists what the objects name in one list of their requirements.
static std::string commentOn(const Library &library, std::vector<std::string> Requirements::*list,
                             std::string_view opening) {
  std::set<std::string> all;
  for (const Object &object : library.objects)
    for (const std::string &name : object.metadata.requirements.*list)
      all.insert(letters(name));
  return all.empty() ? "" : fmt::format("/* {}: {}. */\n", opening, fmt::join(all, ", "));
}

std::string declarationsOf(const Library &library) {
  std::string text = fmt::format(
      "{}\n#include <stdbool.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" "
      "{{\n#endif\n\n{}\n"
      "typedef {} PREFIX_pointer;\ntypedef {} PREFIX_stream;\n\n/* The first element of a memref "
      "lies `offset` elements after `data`. Strides count elements. */\n{}",
      library.api.include, support("interface"), library.api.pointer, library.api.stream,
      library.memrefTypes);
  if (library.api.name == "vulkan")
    text += "/* Host-visible, coherent memory for parameters that push constants cannot hold. */\n"
            "typedef struct PREFIX_buffer {\n  void *mapped;\n  VkDeviceAddress address;\n} "
            "PREFIX_buffer;\n\n";
  text += commentOn(library, &Requirements::features, "The device must have");
  text += commentOn(library, &Requirements::extensions, "Enable those that it has of");
  text += commentOn(library, &Requirements::floatControls, "Its float controls must include");
  text += fmt::format("{0}PREFIX_status PREFIX_load(PREFIX_handle *handle{1});\n{0}PREFIX_status "
                      "PREFIX_unload(PREFIX_handle handle);\n",
                      library.linkage, library.api.loadParameters);
  for (const ProgramEntry &entry : library.programs) {
    text += fmt::format("\n/* Runs the program {}. */\n{};\n", literalOf(entry.first().name),
                        library.signatureOf(entry));
    if (entry.first().workspace())
      text += library.measurerOf(entry) + ";\n";
    if (unsigned bytes = library.bufferBytesOf(entry))
      text += fmt::format("enum {{ PREFIX_{}_buffer_bytes = {} }};\n", entry.name, bytes);
  }
  for (const Entry &entry : library.entries) {
    if (entry.isStep)
      continue;
    text += fmt::format("\n/* Launches {}. */\n{};\n", literalOf(library.first(entry).name),
                        library.signatureOf(entry));
    if (unsigned bytes = library.bufferBytesOf(entry))
      text += fmt::format("enum {{ PREFIX_{}_buffer_bytes = {} }};\n", entry.name, bytes);
    if (library.needsPreparing(entry))
      text += library.preparerOf(entry) + ";\n";
  }
  return text + "\n#ifdef __cplusplus\n}\n#endif\n";
}

} // namespace tilec::runtime::c
