#include "runtime/cgen/Plan.h"

#include "runtime/launch/Device.h"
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
    line("launch->shared_bytes = {};", scope.integer(kernel.dynamicSharedBytes));
    refuseIf("undefined", "its grid divides by zero, or shifts or converts out of range");
    line("if (launch->grid[0] <= 0 || launch->grid[1] <= 0 || launch->grid[2] <= 0)\n    return "
         "PREFIX_tilec_done();");
    line("memset(launch->parameters, 0, {});", (kernel.parameterBytes() + 4) / 4 * 4);
    for (const Parameter &parameter : kernel.leafParameters())
      pack(parameter);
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

  /// A stride that no two elements lie apart by may be anything, and becomes what the type says.
  void checkShape(const std::string &argument, const MemrefShape &shape) {
    const std::string &name = scope.nameOf(argument);
    std::string hasElements, dense = "1";
    for (size_t dimension = 0; dimension < shape.sizes.size(); ++dimension) {
      hasElements += fmt::format(" && {}.sizes[{}]", name, dimension);
      if (Extent size = shape.sizes[dimension])
        refuseIf(
            fmt::format("{}.sizes[{}] != {}", name, dimension, *size),
            fmt::format("the size of '{}' in dimension {} must be {}", argument, dimension, *size));
    }
    for (size_t dimension = shape.sizes.size(); dimension-- > 0;) {
      if (shape.contiguous || shape.strides[dimension]) {
        std::string wanted = shape.contiguous ? dense : std::to_string(*shape.strides[dimension]);
        refuseIf(
            fmt::format("{0}.strides[{1}] != {2} && {0}.sizes[{1}] > 1{3}", name, dimension, wanted,
                        hasElements),
            shape.contiguous
                ? fmt::format("the rows of '{}' must follow one another with no gaps", argument)
                : fmt::format("the stride of '{}' in dimension {} must be {}", argument, dimension,
                              wanted));
        line("{}.strides[{}] = {};", name, dimension, wanted);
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
    const std::string &argument = parameter.argument;
    if (parameter.tensorMap)
      return encode(parameter, *parameter.tensorMap);
    if (parameter.kind == ParameterKind::Scalar) {
      if (parameter.byteSize != ElementType::named(scope.scalar(argument).type).bytes())
        fail("'{}' is passed in {} bytes, which is not the size of its type", argument,
             parameter.byteSize);
      return line("memcpy(launch->parameters + {}, &{}, {});", parameter.byteOffset,
                  scope.nameOf(argument), parameter.byteSize);
    }
    if (parameter.byteSize > sizeof(int64_t))
      fail("a number has at most 8 bytes, not {}", parameter.byteSize);
    Operator leaf = parameter.kind == ParameterKind::Size     ? Operator::Size
                    : parameter.kind == ParameterKind::Stride ? Operator::Stride
                                                              : Operator::Offset;
    line("PREFIX_tilec_put(launch, {}, {}, {});", parameter.byteOffset, parameter.byteSize,
         parameter.kind == ParameterKind::Pointer
             ? scope.pointerOf(argument)
             : scope.integer(Expression::of(leaf, argument, parameter.dimension)));
  }

  void encode(const Parameter &parameter, const TensorMapRecipe &recipe) {
    if (parameter.byteSize != TensorMap::encodedBytes)
      fail("a tensor map has {} bytes, not {}", TensorMap::encodedBytes, parameter.byteSize);
    auto innermostFirst = [&](const std::vector<Expression> &extents) {
      std::vector<std::string> texts;
      for (size_t dimension = extents.size(); dimension-- > 0;)
        texts.push_back(scope.integer(extents[dimension]));
      return fmt::format("{}", fmt::join(texts, ", "));
    };
    unsigned bytes = ElementType::named(scope.memref(parameter.argument).type).bytes();
    line("{{");
    line("  const PREFIX_tilec_tensor tensor = {{PREFIX_tilec_add({}, PREFIX_tilec_mul({}, {})), "
         "{}, {}, {}, {{{}}}, {{{}}}, {{{}}}}};",
         scope.pointerOf(parameter.argument), scope.integer(recipe.elementOffset), bytes,
         recipe.box.size(), bytes, recipe.swizzleBytes, innermostFirst(recipe.sizes),
         innermostFirst(recipe.strides), fmt::join(recipe.box.rbegin(), recipe.box.rend(), ", "));
    line(
        "  const PREFIX_status status = PREFIX_tilec_encode(&handle->device, &tensor, launch, {});",
        parameter.byteOffset);
    line("  if (status.code)\n      return status;");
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
