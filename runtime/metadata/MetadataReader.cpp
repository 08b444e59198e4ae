// JSON to metadata. This checks each field's form; what fields say of one another is checked when a
// launch uses them.
#include "runtime/metadata/ElementType.h"
#include "runtime/metadata/Metadata.h"
#include "runtime/metadata/MetadataSpelling.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

namespace tilec::runtime {
namespace {

using Json = nlohmann::ordered_json;

/// A JSON value that knows its path from the root, so that every complaint can name it.
struct Field {
  const Json &json;
  std::string path;

  void require(bool holds, const std::string &expected) const {
    if (!holds)
      throw Error((path.empty() ? "the metadata" : "'" + path + "'") + " must be " + expected);
  }

  Field operator[](const std::string &key) const {
    require(json.is_object(), "an object");
    std::string childPath = path.empty() ? key : path + "." + key;
    auto found = json.find(key);
    if (found == json.end())
      throw Error("'" + childPath + "' is missing");
    return {*found, childPath};
  }

  std::string string() const {
    require(json.is_string(), "a string");
    return json.get<std::string>();
  }

  bool boolean() const {
    require(json.is_boolean(), "true or false");
    return json.get<bool>();
  }

  int64_t integer() const {
    require(json.is_number_integer() && (!json.is_number_unsigned() || json.get<int64_t>() >= 0),
            "a signed integer of 64 bits");
    return json.get<int64_t>();
  }

  unsigned count() const {
    int64_t value = integer();
    require(value >= 0 && value <= std::numeric_limits<int32_t>::max(), "from 0 to 2^31 - 1");
    return value;
  }

  unsigned positiveCount() const {
    require(count() > 0, "positive");
    return count();
  }

  /// The enumerator that this names.
  template <typename Enum>
  Enum oneOf(std::span<const std::string_view> names, const std::string &expected) const {
    auto found = std::ranges::find(names, string());
    require(found != names.end(), expected);
    return static_cast<Enum>(found - names.begin());
  }

  template <typename Read>
  auto list(Read read, std::optional<size_t> length = std::nullopt) const {
    require(json.is_array(), "a list");
    if (length)
      require(json.size() == *length, "a list of " + std::to_string(*length));
    std::vector<std::invoke_result_t<Read, Field>> items;
    for (size_t i = 0; i < json.size(); ++i)
      items.push_back(std::invoke(read, Field{json[i], path + "[" + std::to_string(i) + "]"}));
    return items;
  }

  template <typename Read>
  auto triple(Read read) const {
    auto items = list(read, 3);
    return std::array{std::move(items[0]), std::move(items[1]), std::move(items[2])};
  }
};

double readFloat(const Field &field) {
  std::string text = field.string();
  double value = 0;
  auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  field.require(status == std::errc() && end == text.data() + text.size(),
                "a decimal number, inf, -inf or nan");
  return value;
}

Expression readExpression(const Field &field) {
  if (field.json.is_number())
    return Expression::of(field.integer());
  std::string name = field["op"].string();
  std::optional<Operator> op = operatorNamed(name);
  field["op"].require(op.has_value(), "an operator, and '" + name + "' is none");
  const OperatorInfo &info = describe(*op);
  Expression expression{.op = *op};
  if (op == Operator::Constant)
    expression.constant = readFloat(field["value"]);
  if (info.hasArgument)
    expression.argument = field["argument"].string();
  if (info.hasDimension)
    expression.dimension = field["dimension"].count();
  if (info.operandCount)
    expression.operands = field["operands"].list(readExpression, info.operandCount);
  return expression;
}

Extent readExtent(const Field &field) {
  if (field.json.is_null())
    return std::nullopt;
  field.require(field.integer() >= 0, "null, zero or positive");
  return field.integer();
}

Argument readArgument(const Field &field) {
  Argument argument{field["name"].string(), field["type"].string()};
  try {
    ElementType::named(argument.type);
  } catch (const Error &error) {
    throw Error("'" + field["type"].path + "': " + error.what());
  }
  argument.origin = field["origin"].oneOf<Origin>(originNames, "'source', 'state' or 'hidden'");
  std::string kind = field["kind"].string();
  field["kind"].require(kind == "scalar" || kind == "memref", "'scalar' or 'memref'");
  if (kind == "scalar")
    return argument;
  std::vector<Extent> sizes = field["shape"].list(readExtent);
  argument.memref = {.sizes = sizes,
                     .contiguous = field["contiguous"].boolean(),
                     .strides = field["strides"].list(readExtent, sizes.size()),
                     .offset = readExtent(field["offset"]),
                     .alignBytes = field["align_bytes"].positiveCount(),
                     .read = field["read"].boolean(),
                     .written = field["written"].boolean()};
  return argument;
}

TensorMapRecipe readTensorMap(const Field &field) {
  std::vector<unsigned> box = field["box"].list(&Field::positiveCount);
  field["box"].require(!box.empty() && box.size() <= 5, "a list of 1 to 5");
  unsigned swizzle = field["swizzle_bytes"].count();
  field["swizzle_bytes"].require(swizzle == 0 || swizzle == 32 || swizzle == 64 || swizzle == 128,
                                 "0, 32, 64 or 128");
  return {.elementOffset = readExpression(field["element_offset"]),
          .sizes = field["sizes"].list(readExpression, box.size()),
          .strides = field["strides"].list(readExpression, box.size()),
          .box = box,
          .swizzleBytes = swizzle,
          .roundsToTf32 =
              field.json.contains("rounds_to_tf32") && field["rounds_to_tf32"].boolean()};
}

Parameter readParameter(const Field &field) {
  Parameter parameter{
      .kind = field["kind"].oneOf<ParameterKind>(parameterKindNames, "a kind of parameter"),
      .byteOffset = field["offset"].count(),
      .byteSize = field["size"].positiveCount()};
  constexpr unsigned mostBytes = 1 << 20;
  field["offset"].require(parameter.byteOffset < mostBytes && parameter.byteSize < mostBytes,
                          "within the first MiB");
  if (parameter.kind == ParameterKind::State) {
    parameter.fields = field["fields"].list(readParameter);
    for (const Parameter &member : parameter.fields)
      field["fields"].require(member.kind != ParameterKind::State &&
                                  member.byteOffset + member.byteSize <= parameter.byteSize,
                              "values within the state");
    return parameter;
  }
  parameter.argument = field["argument"].string();
  if (parameter.kind == ParameterKind::Size || parameter.kind == ParameterKind::Stride)
    parameter.dimension = field["dimension"].count();
  if (parameter.kind == ParameterKind::TensorMap)
    parameter.tensorMap = readTensorMap(field["tensor_map"]);
  return parameter;
}

Precondition readPrecondition(const Field &field) {
  return {readExpression(field["condition"]), field["message"].string()};
}

PipelinedLoop readLoop(const Field &field) {
  return {field["line"].count(), field["buffers"].count()};
}

Resources readResources(const Field &field) {
  return {field["vector_registers"].count(), field["scalar_registers"].count(),
          field["scratch_bytes"].count(), field["shared_bytes"].count()};
}

std::array<unsigned, 3> readBlock(const Field &field) {
  bool isGiven = field.json == Json::array({0, 0, 0});
  return field.triple(isGiven ? &Field::count : &Field::positiveCount);
}

/// What a kernel and a variant both have.
Kernel readEntryPoint(const Field &field) {
  return {.name = field["name"].string(),
          .symbol = field["symbol"].string(),
          .block = readBlock(field["block"]),
          .cluster = field["cluster"].triple(&Field::positiveCount),
          .startsEarly = field.json.contains("starts_early") && field["starts_early"].boolean(),
          .sharedBytes = field["shared_bytes"].count(),
          .dynamicSharedBytes = readExpression(field["dynamic_shared_bytes"]),
          .grid = field["grid"].triple(readExpression),
          .preconditions = field["preconditions"].list(readPrecondition),
          .arguments = field["arguments"].list(readArgument),
          .parameters = field["parameters"].list(readParameter),
          .parameterBufferBytes = field.json.contains("parameter_buffer_bytes")
                                      ? field["parameter_buffer_bytes"].count()
                                      : 0,
          .loops = field["loops"].list(readLoop),
          .resources = field.json.contains("resources")
                           ? std::optional(readResources(field["resources"]))
                           : std::nullopt};
}

Kernel readVariant(const Field &field, const Kernel &kernel) {
  Kernel variant = readEntryPoint(field);
  if (field.json.contains("dynamic_cluster"))
    variant.dynamicCluster = readExpression(field["dynamic_cluster"]);
  // A launch binds its arguments once, to the kernel's. Only their alignments may differ.
  auto formOf = [](const Argument &argument) {
    MemrefShape shape = argument.memref.value_or(MemrefShape());
    return std::tuple(argument.name, argument.type, argument.memref.has_value(), shape.sizes,
                      shape.contiguous, shape.strides, shape.offset);
  };
  field["name"].require(variant.name == kernel.name, "that of the kernel");
  field["arguments"].require(
      std::ranges::equal(variant.arguments, kernel.arguments, {}, formOf, formOf),
      "those of the kernel");
  return variant;
}

Kernel readKernel(const Field &field) {
  Kernel kernel = readEntryPoint(field);
  if (field.json.contains("variants"))
    kernel.variants =
        field["variants"].list([&](const Field &one) { return readVariant(one, kernel); });
  return kernel;
}

Requirements readRequirements(const Field &field) {
  return {.api = field["api"].string(),
          .apiVersion = field["api_version"].string(),
          .architecture = field["architecture"].string(),
          .features = field["features"].list(&Field::string),
          .floatControls = field.json.contains("float_controls")
                               ? field["float_controls"].list(&Field::string)
                               : std::vector<std::string>()};
}

std::map<std::string, std::string> readDefines(const Field &field) {
  field.require(field.json.is_object(), "an object");
  std::map<std::string, std::string> defines;
  for (const auto &item : field.json.items())
    defines[item.key()] = field[item.key()].string();
  return defines;
}

} // namespace

Kernel kernelFromJson(const Json &json) { return readKernel({json, "kernel"}); }

Metadata metadataFromJson(const Json &json) {
  Field root{json, ""};
  int64_t schema = root["schema"].integer();
  root["schema"].require(schema >= 1 && schema <= Metadata::latestSchema,
                         "from 1 to " + std::to_string(Metadata::latestSchema) + ", not " +
                             std::to_string(schema) +
                             ": compile and launch with the same version of tilec");
  return {.version = root["version"].string(),
          .target = root["target"].string(),
          .requirements = readRequirements(root["requirements"]),
          .defines = readDefines(root["defines"]),
          .object = root["object"].string(),
          .objectSha256 = root["object_sha256"].string(),
          .kernels = root["kernels"].list(readKernel)};
}

} // namespace tilec::runtime
