#include "runtime/launch/Leaves.h"

#include "runtime/launch/Parameters.h"
#include "runtime/support/Fail.h"

#include <algorithm>

namespace tilec::runtime {

Number argumentLeaf(const Routine &routine, const Arguments &arguments,
                    std::span<const DeviceAddress> addresses, const Expression &leaf) {
  checkLeaf(routine, leaf);
  if (leaf.op == Operator::Value)
    return arguments.scalars.at(leaf.argument).value;
  auto bound = arguments.memrefs.find(leaf.argument);
  if (bound == arguments.memrefs.end() || (leaf.op == Operator::Address && addresses.empty()))
    fail("the metadata uses a {} that is not known here", describe(leaf.op).name);
  const auto &[buffer, view, given] = bound->second;
  if (leaf.op == Operator::Size || leaf.op == Operator::Stride)
    return (leaf.op == Operator::Size ? view.sizes : view.strides)[leaf.dimension];
  const Argument &argument = memrefArgument(routine, leaf.argument);
  if (leaf.op == Operator::Offset)
    return argument.memref->offset.value_or(view.offset);
  return static_cast<int64_t>(addresses[buffer] +
                              view.offset * ElementType::named(argument.type).bytes());
}

static std::string describeLeaf(const Expression &leaf, Number value) {
  const OperatorInfo &info = describe(leaf.op);
  if (leaf.op == Operator::Value || leaf.op == Operator::Processors)
    return fmt::format("{} = {}", info.hasArgument ? leaf.argument : info.name, toString(value));
  if (leaf.op == Operator::Address)
    return fmt::format("address({}) = {:#x}", leaf.argument, std::get<int64_t>(value));
  return fmt::format("{}({}{}) = {}", info.name, leaf.argument,
                     info.hasDimension ? fmt::format(", {}", leaf.dimension) : "", toString(value));
}

void checkPreconditions(const Routine &routine, const LeafEvaluator &leafValue) {
  for (const Precondition &precondition : routine.preconditions) {
    std::vector<std::string> facts;
    auto readAndRecord = [&](const Expression &leaf) {
      Number value = leafValue(leaf);
      if (std::string fact = describeLeaf(leaf, value); !std::ranges::count(facts, fact))
        facts.push_back(fact);
      return value;
    };
    if (!concerning(fmt::format("the precondition \"{}\"", precondition.message),
                    [&] { return evaluateInteger(precondition.condition, readAndRecord); }))
      throw Refusal(fmt::format("{} refuses these arguments: {}{}", routine.title(),
                                precondition.message,
                                facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, ", "))));
  }
}

} // namespace tilec::runtime
