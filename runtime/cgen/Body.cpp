#include "runtime/cgen/Body.h"

namespace tilec::runtime::c {

void Body::refuseIf(const std::string &condition, const std::string &message) {
  line("if ({})\n    return PREFIX_tilec_say(PREFIX_refused, {});", condition,
       literalOf(routine.name + ": " + message));
}

/// Refuses a memref whose sizes or strides are not those that its type fixes.
void Body::checkShape(const std::string &argument, const MemrefShape &shape) {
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
      refuseIf(fmt::format("!PREFIX_tilec_fix_stride({1}, {0}.sizes, {0}.strides, {2}, {3})", name,
                           shape.sizes.size(), dimension, wanted),
               shape.contiguous
                   ? fmt::format("the rows of '{}' must follow one another with no gaps", argument)
                   : fmt::format("the stride of '{}' in dimension {} must be {}", argument,
                                 dimension, wanted));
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

void Body::checkArguments() {
  line("int undefined = 0;");
  line("(void)handle;");
  for (const Argument &argument : routine.arguments) {
    line("(void){};", scope.nameOf(argument.name));
    if (argument.memref && !argument.memref->isPointer)
      checkShape(argument.name, *argument.memref);
  }
  for (const Precondition &precondition : routine.preconditions)
    refuseIf(fmt::format("{} == 0 || undefined", scope.integer(precondition.condition)),
             precondition.message);
}

} // namespace tilec::runtime::c
