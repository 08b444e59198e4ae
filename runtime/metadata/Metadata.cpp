#include "runtime/metadata/Metadata.h"

#include "runtime/metadata/ElementType.h"

#include <algorithm>
#include <set>

namespace tilec::runtime {
namespace {

using enum Operator;

Expression integer(int64_t value) { return Expression::of(value); }

Expression binary(Operator op, Expression a, Expression b) {
  return Expression::of(op, {std::move(a), std::move(b)});
}

Expression isMultiple(Expression value, int64_t factor) {
  return binary(Eq, binary(RemUnsigned, std::move(value), integer(factor)), integer(0));
}

void addRangeChecks(const std::string &name, Operator leaf, const std::vector<Extent> &extents,
                    std::vector<Precondition> &checks) {
  constexpr int64_t limit = int64_t{1} << 31;
  for (unsigned dimension = 0; dimension < extents.size(); ++dimension) {
    if (extents[dimension].value_or(limit) < limit)
      continue;
    checks.push_back({binary(LtUnsigned, Expression::of(leaf, name, dimension), integer(limit)),
                      "the " + std::string(describe(leaf).name) + " of '" + name +
                          "' in dimension " + std::to_string(dimension) + " must be below 2^31"});
  }
}

void addAlignmentChecks(const Argument &argument, const MemrefShape &shape,
                        std::vector<Precondition> &checks) {
  const std::string &name = argument.name;
  unsigned elementBytes = ElementType::named(argument.type).bytes();
  unsigned alignBytes = std::max(shape.alignBytes, elementBytes);
  if (alignBytes == 1)
    return;

  auto require = [&](Expression condition, const std::string &subject) {
    for (unsigned dimension = 0; dimension < shape.sizes.size(); ++dimension)
      if (shape.sizes[dimension].value_or(0) == 0)
        condition = binary(Or, std::move(condition),
                           binary(Eq, Expression::of(Size, name, dimension), integer(0)));
    std::string message =
        subject + " must be a multiple of " + std::to_string(alignBytes) + " bytes";
    if (alignBytes > elementBytes)
      message += shape.isPointer ? ", as the kernel was compiled to assume"
                                 : ": pad the array, or compile with a smaller tile.align";
    checks.push_back({std::move(condition), std::move(message)});
  };

  require(isMultiple(Expression::of(Address, name), alignBytes), "the address of '" + name + "'");
  int64_t alignElements = alignBytes / elementBytes;
  for (unsigned dimension = 0; dimension + 1 < shape.strides.size(); ++dimension) {
    if (shape.strides[dimension].value_or(1) % alignElements == 0)
      continue;
    require(binary(Or, isMultiple(Expression::of(Stride, name, dimension), alignElements),
                   binary(Eq, Expression::of(Size, name, dimension), integer(1))),
            "the stride of '" + name + "' in dimension " + std::to_string(dimension));
  }
}

} // namespace

std::vector<const Kernel *> Kernel::entryPoints() const {
  std::vector<const Kernel *> all;
  all.reserve(variants.size() + 1);
  for (const Kernel &variant : variants)
    all.push_back(&variant);
  all.push_back(this);
  return all;
}

const Program *Routine::asProgram() const {
  return isProgram ? static_cast<const Program *>(this) : nullptr;
}

std::string Routine::title() const { return (isProgram ? "program '" : "kernel '") + name + "'"; }

const Argument *Routine::findArgument(std::string_view argumentName) const {
  auto found = std::ranges::find(arguments, argumentName, &Argument::name);
  return found == arguments.end() ? nullptr : &*found;
}

std::vector<Parameter> Kernel::leafParameters() const {
  std::vector<Parameter> leaves;
  for (const Parameter &parameter : parameters)
    if (parameter.kind == ParameterKind::State)
      leaves.insert(leaves.end(), parameter.fields.begin(), parameter.fields.end());
    else
      leaves.push_back(parameter);
  return leaves;
}

size_t Kernel::parameterBytes() const {
  size_t end = 0;
  for (const Parameter &parameter : parameters)
    end = std::max(end, size_t{parameter.byteOffset} + parameter.byteSize);
  return end;
}

int Metadata::schema() const {
  auto rounds = [](const Kernel &entry) {
    return std::ranges::any_of(entry.parameters, [](const Parameter &parameter) {
      return parameter.tensorMap && parameter.tensorMap->roundsToTf32;
    });
  };
  for (const Kernel &kernel : kernels)
    if (kernel.passesGrid() || rounds(kernel) || std::ranges::any_of(kernel.variants, rounds))
      return 2;
  return requirements.subgroupSize ? 2 : 1;
}

const Kernel *Metadata::findKernel(std::string_view name) const {
  auto found = std::ranges::find(kernels, name, &Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}

std::vector<const Routine *> Metadata::routines() const {
  std::vector<const Routine *> all;
  std::set<std::string_view> launched;
  for (const Program &program : programs) {
    all.push_back(&program);
    for (const Step &step : program.steps)
      launched.insert(step.kernels.begin(), step.kernels.end());
  }
  for (const Kernel &kernel : kernels)
    if (!launched.contains(kernel.name))
      all.push_back(&kernel);
  return all;
}

bool takesSameArguments(const Routine &one, const Routine &other) {
  auto formOf = [](const Argument &argument) {
    MemrefShape shape = argument.memref.value_or(MemrefShape());
    return std::tuple(argument.name, argument.type, argument.memref.has_value(), shape.sizes,
                      shape.contiguous, shape.strides, shape.offset);
  };
  return std::ranges::equal(one.arguments, other.arguments, {}, formOf, formOf);
}

std::vector<Precondition> impliedPreconditions(const Argument &argument) {
  std::vector<Precondition> checks;
  if (!argument.memref)
    return checks;
  addRangeChecks(argument.name, Size, argument.memref->sizes, checks);
  addRangeChecks(argument.name, Stride, argument.memref->strides, checks);
  addAlignmentChecks(argument, *argument.memref, checks);
  return checks;
}

} // namespace tilec::runtime
