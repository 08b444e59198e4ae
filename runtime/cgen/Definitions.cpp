#include "runtime/cgen/Library.h"
#include "runtime/cgen/Plan.h"
#include "runtime/launch/ApiVersion.h"

#include <algorithm>

namespace tilec::runtime::c {
namespace {

std::string limits(const Library &library) {
  size_t bytes = 0, parameters = 1;
  for (const Variant &variant : library.variants) {
    bytes = std::max(bytes, variant.kernel->parameterBytes());
    parameters = std::max(parameters, variant.kernel->parameters.size());
  }
  return fmt::format(
      "enum {{\n  PREFIX_tilec_object_count = {},\n  PREFIX_tilec_variant_count = {},\n  "
      "PREFIX_tilec_most_bytes = {},\n  PREFIX_tilec_most_parameters = {}\n}};\n\n",
      library.objects.size(), library.variants.size(), (bytes + 8) / 8 * 8, parameters);
}

std::string listOfNames(const std::string &list, const std::vector<std::string> &names) {
  std::string text = fmt::format("static const char *const PREFIX_tilec_{}[] = {{", list);
  for (const std::string &name : names)
    text += literalOf(name) + ", ";
  return text + "NULL};\n";
}

std::string listOfMatrices(size_t number, const std::vector<MatrixShape> &matrices) {
  std::string text =
      fmt::format("static const PREFIX_tilec_matrices PREFIX_tilec_matrices_{}[] = {{", number);
  for (const auto &[m, n, k, operand, sum] : matrices)
    text += fmt::format("{{{}, {}, {}, {}, {}}}, ", m, n, k, literalOf(operand), literalOf(sum));
  return text + "{0, 0, 0, NULL, NULL}};\n";
}

std::string arrayOf(const std::string &name, const std::string &bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t) + 1); // PTX must end with a zero.
  std::ranges::copy(bytes, reinterpret_cast<char *>(words.data()));
  std::string text = fmt::format("static const uint32_t {}[] = {{", name);
  for (size_t at = 0; at < words.size(); ++at)
    text += fmt::format("{}{:#x},", at % 8 ? "" : "\n  ", words[at]);
  return text + "\n};\n";
}

std::string objectTable(const Library &library) {
  std::string data, rows;
  std::set<std::string> targets;
  for (size_t number = 0; number < library.objects.size(); ++number) {
    const auto &[metadata, bytes, cubin, constants] = library.objects[number];
    std::string cubinName = cubin.empty() ? "NULL" : fmt::format("PREFIX_tilec_cubin_{}", number);
    const Requirements &needs = metadata.requirements;
    data += arrayOf(fmt::format("PREFIX_tilec_words_{}", number), bytes) +
            (cubin.empty() ? "" : arrayOf(cubinName, cubin)) +
            listOfNames(fmt::format("features_{}", number), needs.features) +
            listOfNames(fmt::format("float_controls_{}", number), needs.floatControls) +
            listOfNames(fmt::format("extensions_{}", number), needs.extensions) +
            listOfMatrices(number, needs.matrices) + "\n";
    ApiVersion version = ApiVersion::parse(needs.apiVersion);
    rows += fmt::format(
        "  {{PREFIX_tilec_words_{0}, {1}, {5}, {2}, {3}, {4}, PREFIX_tilec_features_{0}, "
        "PREFIX_tilec_float_controls_{0}, PREFIX_tilec_extensions_{0}, PREFIX_tilec_matrices_{0}, "
        "{6}, {7}}},\n",
        number, bytes.size(), literalOf(needs.architecture), version.major, version.minor,
        cubinName, needs.vendorId, needs.subgroupSize);
    targets.insert(metadata.target);
  }
  return fmt::format(
      "{}static const PREFIX_tilec_object PREFIX_tilec_objects[] = {{\n{}}};\n\nstatic const "
      "char PREFIX_tilec_none_fits[] = {};\n\n",
      data, rows,
      literalOf(fmt::format("the device or its driver cannot run this code, which is for {}",
                            fmt::join(targets, ", "))));
}

std::string variantTable(const Library &library) {
  std::string data, rows;
  for (size_t number = 0; number < library.variants.size(); ++number) {
    const Kernel &kernel = *library.variants[number].kernel;
    data += fmt::format("static const PREFIX_tilec_parameter PREFIX_tilec_parameters_{}[] = {{",
                        number);
    for (const Parameter &parameter : kernel.parameters)
      data += fmt::format("{{{}, {}}}, ", parameter.byteOffset, parameter.byteSize);
    data += "{0, 0}};\n";
    rows += fmt::format(
        "  {{{}, {}, {{{}}}, {}, PREFIX_tilec_parameters_{}, {}, {}, {:d}, {:d}, {}}},\n",
        library.variants[number].object, literalOf(kernel.symbol), fmt::join(kernel.block, ", "),
        kernel.sharedBytes, number, kernel.parameters.size(), kernel.parameterBytes(),
        kernel.parameterBufferBytes != 0, kernel.startsEarly,
        library.objects[library.variants[number].object].metadata.requirements.subgroupSize);
  }
  return fmt::format(
      "{}\nstatic const PREFIX_tilec_variant PREFIX_tilec_variants[] = {{\n{}}};\n\n", data, rows);
}

/// A refusal gives the last variant's reason, which is the most general one's.
std::string definitionOf(const Library &library, const Entry &entry) {
  std::string plans, tries, preparations;
  for (size_t number : entry.variants) {
    const Kernel &kernel = *library.variants[number].kernel;
    plans += fmt::format(
        "\nstatic inline PREFIX_status PREFIX_tilec_plan_{}(PREFIX_handle handle, "
        "PREFIX_tilec_launch *launch{}) {{\n  launch->block = {};\n{}}}\n",
        number, library.parametersOf(kernel),
        kernel.takesBlock() ? "block" : fmt::format("PREFIX_tilec_variants[{}].block", number),
        concerning(library.objects[library.variants[number].object].metadata.object,
                   [&] { return planOf(kernel, library.isOpaque()); }));
    std::string moves =
        !kernel.parameterBufferBytes
            ? ""
            : fmt::format("    if (!status.code && !PREFIX_tilec_is_empty(launch.grid)) {{\n      "
                          "memcpy(buffer.mapped, "
                          "launch.parameters, {});\n"
                          "      PREFIX_tilec_pack(launch.parameters, 8, "
                          "(int64_t)buffer.address);\n    }}\n",
                          kernel.parameterBytes());
    tries += fmt::format(
        "  if (handle->is_loaded[{0}]) {{\n    status = PREFIX_tilec_plan_{0}(handle, "
        "&launch{1});\n{2}    if (status.code != PREFIX_refused)\n"
        "      return PREFIX_tilec_leave(visit, status.code ? status : PREFIX_tilec_start(handle, "
        "stream, {0}, &launch));\n  }}\n",
        number, library.parametersOf(kernel, false), moves);
    preparations += fmt::format("  if (!status.code && handle->is_loaded[{0}])\n    status = "
                                "PREFIX_tilec_prepare(&handle->device, handle->modules[{1}], "
                                "&PREFIX_tilec_variants[{0}], &handle->functions[{0}], block);\n",
                                number, library.variants[number].object);
  }
  std::string text = fmt::format(
      "{}\n{} {{\n  PREFIX_tilec_launch launch;\n  int visit = 0;\n  PREFIX_status status = "
      "PREFIX_tilec_check_handle(handle);\n  if (!status.code)\n    status = "
      "PREFIX_tilec_enter(&handle->device, PREFIX_tilec_unless_elsewhere, &visit);\n"
      "  if (status.code)\n    return status;\n  status = PREFIX_tilec_say(PREFIX_unfit, {});\n{}"
      "  return PREFIX_tilec_leave(visit, status);\n}}\n",
      plans, library.signatureOf(entry),
      literalOf(library.first(entry).name + ": no object has this kernel for this device"), tries);
  if (library.needsPreparing(entry))
    text += fmt::format("\n{} {{\n  PREFIX_status status = "
                        "PREFIX_tilec_check_handle(handle);\n{}  return status;\n}}\n",
                        library.preparerOf(entry), preparations);
  return text;
}

} // namespace

std::string definitionsOf(const Library &library) {
  std::string text =
      "#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n\n" + limits(library);
  for (std::string_view part : {"common", "operators", "narrow_floats", "launches"})
    text.append(support(part)).append("\n");
  auto needsAttributes = [](const Variant &one) {
    return one.kernel->dynamicCluster || one.kernel->startsEarly;
  };
  if (library.api.name == "cuda")
    text.append(support(std::ranges::any_of(library.variants, needsAttributes) ? "launch_attributes"
                                                                               : "plain_launch"))
        .append("\n");
  for (std::string_view part : library.api.parts)
    if (!part.empty())
      text.append(support(part)).append("\n");
  auto isMap = [](const Parameter &parameter) { return parameter.tensorMap.has_value(); };
  if (std::ranges::any_of(library.variants, [&](const Variant &one) {
        return std::ranges::any_of(one.kernel->parameters, isMap);
      }))
    text.append(support("tensor_maps")).append("\n");
  ConstantsText constants = constantsOf(library);
  text += objectTable(library) + variantTable(library) + constants.code;
  text += replaced(replaced(replaced(support("handle"), "LINKAGE ", library.linkage),
                            " LOAD_PARAMETERS", library.api.loadParameters),
                   " LOAD_ARGUMENTS", library.api.loadArguments);
  for (const Entry &entry : library.entries)
    text += definitionOf(library, entry);
  if (!library.programs.empty())
    text.append("\n").append(support(library.api.steps));
  for (const ProgramEntry &entry : library.programs)
    text += definitionOf(library, entry);
  return std::move(text) + constants.data;
}

} // namespace tilec::runtime::c
