#include "runtime/cgen/Library.h"

#include "runtime/cgen/CText.h"
#include "runtime/cgen/ReservedNames.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <cstring>

namespace tilec::runtime::c {
namespace {

constexpr Api apis[] = {
    {"cuda", {"nvidia", "cuda"}, "ordered_steps", "#include <cuda.h>", "CUdeviceptr", "CUstream"},
    {"hip",
     {"hip"},
     "ordered_steps",
     "#ifndef __HIP_PLATFORM_AMD__\n#define __HIP_PLATFORM_AMD__\n#endif\n#include "
     "<hip/hip_runtime_api.h>",
     "void *",
     "hipStream_t"},
    {"vulkan",
     {"float_controls", "profiles", "processors", "vulkan_fit", "vulkan", "no_current_device"},
     "vulkan_steps",
     "#include <vulkan/vulkan.h>",
     "VkDeviceAddress",
     "VkCommandBuffer",
     ", VkPhysicalDevice physical, VkDevice device",
     ", physical, device"},
    {"opencl",
     {"opencl", "no_current_device"},
     "opencl_steps",
     "#ifndef CL_TARGET_OPENCL_VERSION\n#define CL_TARGET_OPENCL_VERSION 300\n#endif\n#include "
     "<CL/cl.h>",
     "cl_mem",
     "cl_command_queue",
     ", cl_context context, cl_device_id device",
     ", context, device"},
};

const Api &apiOf(std::span<const Object> objects) {
  const Metadata &leader = objects.front().metadata;
  for (const Object &object : objects)
    if (object.metadata.requirements.api != leader.requirements.api)
      fail("{} is for {} and {} is for {}: make one launcher for each API", leader.object,
           leader.requirements.api, object.metadata.object, object.metadata.requirements.api);
  const Api *found = std::ranges::find(apis, leader.requirements.api, &Api::name);
  if (found == std::end(apis))
    fail("{} is for the API '{}', which this version does not know", leader.object,
         leader.requirements.api);
  return *found;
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

/// Claims `name`, or that with a number, along with the names that are made from it.
std::string claimFunction(const Routine &routine, const std::string &prefix,
                          std::set<std::string> &taken) {
  std::string name = replaced(letters(routine.name), "PREFIX", "Prefix");
  if (name.empty() || name.starts_with("tilec"))
    name = "kernel" + name;
  // Where a vendor reserves all that starts with the name, no number helps.
  std::string base = isReserved(prefix + "_" + name + "_2") ? "run_" + name : name;
  if (isReserved(prefix + "_" + base + "_2"))
    fail("the names that start with {}_ belong to C or to a GPU's API: choose another --prefix",
         prefix);
  for (;;) {
    std::string tried = claim(base, taken);
    std::vector derived{tried + "_prepare", tried + "_buffer_bytes"};
    if (routine.isProgram)
      derived[0] = tried + "_workspace_bytes";
    if (isReserved(prefix + "_" + tried) || taken.contains(derived[0]) ||
        taken.contains(derived[1]))
      continue;
    taken.insert(derived.begin(), derived.end());
    return tried;
  }
}

} // namespace

/// Floats that C lacks travel as their bits.
std::string typeOf(const Argument &argument) {
  const ElementType &type = ElementType::named(argument.type);
  if (argument.memref && argument.memref->isPointer)
    return "PREFIX_pointer";
  if (argument.memref)
    return fmt::format("PREFIX_{}_{}d", type.name, argument.memref->sizes.size());
  if (type.isFloat())
    return type.bits == 64   ? "double"
           : type.bits == 32 ? "float"
                             : fmt::format("uint{}_t", type.bits);
  return type.bits == 1 ? "bool" : fmt::format("int{}_t", type.bits);
}

Library::Library(std::span<const Object> objects, const std::string &prefix, bool isOneFile)
    : objects(objects), api(apiOf(objects)), linkage(isOneFile ? "static inline " : "") {
  for (size_t number = 0; number < objects.size(); ++number) {
    const Metadata &metadata = objects[number].metadata;
    std::vector<const Routine *> routines = metadata.routines();
    for (const Kernel &kernel : metadata.kernels)
      for (const Kernel *entryPoint : kernel.entryPoints())
        add({number, entryPoint}, !std::ranges::count(routines, &kernel));
    for (const Program &program : metadata.programs)
      add(number, program);
  }
  if (variants.empty())
    fail("the objects have no kernels");
  std::set<std::string> taken{"load", "unload",  "handle", "status",       "code",
                              "ok",   "refused", "unfit",  "wrong_device", "driver_error",
                              "dim3", "pointer", "stream", "buffer",       "included"};
  auto defineTypes = [&](const Routine &routine) {
    for (const Argument &argument : routine.arguments)
      if (std::string type =
              typeOf(argument).substr(std::strlen("PREFIX_") * bool(argument.memref));
          argument.memref && !argument.memref->isPointer && taken.insert(type).second) {
        taken.insert(type + "_dense");
        memrefTypes += memrefDefinition(argument);
      }
  };
  for (const Variant &variant : variants)
    defineTypes(*variant.kernel);
  for (const ProgramEntry &entry : programs)
    defineTypes(entry.first());
  for (ProgramEntry &entry : programs)
    entry.name = claimFunction(entry.first(), prefix, taken);
  for (Entry &entry : entries)
    entry.name = entry.isStep ? fmt::format("tilec_step_{}", entry.variants[0])
                              : claimFunction(first(entry), prefix, taken);
}

/// One C function must serve both.
static void checkSameParameters(const Library &library, const Routine &one, size_t itsObject,
                                const Routine &earlier, size_t earlierObject) {
  if (std::string own = library.parametersOf(one), other = library.parametersOf(earlier);
      own != other)
    fail("'{}' takes ({}) in {}, and ({}) in {}: variants must take the same, so link these "
         "under two prefixes",
         one.name, replaced(other, "PREFIX_", "").erase(0, 2),
         library.objects[earlierObject].metadata.object, replaced(own, "PREFIX_", "").erase(0, 2),
         library.objects[itsObject].metadata.object);
}

void Library::add(Variant variant, bool isStep) {
  auto entry = std::ranges::find_if(entries, [&](const Entry &one) {
    return first(one).name == variant.kernel->name && one.isStep == isStep &&
           (!isStep || variants[one.variants[0]].object == variant.object);
  });
  if (entry == entries.end())
    entry = entries.insert(entry, {.isStep = isStep});
  else
    checkSameParameters(*this, *variant.kernel, variant.object, first(*entry),
                        variants[entry->variants[0]].object);
  entryNumbers[variant.kernel] = entry - entries.begin();
  entry->variants.push_back(variants.size());
  variants.push_back(variant);
}

void Library::add(size_t object, const Program &program) {
  auto entry = std::ranges::find_if(
      programs, [&](const ProgramEntry &one) { return one.first().name == program.name; });
  if (entry == programs.end())
    entry = programs.emplace(entry);
  else
    checkSameParameters(*this, program, object, entry->first(), entry->versions[0].first);
  entry->versions.emplace_back(object, &program);
}

std::string Library::parametersOf(const Routine &routine, bool withTypes) const {
  std::string text;
  auto add = [&](const std::string &type, const std::string &name) {
    text += ", " + (withTypes ? type + " " : "") + name;
  };
  const Kernel *kernel = routine.isProgram ? nullptr : static_cast<const Kernel *>(&routine);
  if (kernel && kernel->takesGrid())
    add("PREFIX_dim3", "grid");
  if (kernel && kernel->takesBlock())
    add("PREFIX_dim3", "block");
  Scope scope(routine, isOpaque());
  for (const Argument &argument : routine.arguments)
    add(typeOf(argument), scope.nameOf(argument.name));
  return text;
}

unsigned Library::bufferBytesOf(const Entry &entry) const {
  unsigned most = 0;
  for (size_t number : entry.variants)
    most = std::max(most, variants[number].kernel->parameterBufferBytes);
  return most;
}

std::string Library::signatureOf(const Entry &entry) const {
  return fmt::format("{}PREFIX_status PREFIX_{}(PREFIX_handle handle, PREFIX_stream stream{}{})",
                     entry.isStep ? "static " : linkage, entry.name,
                     bufferBytesOf(entry) ? ", PREFIX_buffer buffer" : "",
                     parametersOf(first(entry)));
}

std::string Library::preparerOf(const Entry &entry) const {
  return fmt::format("{}PREFIX_status PREFIX_{}_prepare(PREFIX_handle handle, PREFIX_dim3 block)",
                     linkage, entry.name);
}

unsigned Library::bufferBytesOf(size_t object, const Step &step) const {
  constexpr unsigned alignment = 16;
  unsigned most = 0;
  for (const std::string &name : step.kernels)
    if (const Kernel *kernel = objects[object].metadata.findKernel(name))
      most = std::max(most, bufferBytesOf(entryOf(*kernel)));
  return (most + alignment - 1) / alignment * alignment;
}

unsigned Library::bufferBytesOf(const ProgramEntry &entry) const {
  unsigned most = 0;
  for (auto [object, program] : entry.versions) {
    unsigned total = 0;
    for (const Step &step : program->steps)
      total += bufferBytesOf(object, step);
    most = std::max(most, total);
  }
  return most;
}

std::string Library::signatureOf(const ProgramEntry &entry) const {
  return fmt::format("{}PREFIX_status PREFIX_{}(PREFIX_handle handle, PREFIX_stream stream{}{})",
                     linkage, entry.name, bufferBytesOf(entry) ? ", PREFIX_buffer buffer" : "",
                     parametersOf(entry.first()));
}

std::string Library::measurerOf(const ProgramEntry &entry) const {
  std::string parameters = parametersOf(entry.first());
  parameters.erase(parameters.rfind(','));
  return fmt::format("{}int64_t PREFIX_{}_workspace_bytes({})", linkage, entry.name,
                     parameters.empty() ? "void" : parameters.substr(2));
}

} // namespace tilec::runtime::c
