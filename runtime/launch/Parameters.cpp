#include "runtime/launch/Parameters.h"

#include "runtime/launch/Device.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

#include <algorithm>

namespace tilec::runtime {

const Argument &memrefArgument(const Routine &routine, const std::string &name) {
  const Argument *found = routine.findArgument(name);
  if (!found || !found->memref)
    fail("the metadata takes '{}' for a memref argument, which it is not", name);
  return *found;
}

const Argument &scalarArgument(const Routine &routine, const std::string &name) {
  const Argument *found = routine.findArgument(name);
  if (!found || found->memref)
    fail("the metadata takes '{}' for a scalar argument, which it is not", name);
  return *found;
}

void checkLeaf(const Routine &routine, const Expression &leaf) {
  const OperatorInfo &info = describe(leaf.op);
  if (leaf.op == Operator::Value) {
    scalarArgument(routine, leaf.argument);
  } else if (info.hasArgument) {
    size_t rank = memrefArgument(routine, leaf.argument).memref->sizes.size();
    if (info.hasDimension && leaf.dimension >= rank)
      fail("the metadata uses dimension {} of '{}', which has rank {}", leaf.dimension,
           leaf.argument, rank);
  }
}

void checkSize(const Kernel &kernel, const Parameter &parameter) {
  unsigned bytes = parameter.byteSize;
  if (parameter.tensorMap) {
    if (bytes != TensorMap::encodedBytes)
      fail("a tensor map has {} bytes, not {}", TensorMap::encodedBytes, bytes);
  } else if (parameter.kind == ParameterKind::Scalar) {
    if (bytes != ElementType::named(scalarArgument(kernel, parameter.argument).type).bytes())
      fail("'{}' is passed in {} bytes, which is not the size of its type", parameter.argument,
           bytes);
  } else if (bytes > sizeof(int64_t)) {
    fail("a number has at most {} bytes, not {}", sizeof(int64_t), bytes);
  }
}

Expression valueOf(const Kernel &kernel, const Parameter &parameter) {
  using enum Operator;
  if (parameter.kind == ParameterKind::Grid)
    return Expression::of(Grid, "", parameter.dimension);
  const Argument &memref = memrefArgument(kernel, parameter.argument);
  auto leaf = [&](Operator op) { return Expression::of(op, memref.name, parameter.dimension); };
  auto inBytes = [&](const Expression &elements) {
    return Expression::of(
        Mul, {elements, Expression::of(int64_t{ElementType::named(memref.type).bytes()})});
  };
  // The kernel adds the offset back. So where the type fixes the offset, the pointer moves instead.
  Expression pointer = Expression::of(Sub, {leaf(Address), inBytes(leaf(Offset))});
  if (parameter.tensorMap)
    return Expression::of(Add, {pointer, inBytes(parameter.tensorMap->elementOffset)});
  switch (parameter.kind) {
  case ParameterKind::Size:
    return leaf(Size);
  case ParameterKind::Stride:
    return leaf(Stride);
  case ParameterKind::Offset:
    return leaf(Offset);
  default:
    return pointer;
  }
}

static bool fits(const Program &program, const StepArgument &given, const Argument &taken) {
  if (given.source == StepSource::Value)
    return !taken.memref && !ElementType::named(taken.type).isFloat();
  if (given.source != StepSource::Argument)
    return taken.memref && taken.memref->sizes.size() == given.sizes.size() &&
           (given.source == StepSource::Constants || program.workspace());
  const Argument *own = program.findArgument(given.argument);
  auto rankOf = [](const Argument &x) { return x.memref ? int(x.memref->sizes.size()) : -1; };
  return own && own->type == taken.type && rankOf(*own) == rankOf(taken);
}

std::vector<const Kernel *> kernelsOf(const Metadata &metadata, const Program &program,
                                      const Step &step) {
  std::vector<const Kernel *> kernels;
  for (const std::string &name : step.kernels) {
    const Kernel *kernel = kernels.emplace_back(metadata.findKernel(name));
    if (!kernel || kernel->takesGrid() ||
        !std::ranges::equal(step.arguments, kernel->arguments,
                            std::bind_front(fits, std::cref(program))))
      fail("a step of {} does not fit any tile kernel '{}' in the metadata", program.title(), name);
  }
  return kernels;
}

std::vector<std::pair<const Argument *, const Argument *>>
disjointArguments(const Program &program) {
  std::vector<std::pair<const Argument *, const Argument *>> pairs;
  auto isChecked = [](const Argument &argument) {
    return argument.memref && !argument.memref->noAlias;
  };
  for (const Argument &written : program.arguments)
    if (isChecked(written) && written.memref->written)
      for (const Argument &other : program.arguments)
        if (isChecked(other) && (!other.memref->written || &other < &written))
          pairs.emplace_back(&written, &other);
  return pairs;
}

std::string overlapMessage(const Argument &written, const Argument &other) {
  return fmt::format("'{}' is written, so it must not overlap '{}'", written.name, other.name);
}

} // namespace tilec::runtime
