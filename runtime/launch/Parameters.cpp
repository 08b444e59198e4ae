#include "runtime/launch/Parameters.h"

#include "runtime/launch/Device.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime {

const Argument &memrefArgument(const Kernel &kernel, const std::string &name) {
  const Argument *found = kernel.findArgument(name);
  if (!found || !found->memref)
    fail("the metadata takes '{}' for a memref argument, which it is not", name);
  return *found;
}

const Argument &scalarArgument(const Kernel &kernel, const std::string &name) {
  const Argument *found = kernel.findArgument(name);
  if (!found || found->memref)
    fail("the metadata takes '{}' for a scalar argument, which it is not", name);
  return *found;
}

void checkLeaf(const Kernel &kernel, const Expression &leaf) {
  const OperatorInfo &info = describe(leaf.op);
  if (leaf.op == Operator::Value) {
    scalarArgument(kernel, leaf.argument);
  } else if (info.hasArgument) {
    size_t rank = memrefArgument(kernel, leaf.argument).memref->sizes.size();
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

} // namespace tilec::runtime
