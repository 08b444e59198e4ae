#include "runtime/cgen/Plan.h"

#include "runtime/cgen/Body.h"
#include "runtime/launch/Parameters.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime::c {
namespace {

class Planner : Body {
public:
  Planner(const Kernel &kernel, bool isOpaque) : Body(kernel, isOpaque), kernel(kernel) {}

  std::string plan() {
    checkArguments();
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
  void pack(const Parameter &parameter) {
    checkSize(kernel, parameter);
    if (parameter.tensorMap)
      return encode(parameter, *parameter.tensorMap);
    if (parameter.kind == ParameterKind::Scalar)
      return line("memcpy(launch->parameters + {}, &{}, {});", parameter.byteOffset,
                  scope.nameOf(parameter.argument), parameter.byteSize);
    std::string value = scope.integer(valueOf(kernel, parameter));
    if (isOpaque && parameter.kind == ParameterKind::Pointer)
      value = fmt::format(
          "(int64_t)(uintptr_t){}{}", scope.nameOf(parameter.argument),
          memrefArgument(kernel, parameter.argument).memref.value().isPointer ? "" : ".data");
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
};

} // namespace

std::string planOf(const Kernel &kernel, bool isOpaque) { return Planner(kernel, isOpaque).plan(); }

} // namespace tilec::runtime::c
