// Metadata to JSON, as docs/metadata.md describes it.
#include "runtime/metadata/Metadata.h"
#include "runtime/metadata/MetadataSpelling.h"
#include "runtime/support/Json.h"

namespace tilec::runtime {
namespace {

template <typename Range, typename Write>
Json writeEach(const Range &items, Write write) {
  Json list = Json::array();
  for (const auto &item : items)
    list.push_back(write(item));
  return list;
}

Json writeExpression(const Expression &expression) {
  const OperatorInfo &info = describe(expression.op);
  Json json = {{"op", info.name}};
  if (expression.op == Operator::Constant) {
    if (const int64_t *integer = std::get_if<int64_t>(&expression.constant))
      return *integer;
    // A string, because JSON has no infinity or NaN, and many readers take 1.0 for 1.
    json["value"] = toString(expression.constant);
  }
  if (info.hasArgument)
    json["argument"] = expression.argument;
  if (info.hasDimension)
    json["dimension"] = expression.dimension;
  if (info.operandCount)
    json["operands"] = writeEach(expression.operands, writeExpression);
  return json;
}

Json writeExtent(Extent extent) { return extent ? Json(*extent) : Json(); }

Json writeArgument(const Argument &argument) {
  Json json = {{"name", argument.name},
               {"kind", !argument.memref             ? "scalar"
                        : argument.memref->isPointer ? "pointer"
                                                     : "memref"},
               {"type", argument.type},
               {"origin", originNames[static_cast<size_t>(argument.origin)]}};
  const auto &shape = argument.memref;
  if (shape && !shape->isPointer)
    json.update({{"shape", writeEach(shape->sizes, writeExtent)},
                 {"strides", writeEach(shape->strides, writeExtent)},
                 {"offset", writeExtent(shape->offset)},
                 {"contiguous", shape->contiguous}});
  if (shape)
    json.update(
        {{"align_bytes", shape->alignBytes}, {"read", shape->read}, {"written", shape->written}});
  if (argument.memref && argument.memref->noAlias)
    json["noalias"] = true;
  return json;
}

Json writeTensorMap(const TensorMapRecipe &recipe) {
  Json json{{"element_offset", writeExpression(recipe.elementOffset)},
            {"sizes", writeEach(recipe.sizes, writeExpression)},
            {"strides", writeEach(recipe.strides, writeExpression)},
            {"box", recipe.box},
            {"swizzle_bytes", recipe.swizzleBytes}};
  if (recipe.roundsToTf32)
    json["rounds_to_tf32"] = true;
  return json;
}

Json writeParameter(const Parameter &parameter) {
  Json json = {{"kind", parameterKindNames[static_cast<size_t>(parameter.kind)]},
               {"offset", parameter.byteOffset},
               {"size", parameter.byteSize}};
  if (parameter.kind == ParameterKind::State)
    json["fields"] = writeEach(parameter.fields, writeParameter);
  else if (parameter.kind != ParameterKind::Grid)
    json["argument"] = parameter.argument;
  if (parameter.kind == ParameterKind::Grid || parameter.kind == ParameterKind::Size ||
      parameter.kind == ParameterKind::Stride)
    json["dimension"] = parameter.dimension;
  if (parameter.tensorMap)
    json["tensor_map"] = writeTensorMap(*parameter.tensorMap);
  return json;
}

Json writePrecondition(const Precondition &precondition) {
  return {{"message", precondition.message},
          {"condition", writeExpression(precondition.condition)}};
}

Json writeLoop(const PipelinedLoop &loop) {
  return {{"line", loop.line}, {"buffers", loop.buffers}};
}

Json writeStepArgument(const StepArgument &given) {
  Json json = {{"kind", stepSourceNames[static_cast<size_t>(given.source)]}};
  if (given.source == StepSource::Argument)
    json["argument"] = given.argument;
  else if (given.source == StepSource::Value)
    json["value"] = writeExpression(given.value);
  else
    json.update({{"byte_offset", writeExpression(given.value)},
                 {"sizes", writeEach(given.sizes, writeExpression)}});
  return json;
}

Json writeStep(const Step &step) {
  Json json{{"kernels", step.kernels}, {"arguments", writeEach(step.arguments, writeStepArgument)}};
  if (step.condition)
    json["when"] = writeExpression(*step.condition);
  return json;
}

Json writeResult(const Result &result) {
  return {{"name", result.name}, {"sizes", writeEach(result.sizes, writeExpression)}};
}

} // namespace

Json toJson(const std::vector<Argument> &arguments) { return writeEach(arguments, writeArgument); }

Json toJson(const Program &program) {
  Json json = {{"name", program.name},
               {"arguments", toJson(program.arguments)},
               {"preconditions", writeEach(program.preconditions, writePrecondition)},
               {"results", writeEach(program.results, writeResult)}};
  if (program.workspaceBytes)
    json["workspace_bytes"] = writeExpression(*program.workspaceBytes);
  json["steps"] = writeEach(program.steps, writeStep);
  return json;
}

Json toJson(const Expression &expression) { return writeExpression(expression); }

Json toJson(const Kernel &kernel) {
  Json json = {{"name", kernel.name},
               {"symbol", kernel.symbol},
               {"block", kernel.block},
               {"cluster", kernel.cluster},
               {"shared_bytes", kernel.sharedBytes},
               {"dynamic_shared_bytes", writeExpression(kernel.dynamicSharedBytes)},
               {"grid", writeEach(kernel.grid, writeExpression)},
               {"preconditions", writeEach(kernel.preconditions, writePrecondition)},
               {"arguments", toJson(kernel.arguments)},
               {"parameters", writeEach(kernel.parameters, writeParameter)},
               {"parameter_buffer_bytes", kernel.parameterBufferBytes},
               {"loops", writeEach(kernel.loops, writeLoop)}};
  if (const auto &used = kernel.resources)
    json["resources"] = {{"vector_registers", used->vectorRegisters},
                         {"scalar_registers", used->scalarRegisters},
                         {"scratch_bytes", used->scratchBytes},
                         {"shared_bytes", used->sharedBytes}};
  if (kernel.startsEarly)
    json["starts_early"] = true;
  if (kernel.dynamicCluster)
    json["dynamic_cluster"] = writeExpression(*kernel.dynamicCluster);
  if (!kernel.variants.empty())
    json["variants"] = writeEach(kernel.variants, [](const Kernel &one) { return toJson(one); });
  return json;
}

Json toJson(const Metadata &metadata) {
  const Requirements &requirements = metadata.requirements;
  Json json = {{"schema", metadata.schema()},
               {"version", metadata.version},
               {"target", metadata.target},
               {"requirements",
                {{"api", requirements.api},
                 {"api_version", requirements.apiVersion},
                 {"architecture", requirements.architecture},
                 {"features", requirements.features},
                 {"float_controls", requirements.floatControls}}},
               {"defines", metadata.defines},
               {"object", metadata.object},
               {"object_sha256", metadata.objectSha256}};
  if (requirements.subgroupSize) {
    Json matrices = Json::array();
    for (const auto &[m, n, k, operand, sum] : requirements.matrices)
      matrices.push_back(
          {{"m", m}, {"n", n}, {"k", k}, {"operand_type", operand}, {"sum_type", sum}});
    json["requirements"].update({{"extensions", requirements.extensions},
                                 {"vendor_id", requirements.vendorId},
                                 {"subgroup_size", requirements.subgroupSize},
                                 {"matrices", matrices}});
  }
  if (!metadata.cubin.empty())
    json.update({{"cubin", metadata.cubin}, {"cubin_sha256", metadata.cubinSha256}});
  if (!metadata.constants.empty())
    json.update(
        {{"constants", metadata.constants}, {"constants_sha256", metadata.constantsSha256}});
  json["kernels"] = writeEach(metadata.kernels, [](const Kernel &k) { return toJson(k); });
  if (!metadata.programs.empty())
    json["programs"] = writeEach(metadata.programs, [](const Program &p) { return toJson(p); });
  return json;
}

} // namespace tilec::runtime
