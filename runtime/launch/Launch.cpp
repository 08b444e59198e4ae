#include "runtime/launch/Launch.h"

#include "runtime/support/Fail.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tilec::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "parameters are copied as they lie");

unsigned along(std::span<const unsigned> extents, size_t axis) {
  return axis < extents.size() ? extents[axis] : 1;
}

/// A memref argument as the kernel sees it.
struct PlacedMemref {
  const View &view;
  unsigned elementBytes;
  /// A type that fixes the offset is served by moving the pointer instead.
  int64_t offset;
  DeviceAddress firstElement;

  DeviceAddress pointer() const { return firstElement - elementBytes * uint64_t(offset); }
};

class Planner {
public:
  Planner(const Kernel &kernel, const Arguments &arguments,
          std::span<const DeviceAddress> addresses, Device &device)
      : kernel(kernel), arguments(arguments), addresses(addresses), device(device) {}

  std::optional<Launch> plan() {
    for (const Precondition &precondition : kernel.preconditions)
      check(precondition);
    std::array<int64_t, 3> grid{};
    for (size_t axis = 0; axis < grid.size(); ++axis)
      grid[axis] = concerning("the grid", [&] { return integer(kernel.grid[axis]); });
    if (std::ranges::min(grid) <= 0)
      return std::nullopt;

    Launch launch{.parameters = std::string(kernel.parameterBytes(), '\0')};
    std::array<unsigned, 3> largest = device.limits().grid;
    if (!std::ranges::equal(grid, largest, std::less_equal()))
      fail("the grid is {}, and {} allows {}", fmt::join(grid, "x"), device.name(),
           fmt::join(largest, "x"));
    std::ranges::copy(grid, launch.grid.begin());
    int64_t shared =
        concerning("the shared memory", [&] { return integer(kernel.dynamicSharedBytes); });
    if (shared < 0 || shared > device.limits().sharedBytes)
      fail("kernel '{}' needs {} bytes of shared memory, and {} allows {}", kernel.name, shared,
           device.name(), device.limits().sharedBytes);
    launch.dynamicSharedBytes = shared;
    for (const Parameter &parameter : kernel.leafParameters())
      concerning(fmt::format("the parameter at offset {}, for '{}'", parameter.byteOffset,
                             parameter.argument),
                 [&] { pack(parameter, &launch.parameters[parameter.byteOffset]); });
    if (kernel.parameterBufferBytes) {
      launch.parameters.resize(kernel.parameterBufferBytes);
      DeviceAddress buffer = device.allocate(launch.parameters.size());
      device.write(buffer, launch.parameters);
      launch.parameters.assign(reinterpret_cast<const char *>(&buffer), sizeof buffer);
    }
    return launch;
  }

private:
  PlacedMemref memref(const std::string &name) const {
    const Argument *argument = kernel.findArgument(name);
    if (!argument || !argument->memref)
      fail("the metadata takes '{}' for a memref argument, which it is not", name);
    const BoundMemref &bound = arguments.memrefs.at(name);
    unsigned elementBytes = ElementType::named(argument->type).bytes();
    return {bound.view, elementBytes, argument->memref->offset.value_or(bound.view.offset),
            addresses[bound.buffer] + bound.view.offset * elementBytes};
  }

  const Scalar &scalar(const std::string &name) const {
    auto found = arguments.scalars.find(name);
    if (found == arguments.scalars.end())
      fail("the metadata takes '{}' for a scalar argument, which it is not", name);
    return found->second;
  }

  int64_t extent(const std::string &name, bool isSize, unsigned dimension) const {
    const View &view = memref(name).view;
    if (dimension >= view.sizes.size())
      fail("the metadata uses dimension {} of '{}', which has rank {}", dimension, name,
           view.sizes.size());
    return (isSize ? view.sizes : view.strides)[dimension];
  }

  Number leafValue(const Expression &leaf) const {
    switch (leaf.op) {
    case Operator::Value:
      return scalar(leaf.argument).value;
    case Operator::Offset:
      return memref(leaf.argument).offset;
    case Operator::Address:
      return static_cast<int64_t>(memref(leaf.argument).firstElement);
    case Operator::Block:
      return int64_t{along(kernel.block, leaf.dimension)};
    case Operator::Grid:
      return int64_t{along(arguments.grid, leaf.dimension)};
    case Operator::Processors:
      return int64_t{device.processorCount()};
    default:
      return extent(leaf.argument, leaf.op == Operator::Size, leaf.dimension);
    }
  }

  int64_t integer(const Expression &expression) const {
    return evaluateInteger(expression, [&](const Expression &leaf) { return leafValue(leaf); });
  }

  static std::string describeLeaf(const Expression &leaf, Number value) {
    const OperatorInfo &info = describe(leaf.op);
    if (leaf.op == Operator::Value || leaf.op == Operator::Processors)
      return fmt::format("{} = {}", info.hasArgument ? leaf.argument : info.name, toString(value));
    if (leaf.op == Operator::Address)
      return fmt::format("address({}) = {:#x}", leaf.argument, std::get<int64_t>(value));
    return fmt::format("{}({}{}) = {}", info.name, leaf.argument,
                       info.hasDimension ? fmt::format(", {}", leaf.dimension) : "",
                       toString(value));
  }

  /// A refusal shows the values that the condition read.
  void check(const Precondition &precondition) const {
    std::vector<std::string> facts;
    auto readAndRecord = [&](const Expression &leaf) {
      Number value = leafValue(leaf);
      if (std::string fact = describeLeaf(leaf, value); !std::ranges::count(facts, fact))
        facts.push_back(std::move(fact));
      return value;
    };
    if (concerning(fmt::format("the precondition \"{}\"", precondition.message),
                   [&] { return evaluateInteger(precondition.condition, readAndRecord); }))
      return;
    fail("kernel '{}' refuses these arguments: {}{}", kernel.name, precondition.message,
         facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, ", ")));
  }

  void pack(const Parameter &parameter, char *destination) {
    if (parameter.tensorMap) {
      if (parameter.byteSize != TensorMap::encodedBytes)
        fail("a tensor map has {} bytes, not {}", TensorMap::encodedBytes, parameter.byteSize);
      TensorMap map = evaluateRecipe(*parameter.tensorMap, memref(parameter.argument));
      std::ranges::copy(device.encode(map), destination);
      return;
    }
    uint64_t bits = wordOf(parameter);
    if (parameter.byteSize > sizeof bits)
      fail("a number has at most {} bytes, not {}", sizeof bits, parameter.byteSize);
    if (std::cmp_greater(std::bit_width(bits), 8 * parameter.byteSize))
      fail("{} does not fit in {} bytes", bits, parameter.byteSize);
    std::memcpy(destination, &bits, parameter.byteSize);
  }

  uint64_t wordOf(const Parameter &parameter) const {
    const std::string &name = parameter.argument;
    switch (parameter.kind) {
    case ParameterKind::Pointer:
      return memref(name).pointer();
    case ParameterKind::Offset:
      return memref(name).offset;
    case ParameterKind::Scalar:
      return scalar(name).bits;
    default:
      return extent(name, parameter.kind == ParameterKind::Size, parameter.dimension);
    }
  }

  TensorMap evaluateRecipe(const TensorMapRecipe &recipe, const PlacedMemref &tensor) {
    uint64_t elementBytes = tensor.elementBytes;
    TensorMap map{.address = tensor.pointer() + elementBytes * integer(recipe.elementOffset),
                  .elementBytes = tensor.elementBytes,
                  .box = recipe.box,
                  .swizzleBytes = recipe.swizzleBytes};
    bool empty = false;
    for (size_t dimension = 0; dimension < recipe.sizes.size(); ++dimension) {
      int64_t size = integer(recipe.sizes[dimension]);
      empty |= size <= 0;
      map.sizes.push_back(size);
      map.byteStrides.push_back(elementBytes * integer(recipe.strides[dimension]));
    }
    // No map can be empty, but one zero element reads the same: padding is zero too.
    constexpr uint64_t strideUnit = 16;
    if (empty) {
      std::ranges::fill(map.sizes, 1);
      map.address = device.allocate(strideUnit);
      device.write(map.address, std::string(strideUnit, '\0'));
    }
    // The stride of a dimension of size 1 is exempt from tile.align, but not from the encoder's
    // rule.
    for (size_t inner = map.sizes.size() - 1; inner > 0; --inner) {
      uint64_t innerBytes = std::max<uint64_t>(map.sizes[inner] * map.byteStrides[inner], 1);
      if (map.sizes[inner - 1] == 1)
        map.byteStrides[inner - 1] = (innerBytes + strideUnit - 1) / strideUnit * strideUnit;
    }
    return map;
  }

  const Kernel &kernel;
  const Arguments &arguments;
  std::span<const DeviceAddress> addresses;
  Device &device;
};

} // namespace

size_t parameterBytes(const Kernel &kernel) {
  return kernel.parameterBufferBytes ? sizeof(DeviceAddress) : kernel.parameterBytes();
}

Kernel withBlock(Kernel kernel, const Arguments &arguments) {
  if (kernel.takesGrid() == arguments.grid.empty())
    fail("kernel '{}' {}", kernel.name,
         kernel.takesGrid() ? "is a thread kernel: give its grid with --grid X,Y,Z"
                            : "computes its own grid: leave out --grid");
  if (arguments.block.empty() && kernel.takesBlock())
    fail("kernel '{}' has no known_block_size: give its block with --block X,Y,Z", kernel.name);
  std::array given{along(arguments.block, 0), along(arguments.block, 1), along(arguments.block, 2)};
  if (kernel.takesBlock())
    kernel.block = given;
  else if (!arguments.block.empty() && given != kernel.block)
    fail("kernel '{}' was compiled for blocks of {}: leave out --block", kernel.name,
         fmt::join(kernel.block, ","));
  return kernel;
}

void checkLimits(const Kernel &kernel, const Device &device) {
  DeviceLimits limits = device.limits();
  auto require = [&](uint64_t needed, unsigned available, std::string_view what,
                     std::string_view remedy) {
    if (needed > available)
      fail("kernel '{}' needs {} {}, and {} allows {}: {}", kernel.name, needed, what,
           device.name(), available, remedy);
  };
  uint64_t threads = 1;
  std::string_view fewer = kernel.takesGrid() ? "use a smaller block" : "lower tile.warps";
  for (size_t axis = 0; axis < kernel.block.size(); ++axis) {
    require(kernel.block[axis], limits.block[axis], "threads along one axis", fewer);
    threads *= kernel.block[axis];
  }
  require(threads, limits.blockThreads, "threads in a block", fewer);
  require(kernel.sharedBytes, limits.sharedBytes, "bytes of shared memory",
          "compile it with smaller tiles or fewer stages");
  require(parameterBytes(kernel), limits.parameterBytes, "bytes of parameters",
          "give it fewer arguments, or make more sizes static");
}

std::optional<Launch> planLaunch(const Kernel &kernel, const Arguments &arguments,
                                 std::span<const DeviceAddress> addresses, Device &device) {
  return Planner(kernel, arguments, addresses, device).plan();
}

} // namespace tilec::runtime
