#include "runtime/launcher/Launcher.h"

#include "runtime/ApiVersion.h"
#include "runtime/ElementType.h"
#include "runtime/launcher/Plan.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace tilec::runtime {
namespace {

struct Api {
  std::string_view name, include, pointer, stream, loadParameters, loadArguments;
};

constexpr Api apis[] = {
    {"cuda", "#include <cuda.h>", "CUdeviceptr", "CUstream"},
    {"hip",
     "#ifndef __HIP_PLATFORM_AMD__\n#define __HIP_PLATFORM_AMD__\n#endif\n#include "
     "<hip/hip_runtime_api.h>",
     "void *", "hipStream_t"},
    {"vulkan", "#include <vulkan/vulkan.h>", "VkDeviceAddress", "VkCommandBuffer",
     ", VkPhysicalDevice physical, VkDevice device", ", physical, device"},
    {"opencl",
     "#ifndef CL_TARGET_OPENCL_VERSION\n#define CL_TARGET_OPENCL_VERSION 300\n#endif\n#include "
     "<CL/cl.h>",
     "cl_mem", "cl_command_queue", ", cl_context context, cl_device_id device",
     ", context, device"},
};

std::string replaced(std::string_view text, std::string_view word, std::string_view with) {
  std::string result;
  for (size_t at = 0; (at = text.find(word)) != std::string_view::npos;
       text.remove_prefix(at + word.size()))
    result.append(text.substr(0, at)).append(with);
  return result.append(text);
}

/// Floats that C lacks travel as their bits.
std::string typeOf(const Argument &argument) {
  const ElementType &type = ElementType::named(argument.type);
  if (argument.memref)
    return fmt::format("PREFIX_{}_{}d", type.name, argument.memref->sizes.size());
  if (type.isFloat())
    return type.bits == 64   ? "double"
           : type.bits == 32 ? "float"
                             : fmt::format("uint{}_t", type.bits);
  return type.bits == 1 ? "bool" : fmt::format("int{}_t", type.bits);
}

std::string memrefDefinition(const Argument &argument) {
  size_t rank = argument.memref->sizes.size();
  std::string members = rank ? fmt::format("  int64_t sizes[{0}], strides[{0}];\n", rank) : "",
              parameters, fills;
  for (size_t dimension = 0; dimension < rank; ++dimension) {
    parameters += fmt::format(", int64_t size{}", dimension);
    fills.insert(0, fmt::format("  memref.sizes[{0}] = size{0};\n  memref.strides[{0}] = {1};\n",
                                dimension,
                                dimension + 1 < rank
                                    ? fmt::format("memref.strides[{0}] * size{0}", dimension + 1)
                                    : "1"));
  }
  return fmt::format(
      "typedef struct {0} {{\n  PREFIX_pointer data;\n{1}  int64_t offset;\n}} {0};\n\n"
      "static inline {0} {0}_dense(PREFIX_pointer data{2}) {{\n  {0} memref;\n  memref.data = "
      "data;\n{3}  memref.offset = 0;\n  return memref;\n}}\n\n",
      typeOf(argument), members, parameters, fills);
}

/// The C function for the kernels of one name.
struct Entry {
  std::string name;
  std::vector<size_t> variants;
};

struct Variant {
  size_t object;
  const Kernel *kernel;
};

class Generator {
public:
  Generator(const std::vector<LinkedObject> &objects, bool isOneFile)
      : objects(objects), api(apiOf(objects)), linkage(isOneFile ? "static inline " : "") {
    for (size_t number = 0; number < objects.size(); ++number)
      for (const Kernel &kernel : objects[number].metadata.kernels)
        add({number, &kernel});
    if (variants.empty())
      fail("the objects have no kernels");
    std::set<std::string> taken{"load", "unload",  "handle", "status",       "code",
                                "ok",   "refused", "unfit",  "wrong_device", "driver_error",
                                "dim3", "pointer", "stream", "buffer",       "included"};
    for (const Variant &variant : variants)
      for (const Argument &argument : variant.kernel->arguments)
        if (std::string type =
                typeOf(argument).substr(std::strlen("PREFIX_") * bool(argument.memref));
            argument.memref && taken.insert(type).second) {
          taken.insert(type + "_dense");
          memrefTypes += memrefDefinition(argument);
        }
    for (Entry &entry : entries) {
      std::string name = replaced(c::letters(first(entry).name), "PREFIX", "Prefix");
      entry.name =
          c::claim(name.empty() || name.starts_with("tilec") ? "kernel" + name : name, taken);
      taken.insert({entry.name + "_prepare", entry.name + "_buffer_bytes"});
    }
  }

  std::string interface() const {
    std::string text = fmt::format(
        "{}\n#include <stdbool.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" "
        "{{\n#endif\n\n{}\n"
        "typedef {} PREFIX_pointer;\ntypedef {} PREFIX_stream;\n\n/* The first element of a memref "
        "lies `offset` elements after `data`. Strides count elements. */\n{}",
        api.include, c::support("interface"), api.pointer, api.stream, memrefTypes);
    if (api.name == "vulkan")
      text +=
          "/* Host-visible, coherent memory for parameters that push constants cannot hold. */\n"
          "typedef struct PREFIX_buffer {\n  void *mapped;\n  VkDeviceAddress address;\n} "
          "PREFIX_buffer;\n\n";
    if (std::set<std::string> all = features(); !all.empty())
      text += fmt::format("/* The device must have: {}. */\n", fmt::join(all, ", "));
    text += fmt::format("{0}PREFIX_status PREFIX_load(PREFIX_handle *handle{1});\n{0}PREFIX_status "
                        "PREFIX_unload(PREFIX_handle handle);\n",
                        linkage, api.loadParameters);
    for (const Entry &entry : entries) {
      text += fmt::format("\n/* Launches {}. */\n{};\n", c::literalOf(first(entry).name),
                          signatureOf(entry));
      if (unsigned bytes = bufferBytesOf(entry))
        text += fmt::format("enum {{ PREFIX_{}_buffer_bytes = {} }};\n", entry.name, bytes);
      if (needsPreparing(entry))
        text += preparerOf(entry) + ";\n";
    }
    return text + "\n#ifdef __cplusplus\n}\n#endif\n";
  }

  std::string implementation() const {
    std::string text = "#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n\n" + limits();
    text.append(c::support("common"))
        .append("\n")
        .append(c::support("arithmetic"))
        .append("\n")
        .append(c::support(api.name))
        .append("\n");
    auto isMap = [](const Parameter &parameter) { return parameter.tensorMap.has_value(); };
    if (std::ranges::any_of(variants, [&](const Variant &one) {
          return std::ranges::any_of(one.kernel->parameters, isMap);
        }))
      text.append(c::support("tensor_maps")).append("\n");
    text += objectTable() + variantTable();
    text += replaced(replaced(replaced(c::support("handle"), "LINKAGE ", linkage),
                              " LOAD_PARAMETERS", api.loadParameters),
                     " LOAD_ARGUMENTS", api.loadArguments);
    for (const Entry &entry : entries)
      text += definitionOf(entry);
    return text;
  }

private:
  static const Api &apiOf(const std::vector<LinkedObject> &objects) {
    const Metadata &leader = objects.at(0).metadata;
    for (const LinkedObject &object : objects)
      if (object.metadata.requirements.api != leader.requirements.api)
        fail("{} is for {} and {} is for {}: make one launcher for each API", leader.object,
             leader.requirements.api, object.metadata.object, object.metadata.requirements.api);
    const Api *found = std::ranges::find(apis, leader.requirements.api, &Api::name);
    if (found == std::end(apis))
      fail("{} is for the API '{}', which this version does not know", leader.object,
           leader.requirements.api);
    return *found;
  }

  const Kernel &first(const Entry &entry) const { return *variants[entry.variants[0]].kernel; }
  bool isOpaque() const { return api.name == "opencl"; }
  bool needsPreparing(const Entry &entry) const {
    return api.name == "vulkan" && first(entry).takesBlock();
  }

  void add(Variant variant) {
    auto entry = std::ranges::find_if(
        entries, [&](const Entry &one) { return first(one).name == variant.kernel->name; });
    if (entry == entries.end())
      entry = entries.emplace(entry);
    else if (std::string own = parametersOf(*variant.kernel), other = parametersOf(first(*entry));
             own != other)
      fail("'{}' takes ({}) in {}, and ({}) in {}: variants must take the same, so link these "
           "under two prefixes",
           variant.kernel->name, replaced(other, "PREFIX_", "").erase(0, 2),
           objects[variants[entry->variants[0]].object].metadata.object,
           replaced(own, "PREFIX_", "").erase(0, 2), objects[variant.object].metadata.object);
    entry->variants.push_back(variants.size());
    variants.push_back(variant);
  }

  std::set<std::string> features() const {
    std::set<std::string> all;
    for (const LinkedObject &object : objects)
      for (const std::string &feature : object.metadata.requirements.features)
        all.insert(c::letters(feature));
    return all;
  }

  /// Each after a comma.
  std::string parametersOf(const Kernel &kernel, bool withTypes = true) const {
    std::string text;
    auto add = [&](const std::string &type, const std::string &name) {
      text += ", " + (withTypes ? type + " " : "") + name;
    };
    if (kernel.takesGrid())
      add("PREFIX_dim3", "grid");
    if (kernel.takesBlock())
      add("PREFIX_dim3", "block");
    c::Scope scope(kernel, isOpaque());
    for (const Argument &argument : kernel.arguments)
      add(typeOf(argument), scope.nameOf(argument.name));
    return text;
  }

  unsigned bufferBytesOf(const Entry &entry) const {
    unsigned most = 0;
    for (size_t number : entry.variants)
      most = std::max(most, variants[number].kernel->parameterBufferBytes);
    return most;
  }

  std::string signatureOf(const Entry &entry) const {
    return fmt::format("{}PREFIX_status PREFIX_{}(PREFIX_handle handle, PREFIX_stream stream{}{})",
                       linkage, entry.name, bufferBytesOf(entry) ? ", PREFIX_buffer buffer" : "",
                       parametersOf(first(entry)));
  }

  std::string preparerOf(const Entry &entry) const {
    return fmt::format("{}PREFIX_status PREFIX_{}_prepare(PREFIX_handle handle, PREFIX_dim3 block)",
                       linkage, entry.name);
  }

  std::string limits() const {
    size_t bytes = 0, parameters = 1;
    for (const Variant &variant : variants) {
      bytes = std::max(bytes, variant.kernel->parameterBytes());
      parameters = std::max(parameters, variant.kernel->parameters.size());
    }
    return fmt::format(
        "enum {{\n  PREFIX_tilec_object_count = {},\n  PREFIX_tilec_variant_count = {},\n  "
        "PREFIX_tilec_most_bytes = {},\n  PREFIX_tilec_most_parameters = {}\n}};\n\n",
        objects.size(), variants.size(), (bytes + 8) / 8 * 8, parameters);
  }

  std::string objectTable() const {
    std::string data, rows;
    std::set<std::string> targets;
    for (size_t number = 0; number < objects.size(); ++number) {
      const auto &[metadata, bytes] = objects[number];
      std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t) + 1); // PTX must end with a zero.
      std::ranges::copy(bytes, reinterpret_cast<char *>(words.data()));
      data += fmt::format("static const uint32_t PREFIX_tilec_words_{}[] = {{", number);
      for (size_t at = 0; at < words.size(); ++at)
        data += fmt::format("{}{:#x},", at % 8 ? "" : "\n  ", words[at]);
      data +=
          fmt::format("\n}};\nstatic const char *const PREFIX_tilec_features_{}[] = {{", number);
      for (const std::string &feature : metadata.requirements.features)
        data += c::literalOf(feature) + ", ";
      data += "NULL};\n\n";
      ApiVersion version = ApiVersion::parse(metadata.requirements.apiVersion);
      rows += fmt::format(
          "  {{PREFIX_tilec_words_{0}, {1}, {2}, {3}, {4}, PREFIX_tilec_features_{0}}},\n", number,
          bytes.size(), c::literalOf(metadata.requirements.architecture), version.major,
          version.minor);
      targets.insert(metadata.target);
    }
    return fmt::format(
        "{}static const PREFIX_tilec_object PREFIX_tilec_objects[] = {{\n{}}};\n\nstatic const "
        "char PREFIX_tilec_none_fits[] = {};\n\n",
        data, rows,
        c::literalOf(fmt::format("the device or its driver cannot run this code, which is for {}",
                                 fmt::join(targets, ", "))));
  }

  std::string variantTable() const {
    std::string data, rows;
    for (size_t number = 0; number < variants.size(); ++number) {
      const Kernel &kernel = *variants[number].kernel;
      data += fmt::format("static const PREFIX_tilec_parameter PREFIX_tilec_parameters_{}[] = {{",
                          number);
      for (const Parameter &parameter : kernel.parameters)
        data += fmt::format("{{{}, {}}}, ", parameter.byteOffset, parameter.byteSize);
      data += "{0, 0}};\n";
      rows += fmt::format("  {{{}, {}, {{{}}}, {}, PREFIX_tilec_parameters_{}, {}, {}, {:d}}},\n",
                          variants[number].object, c::literalOf(kernel.symbol),
                          fmt::join(kernel.block, ", "), kernel.sharedBytes, number,
                          kernel.parameters.size(), kernel.parameterBytes(),
                          kernel.parameterBufferBytes != 0);
    }
    return fmt::format(
        "{}\nstatic const PREFIX_tilec_variant PREFIX_tilec_variants[] = {{\n{}}};\n\n", data,
        rows);
  }

  /// A refusal gives the last variant's reason, which is the most general one's.
  std::string definitionOf(const Entry &entry) const {
    std::string plans, tries, preparations;
    for (size_t number : entry.variants) {
      const Kernel &kernel = *variants[number].kernel;
      plans += fmt::format(
          "\nstatic inline PREFIX_status PREFIX_tilec_plan_{}(PREFIX_handle handle, "
          "PREFIX_tilec_launch *launch{}) {{\n  launch->block = {};\n{}}}\n",
          number, parametersOf(kernel),
          kernel.takesBlock() ? "block" : fmt::format("PREFIX_tilec_variants[{}].block", number),
          concerning(objects[variants[number].object].metadata.object,
                     [&] { return c::planOf(kernel, isOpaque()); }));
      std::string moves =
          !kernel.parameterBufferBytes
              ? ""
              : fmt::format(
                    "    if (!status.code && launch.grid[0] > 0) {{\n      memcpy(buffer.mapped, "
                    "launch.parameters, {});\n"
                    "      PREFIX_tilec_put(&launch, 0, 8, (int64_t)buffer.address);\n    }}\n",
                    kernel.parameterBytes());
      tries += fmt::format(
          "  if (handle->is_loaded[{0}]) {{\n    status = PREFIX_tilec_plan_{0}(handle, "
          "&launch{1});\n{2}    if (status.code != PREFIX_refused)\n"
          "      return status.code ? status : PREFIX_tilec_start(handle, stream, {0}, &launch);\n "
          " }}\n",
          number, parametersOf(kernel, false), moves);
      preparations += fmt::format("  if (!status.code && handle->is_loaded[{0}])\n    status = "
                                  "PREFIX_tilec_prepare(&handle->device, handle->modules[{1}], "
                                  "&PREFIX_tilec_variants[{0}], &handle->functions[{0}], block);\n",
                                  number, variants[number].object);
    }
    std::string text = fmt::format(
        "{}\n{} {{\n  PREFIX_tilec_launch launch;\n  PREFIX_status status = "
        "PREFIX_tilec_check_handle(handle);\n  if (status.code)\n    return status;\n"
        "  status = PREFIX_tilec_say(PREFIX_unfit, {});\n{}  return status;\n}}\n",
        plans, signatureOf(entry),
        c::literalOf(first(entry).name + ": no object has this kernel for this device"), tries);
    if (needsPreparing(entry))
      text += fmt::format("\n{} {{\n  PREFIX_status status = "
                          "PREFIX_tilec_check_handle(handle);\n{}  return status;\n}}\n",
                          preparerOf(entry), preparations);
    return text;
  }

  const std::vector<LinkedObject> &objects;
  const Api &api;
  std::string_view linkage;
  std::vector<Variant> variants;
  std::vector<Entry> entries;
  std::string memrefTypes;
};

/// The number in sm_90a.
int generationOf(const LinkedObject &object) {
  const std::string &architecture = object.metadata.requirements.architecture;
  return architecture.starts_with("sm_") ? int(std::strtol(&architecture[3], nullptr, 10)) : 0;
}

} // namespace

std::string prefixFor(const std::string &headerPath) {
  std::string name = c::letters(std::filesystem::path(headerPath).stem().string());
  return name.empty() || name[0] <= '9' ? "kernels" + name : name;
}

LauncherText generateLauncher(std::vector<LinkedObject> objects, const std::string &prefix,
                              const std::string &headerName) {
  if (prefix.empty() || prefix[0] <= '9' || c::letters(prefix) != prefix)
    fail("the prefix '{}' must be a C name, with no underscore at either end or after another",
         prefix);
  if (headerName.find_first_of("\"\n") != std::string::npos)
    fail("C cannot include a header named {}", headerName);
  // A GPU also runs PTX for older ones, and should try its own first.
  std::ranges::stable_sort(objects, std::greater(), generationOf);
  Generator generator(objects, headerName.empty());
  constexpr std::string_view banner =
      "/* Generated by tilec. To change it, compile its kernels again. */\n";
  std::string header = fmt::format(
      "{}#ifndef PREFIX_included\n#define PREFIX_included\n\n{}\n{}#endif\n", banner,
      generator.interface(), headerName.empty() ? generator.implementation() + "\n" : "");
  if (headerName.empty())
    return {replaced(header, "PREFIX", prefix), ""};
  return {replaced(header, "PREFIX", prefix),
          fmt::format("{}#include \"{}\"\n\n#ifdef __clang__\n#pragma clang diagnostic ignored "
                      "\"-Wunused-function\"\n#endif\n\n{}",
                      banner, headerName, replaced(generator.implementation(), "PREFIX", prefix))};
}

} // namespace tilec::runtime
