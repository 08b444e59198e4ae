#include "runtime/cgen/Plan.h"

#include "runtime/launch/Parameters.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime::c {
namespace {

class Planner {
public:
  Planner(const Kernel &kernel, bool isOpaque)
      : kernel(kernel), scope(kernel, isOpaque), isOpaque(isOpaque) {}

  std::string plan() {
    line("int undefined = 0;");
    line("(void)handle;");
    for (const Argument &argument : kernel.arguments) {
      line("(void){};", scope.nameOf(argument.name));
      if (argument.memref)
        checkShape(argument.name, *argument.memref);
    }
    for (const Precondition &precondition : kernel.preconditions)
      refuseIf(fmt::format("{} == 0 || undefined", scope.integer(precondition.condition)),
               precondition.message);
    for (size_t axis = 0; axis < kernel.grid.size(); ++axis)
      line("launch->grid[{}] = {};", axis, scope.integer(kernel.grid[axis]));
    line("launch->cluster = {};", scope.integer(kernel.dynamicCluster.value_or(Expression())));
    line("launch->shared_bytes = {};", scope.integer(kernel.dynamicSharedBytes));
    refuseIf("undefined", "its grid divides by zero, or shifts or converts out of range");
    line("if (PREFIX_tilec_is_empty(launch->grid))\n    return PREFIX_tilec_done();");
    if (kernel.dynamicCluster)
      refuseIf("!PREFIX_tilec_makes_clusters(launch->grid, launch->cluster)",
               "its blocks do not make whole clusters");
    line("memset(launch->parameters, 0, {});", (kernel.parameterBytes() + 4) / 4 * 4);
    for (const Parameter &parameter : kernel.leafParameters())
      pack(parameter);
    refuseIf("undefined", "a parameter has no value, or one that is too large for it");
    line("return PREFIX_tilec_done();");
    return text;
  }

private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args &&...args) {
    text += "  " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void refuseIf(const std::string &condition, const std::string &message) {
    line("if ({})\n    return PREFIX_tilec_say(PREFIX_refused, {});", condition,
         literalOf(kernel.name + ": " + message));
  }

  /// Refuses a memref whose sizes or strides are not those that its type fixes.
  void checkShape(const std::string &argument, const MemrefShape &shape) {
    const std::string &name = scope.nameOf(argument);
    std::string dense = "1";
    for (size_t dimension = 0; dimension < shape.sizes.size(); ++dimension)
      if (Extent size = shape.sizes[dimension])
        refuseIf(
            fmt::format("{}.sizes[{}] != {}", name, dimension, *size),
            fmt::format("the size of '{}' in dimension {} must be {}", argument, dimension, *size));
    for (size_t dimension = shape.sizes.size(); dimension-- > 0;) {
      if (shape.contiguous || shape.strides[dimension]) {
        std::string wanted = shape.contiguous ? dense : std::to_string(*shape.strides[dimension]);
        refuseIf(
            fmt::format("!PREFIX_tilec_fix_stride({1}, {0}.sizes, {0}.strides, {2}, {3})", name,
                        shape.sizes.size(), dimension, wanted),
            shape.contiguous
                ? fmt::format("the rows of '{}' must follow one another with no gaps", argument)
                : fmt::format("the stride of '{}' in dimension {} must be {}", argument, dimension,
                              wanted));
      }
      dense = fmt::format("PREFIX_tilec_mul({0}.strides[{1}], {0}.sizes[{1}])", name, dimension);
    }
    if (isOpaque && shape.offset)
      refuseIf(
          fmt::format("{}.offset != {}", name, *shape.offset),
          fmt::format(
              "the offset of '{}' must be {}: pass a sub-buffer, or give its type a dynamic offset",
              argument, *shape.offset));
  }

  void pack(const Parameter &parameter) {
    checkSize(kernel, parameter);
    if (parameter.tensorMap)
      return encode(parameter, *parameter.tensorMap);
    if (parameter.kind == ParameterKind::Scalar)
      return line("memcpy(launch->parameters + {}, &{}, {});", parameter.byteOffset,
                  scope.nameOf(parameter.argument), parameter.byteSize);
    std::string value = scope.integer(valueOf(kernel, parameter));
    if (isOpaque && parameter.kind == ParameterKind::Pointer)
      value = fmt::format("(int64_t)(uintptr_t){}.data", scope.nameOf(parameter.argument));
    line("if (!PREFIX_tilec_pack(launch->parameters + {}, {}, {}))\n    undefined = 1;",
         parameter.byteOffset, parameter.byteSize, value);
  }

  void encode(const Parameter &parameter, const TensorMapRecipe &recipe) {
    auto listOf = [&](const std::vector<Expression> &extents) {
      std::vector<std::string> texts;
      texts.reserve(extents.size());
      for (const Expression &extent : extents)
        texts.push_back("(uint64_t)" + scope.integer(extent));
      return fmt::format("{}", fmt::join(texts, ", "));
    };
    unsigned bytes = ElementType::named(memrefArgument(kernel, parameter.argument).type).bytes();
    line("{{");
    line("  PREFIX_tilec_tensor tensor = {{{}, {}, {}, {}, {:d}, {{{}}}, {{{}}}, {{{}}}}};",
         scope.integer(valueOf(kernel, parameter)), recipe.box.size(), bytes, recipe.swizzleBytes,
         recipe.roundsToTf32, listOf(recipe.sizes), listOf(recipe.strides),
         fmt::join(recipe.box, ", "));
    line(
        "  const PREFIX_status status = PREFIX_tilec_encode(&handle->device, &tensor, launch, {});",
        parameter.byteOffset);
    line("  if (status.code && !undefined)\n      return status;");
    line("}}");
  }

  const Kernel &kernel;
  Scope scope;
  bool isOpaque;
  std::string text;
};

} // namespace

std::string planOf(const Kernel &kernel, bool isOpaque) { return Planner(kernel, isOpaque).plan(); }

} // namespace tilec::runtime::c
