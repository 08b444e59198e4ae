#include "runtime/launcher/CText.h"
#include "runtime/launcher/Library.h"

namespace tilec::runtime::c {

static std::set<std::string> features(const Library &library) {
  std::set<std::string> all;
  for (const LinkedObject &object : library.objects)
    for (const std::string &feature : object.metadata.requirements.features)
      all.insert(letters(feature));
  return all;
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
  if (std::set<std::string> all = features(library); !all.empty())
    text += fmt::format("/* The device must have: {}. */\n", fmt::join(all, ", "));
  text += fmt::format("{0}PREFIX_status PREFIX_load(PREFIX_handle *handle{1});\n{0}PREFIX_status "
                      "PREFIX_unload(PREFIX_handle handle);\n",
                      library.linkage, library.api.loadParameters);
  for (const Entry &entry : library.entries) {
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
