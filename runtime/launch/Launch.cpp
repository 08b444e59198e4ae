#include "runtime/launch/Launch.h"

#include "runtime/launch/Parameters.h"
#include "runtime/launch/Rules.h"
#include "runtime/support/Fail.h"

#include <algorithm>
#include <bit>

namespace tilec::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "parameters are copied as they lie");

unsigned along(std::span<const unsigned> extents, size_t axis) {
  return axis < extents.size() ? extents[axis] : 1;
}

class Planner {
public:
  Planner(const Kernel &kernel, const Arguments &arguments,
          std::span<const DeviceAddress> addresses, Device &device)
      : kernel(kernel), arguments(arguments), addresses(addresses), device(device) {}

  void checkPreconditions() const {
    for (const Precondition &precondition : kernel.preconditions)
      check(precondition);
  }

  std::optional<Launch> plan() {
    checkPreconditions();
    std::array<int64_t, 3> grid{};
    for (size_t axis = 0; axis < grid.size(); ++axis)
      grid[axis] = concerning("the grid", [&] { return integer(kernel.grid[axis]); });
    if (PREFIX_tilec_is_empty(grid.data()))
      return std::nullopt;

    Launch launch{.parameters = std::string(kernel.parameterBytes(), '\0')};
    std::array<unsigned, 3> largest = device.limits().grid;
    if (!std::ranges::equal(grid, largest, std::less_equal()))
      fail("the grid is {}, and {} allows {}", fmt::join(grid, "x"), device.name(),
           fmt::join(largest, "x"));
    std::ranges::copy(grid, launch.grid.begin());
    if (kernel.dynamicCluster) {
      int64_t blocks = concerning("the cluster", [&] { return integer(*kernel.dynamicCluster); });
      if (!PREFIX_tilec_makes_clusters(grid.data(), blocks))
        fail("{} blocks do not make whole clusters of {}", grid[0], blocks);
      launch.dynamicCluster = blocks;
    }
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
  Number leafValue(const Expression &leaf) const {
    checkLeaf(kernel, leaf);
    switch (leaf.op) {
    case Operator::Value:
      return arguments.scalars.at(leaf.argument).value;
    case Operator::Block:
      return int64_t{along(kernel.block, leaf.dimension)};
    case Operator::Grid:
      return int64_t{along(arguments.grid, leaf.dimension)};
    case Operator::Processors:
      return int64_t{device.processorCount()};
    default:
      return memrefLeafValue(leaf);
    }
  }

  int64_t memrefLeafValue(const Expression &leaf) const {
    const Argument &argument = memrefArgument(kernel, leaf.argument);
    const auto &[buffer, view] = arguments.memrefs.at(leaf.argument);
    switch (leaf.op) {
    case Operator::Offset:
      return argument.memref->offset.value_or(view.offset);
    case Operator::Address:
      return static_cast<int64_t>(addresses[buffer] +
                                  view.offset * ElementType::named(argument.type).bytes());
    default:
      return (leaf.op == Operator::Size ? view.sizes : view.strides)[leaf.dimension];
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
    checkSize(kernel, parameter);
    if (parameter.tensorMap) {
      std::ranges::copy(device.encode(evaluateRecipe(parameter)), destination);
      return;
    }
    int64_t value = parameter.kind == ParameterKind::Scalar
                        ? static_cast<int64_t>(arguments.scalars.at(parameter.argument).bits)
                        : integer(valueOf(kernel, parameter));
    if (!PREFIX_tilec_pack(destination, parameter.byteSize, value))
      fail("{} does not fit in {} bytes", value, parameter.byteSize);
  }

  TensorMap evaluateRecipe(const Parameter &parameter) {
    const TensorMapRecipe &recipe = *parameter.tensorMap;
    const Argument &tensor = memrefArgument(kernel, parameter.argument);
    TensorMap map{.address = static_cast<DeviceAddress>(integer(valueOf(kernel, parameter))),
                  .elementBytes = ElementType::named(tensor.type).bytes(),
                  .box = recipe.box,
                  .swizzleBytes = recipe.swizzleBytes,
                  .roundsToTf32 = recipe.roundsToTf32};
    for (size_t dimension = 0; dimension < recipe.sizes.size(); ++dimension) {
      map.sizes.push_back(integer(recipe.sizes[dimension]));
      map.byteStrides.push_back(integer(recipe.strides[dimension]));
    }
    bool isEmpty = PREFIX_tilec_make_map_legal(map.sizes.size(), map.elementBytes, map.sizes.data(),
                                               map.byteStrides.data());
    if (isEmpty) {
      map.address = device.allocate(PREFIX_tilec_map_unit);
      device.write(map.address, std::string(PREFIX_tilec_map_unit, '\0'));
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

const Kernel &chooseEntryPoint(const Kernel &kernel, const Arguments &arguments,
                               std::span<const DeviceAddress> addresses, Device &device) {
  auto accepts = [&](const Kernel *entry) {
    try {
      checkLimits(*entry, device);
      Planner(*entry, arguments, addresses, device).checkPreconditions();
      return true;
    } catch (const Error &) {
      return false;
    }
  };
  std::vector<const Kernel *> entries = kernel.entryPoints();
  return **std::find_if(entries.begin(), std::prev(entries.end()), accepts);
}

std::optional<Launch> planLaunch(const Kernel &kernel, const Arguments &arguments,
                                 std::span<const DeviceAddress> addresses, Device &device) {
  return Planner(kernel, arguments, addresses, device).plan();
}

} // namespace tilec::runtime
