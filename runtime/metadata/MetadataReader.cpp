// JSON to metadata. This checks each field's form; what fields say of one another is checked when a
// launch uses them.
#include "runtime/metadata/ElementType.h"
#include "runtime/metadata/Metadata.h"
#include "runtime/metadata/MetadataSpelling.h"
#include "runtime/support/Json.h"

#include <algorithm>
#include <charconv>

namespace tilec::runtime {
namespace {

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
  field["kind"].require(kind == "scalar" || kind == "memref" || kind == "pointer",
                        "'scalar', 'memref' or 'pointer'");
  if (kind == "scalar")
    return argument;
  if (kind == "pointer") {
    argument.memref = {.alignBytes = field["align_bytes"].positiveCount(),
                       .read = field["read"].boolean(),
                       .written = field["written"].boolean(),
                       .isPointer = true};
    return argument;
  }
  std::vector<Extent> sizes = field["shape"].list(readExtent);
  argument.memref = {.sizes = sizes,
                     .contiguous = field["contiguous"].boolean(),
                     .strides = field["strides"].list(readExtent, sizes.size()),
                     .offset = readExtent(field["offset"]),
                     .alignBytes = field["align_bytes"].positiveCount(),
                     .read = field["read"].boolean(),
                     .written = field["written"].boolean(),
                     .noAlias = field.json.contains("noalias") && field["noalias"].boolean()};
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
  if (parameter.kind == ParameterKind::Grid) {
    parameter.dimension = field["dimension"].count();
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

void readRoutine(const Field &field, Routine &routine) {
  routine.name = field["name"].string();
  routine.preconditions = field["preconditions"].list(readPrecondition);
  routine.arguments = field["arguments"].list(readArgument);
}

/// What a kernel and a variant both have.
Kernel readEntryPoint(const Field &field) {
  Kernel kernel{.symbol = field["symbol"].string(),
                .block = readBlock(field["block"]),
                .cluster = field["cluster"].triple(&Field::positiveCount),
                .startsEarly =
                    field.json.contains("starts_early") && field["starts_early"].boolean(),
                .sharedBytes = field["shared_bytes"].count(),
                .dynamicSharedBytes = readExpression(field["dynamic_shared_bytes"]),
                .grid = field["grid"].triple(readExpression),
                .parameters = field["parameters"].list(readParameter),
                .parameterBufferBytes = field.json.contains("parameter_buffer_bytes")
                                            ? field["parameter_buffer_bytes"].count()
                                            : 0,
                .loops = field["loops"].list(readLoop),
                .resources = field.json.contains("resources")
                                 ? std::optional(readResources(field["resources"]))
                                 : std::nullopt};
  readRoutine(field, kernel);
  return kernel;
}

Kernel readVariant(const Field &field, const Kernel &kernel) {
  Kernel variant = readEntryPoint(field);
  if (field.json.contains("dynamic_cluster"))
    variant.dynamicCluster = readExpression(field["dynamic_cluster"]);
  field["name"].require(variant.name == kernel.name, "that of the kernel");
  field["arguments"].require(takesSameArguments(variant, kernel), "those of the kernel");
  return variant;
}

Kernel readKernel(const Field &field) {
  Kernel kernel = readEntryPoint(field);
  if (field.json.contains("variants"))
    kernel.variants =
        field["variants"].list([&](const Field &one) { return readVariant(one, kernel); });
  return kernel;
}

StepArgument readStepArgument(const Field &field) {
  StepArgument given{field["kind"].oneOf<StepSource>(stepSourceNames, "a kind of step's argument")};
  if (given.source == StepSource::Argument) {
    given.argument = field["argument"].string();
  } else if (given.source == StepSource::Value) {
    given.value = readExpression(field["value"]);
  } else {
    given.value = readExpression(field["byte_offset"]);
    given.sizes = field["sizes"].list(readExpression);
  }
  return given;
}

Step readStep(const Field &field) {
  Step step{field["kernels"].list(&Field::string), field["arguments"].list(readStepArgument)};
  field["kernels"].require(!step.kernels.empty(), "a list of one or more");
  if (field.json.contains("when"))
    step.condition = readExpression(field["when"]);
  return step;
}

Result readResult(const Field &field) {
  return {field["name"].string(), field["sizes"].list(readExpression)};
}

Program readProgram(const Field &field) {
  Program program;
  readRoutine(field, program);
  program.results = field["results"].list(readResult);
  program.steps = field["steps"].list(readStep);
  if (field.json.contains("workspace_bytes")) {
    const std::vector<Argument> &all = program.arguments;
    field["arguments"].require(!all.empty() && all.back().type == "i8" && all.back().memref &&
                                   all.back().memref->sizes.size() == 1,
                               "a list that ends with the workspace");
    program.workspaceBytes = readExpression(field["workspace_bytes"]);
  }
  return program;
}

MatrixShape readMatrixShape(const Field &field) {
  return {field["m"].positiveCount(), field["n"].positiveCount(), field["k"].positiveCount(),
          field["operand_type"].string(), field["sum_type"].string()};
}

Requirements readRequirements(const Field &field) {
  Requirements needs{.api = field["api"].string(),
                     .apiVersion = field["api_version"].string(),
                     .architecture = field["architecture"].string(),
                     .features = field["features"].list(&Field::string),
                     .floatControls = field.json.contains("float_controls")
                                          ? field["float_controls"].list(&Field::string)
                                          : std::vector<std::string>()};
  if (field.json.contains("subgroup_size")) {
    needs.extensions = field["extensions"].list(&Field::string);
    needs.vendorId = field["vendor_id"].count();
    needs.subgroupSize = field["subgroup_size"].positiveCount();
    needs.matrices = field["matrices"].list(readMatrixShape);
  }
  return needs;
}

} // namespace

Expression expressionFromJson(const Json &json) { return readExpression({json, "expression"}); }

Kernel kernelFromJson(const Json &json) { return readKernel({json, "kernel"}); }

Program programFromJson(const Json &json) { return readProgram({json, "program"}); }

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
          .defines = root["defines"].strings(),
          .object = root["object"].string(),
          .objectSha256 = root["object_sha256"].string(),
          .cubin = json.contains("cubin") ? root["cubin"].string() : "",
          .cubinSha256 = json.contains("cubin") ? root["cubin_sha256"].string() : "",
          .constants = json.contains("constants") ? root["constants"].string() : "",
          .constantsSha256 = json.contains("constants") ? root["constants_sha256"].string() : "",
          .kernels = root["kernels"].list(readKernel),
          .programs = json.contains("programs") ? root["programs"].list(readProgram)
                                                : std::vector<Program>()};
}

} // namespace tilec::runtime
