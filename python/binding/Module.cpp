// The module tilec._runtime. _runtime.pyi has its types.
#include "python/binding/Values.h"
#include "runtime/devices/Devices.h"
#include "runtime/launch/LoadedProgram.h"
#include "runtime/launch/Staging.h"
#include "runtime/support/Fail.h"
#include "runtime/support/Json.h"
#include "runtime/tuning/Tuning.h"

#include <mutex>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>
#include <unordered_map>

namespace tilec::python {
namespace {

using namespace runtime;

struct SharedDevice {
  explicit SharedDevice(std::unique_ptr<Device> opened)
      : device(std::move(opened)), staging(*device) {}

  std::unique_ptr<Device> device;
  Staging staging;
  /// For programs that are given none. The calls in one stream run in order, and so can share it.
  std::map<Stream, Room> workspaces;
  std::mutex busy; ///< A staged launch runs without Python's lock.
};

/// Whether this process was forked from one that had a device open. A driver's threads do not
/// survive that.
bool hasLostDrivers = false;

/// All objects that ask the same share one. It stays open, with their code, since a captured graph
/// may outlive any kernel.
SharedDevice &deviceFor(const Requirements &needs, std::optional<int> gpu) {
  static auto &all = *new std::map<std::string, std::unique_ptr<SharedDevice>>;
  std::unique_ptr<SharedDevice> &shared = all[fmt::format(
      "{} {} {} {} {} {}", needs.api, needs.apiVersion, needs.architecture,
      fmt::join(needs.features, ","), fmt::join(needs.floatControls, ","), gpu.value_or(-1))];
  [[maybe_unused]] static int isWatching =
      pthread_atfork(nullptr, nullptr, [] { hasLostDrivers = true; });
  if (!shared)
    shared = std::make_unique<SharedDevice>(openDevice(needs, gpu));
  return *shared;
}

class Callable {
public:
  Callable(std::shared_ptr<const Object> object, const Routine &routine)
      : routine(routine), object(std::move(object)) {}

  void call(const nb::args &positional, const nb::kwargs &named) {
    if (hasLostDrivers)
      fail("this process was forked after a launch, and no driver survives that: start it with the "
           "method 'spawn'");
    if (kernelWithGrid() && grid.empty())
      throw Refusal(fmt::format("{0} takes its grid from the caller: call {0}.over(grid) instead",
                                routine.name));
    Values values(routine, object->metadata.requirements, positional, named);
    if (takesGpuArrays(object->metadata.requirements))
      launchInPlace(values);
    else
      launchOnCopies(values);
  }

  Callable over(std::vector<unsigned> givenGrid, std::vector<unsigned> givenBlock) const {
    if (!kernelWithGrid())
      throw Refusal(routine.name + " computes its own grid: call it directly");
    if (givenGrid.empty() || givenGrid.size() > 3 || givenBlock.size() > 3 ||
        std::ranges::count(givenBlock, 0))
      throw Refusal("a grid and a block have one to three numbers, and a block's are positive");
    if (kernelWithGrid()->takesBlock() && givenBlock.empty())
      throw Refusal(routine.name + " has no known_block_size: give over() a block too");
    Callable sized = *this;
    sized.grid = std::move(givenGrid);
    sized.block = std::move(givenBlock);
    return sized;
  }

  int64_t workspaceBytes(const nb::args &positional, const nb::kwargs &named) const {
    Values values(routine, object->metadata.requirements, positional, named);
    return routine.asProgram() ? workspaceBytesOf(*routine.asProgram(), values.bind(routine)) : 0;
  }

  const Routine &routine;

private:
  /// Null unless it is a kernel whose caller gives the grid.
  const Kernel *kernelWithGrid() const {
    const Kernel *kernel = routine.isProgram ? nullptr : static_cast<const Kernel *>(&routine);
    return kernel && kernel->takesGrid() ? kernel : nullptr;
  }

  struct OnDevice {
    SharedDevice &shared;
    std::unique_ptr<LoadedRoutine> loaded;
    /// Planning a launch costs more than starting it, and most calls repeat an earlier one.
    std::unordered_map<std::string, PreparedCall> recent;
  };

  OnDevice &on(std::optional<int> gpu) {
    if (auto found = devices->find(gpu); found != devices->end())
      return found->second;
    SharedDevice &shared = deviceFor(object->metadata.requirements, gpu);
    return devices
        ->emplace(gpu, OnDevice{shared, LoadedRoutine::of(*shared.device, *object, routine)})
        .first->second;
  }

  Arguments bind(const Values &values) const {
    Arguments arguments = values.bind(routine);
    arguments.grid = grid;
    arguments.block = block;
    return arguments;
  }

  void launchInPlace(const Values &values) {
    constexpr size_t mostRecent = 1024;
    OnDevice &own = on(values.gpu);
    std::string key = values.fingerprint();
    if (!grid.empty())
      key += fmt::format("{};{}", fmt::join(grid, ","), fmt::join(block, ","));
    if (values.given.size() < routine.arguments.size())
      key += std::to_string(uintptr_t(values.stream));
    auto found = own.recent.find(key);
    if (found == own.recent.end()) {
      std::vector<DeviceAddress> addresses;
      addresses.reserve(values.arrays.size());
      for (const Array &array : values.arrays)
        addresses.push_back(std::bit_cast<DeviceAddress>(array.data()));
      Arguments arguments = bind(values);
      provideWorkspace(routine, own.shared.workspaces[values.stream], *own.shared.device, arguments,
                       addresses);
      if (own.recent.size() == mostRecent)
        own.recent.clear();
      found = own.recent.emplace(std::move(key), own.loaded->prepare(arguments, addresses)).first;
    }
    found->second.enqueue(values.stream);
    if (values.mustWait || values.arrays.empty()) {
      nb::gil_scoped_release unlocked;
      own.shared.device->finish(values.stream);
    }
  }

  void launchOnCopies(const Values &values) {
    Arguments arguments = bind(values);
    OnDevice &own = on(std::nullopt);
    std::vector<char *> firsts;
    firsts.reserve(values.arrays.size());
    for (const Array &array : values.arrays)
      firsts.push_back(static_cast<char *>(const_cast<void *>(array.data())));
    nb::gil_scoped_release unlocked;
    std::scoped_lock lock(own.shared.busy);
    own.shared.staging.run(*own.loaded, routine, arguments, firsts);
  }

  std::shared_ptr<const Object> object;
  std::shared_ptr<std::map<std::optional<int>, OnDevice>> devices =
      std::make_shared<std::map<std::optional<int>, OnDevice>>();
  std::vector<unsigned> grid, block;
};

std::vector<Callable> load(const std::filesystem::path &metadata) {
  auto object = std::make_shared<const Object>(readObject(metadata));
  std::vector<Callable> kernels;
  for (const Routine *routine : object->metadata.routines())
    kernels.emplace_back(object, *routine);
  return kernels;
}

/// A number stands for a list of one.
std::vector<unsigned> toExtents(nb::handle given) {
  std::vector<unsigned> extents(1);
  if (!nb::try_cast(given, extents[0]) && !nb::try_cast(given, extents))
    throw Refusal("a grid and a block are whole numbers, or sequences of them, below 2^32");
  return extents;
}

} // namespace
} // namespace tilec::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares the parameter.
NB_MODULE(_runtime, module) {
  using namespace tilec::python;
  using namespace nb::literals;
  // Kernels are kept until Python ends, on purpose.
  nb::set_leak_warnings(false);
  nb::object errors = nb::module_::import_("tilec._errors");
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *classes) {
        auto raise = [&](const char *name, const std::exception &error) {
          PyErr_SetString(nb::getattr(static_cast<PyObject *>(classes), name).ptr(), error.what());
        };
        try {
          std::rethrow_exception(thrown);
        } catch (const tilec::runtime::Refusal &refusal) {
          raise("ArgumentError", refusal);
        } catch (const tilec::runtime::Error &error) {
          raise("Error", error);
        }
      },
      errors.release().ptr());

  nb::class_<Callable>(module, "Kernel",
                       "Launches one kernel or program, on arrays by position or name.",
                       nb::is_weak_referenceable())
      .def("__call__", &Callable::call)
      .def(
          "over",
          [](const Callable &self, nb::handle grid, nb::handle block) {
            return self.over(toExtents(grid), toExtents(block));
          },
          "grid"_a, "block"_a = nb::tuple(),
          "The kernel, with this grid, and this block if it is a thread kernel.")
      .def("workspace_bytes", &Callable::workspaceBytes,
           "What a program needs for a call with these arguments.")
      .def_prop_ro("takes_workspace",
                   [](const Callable &self) {
                     return self.routine.isProgram && self.routine.asProgram()->workspace();
                   })
      .def_prop_ro("name", [](const Callable &self) { return self.routine.name; })
      .def_prop_ro("arguments",
                   [](const Callable &self) {
                     std::string text = tilec::runtime::textOf(toJson(self.routine.arguments));
                     return nb::module_::import_("json").attr("loads")(text);
                   })
      .def("__repr__", [](const Callable &self) {
        return fmt::format("<tilec.Kernel {}({})>", self.routine.name, signatureOf(self.routine));
      });
  module.def("load", &load, "metadata"_a);
  module.attr("version") = TILEC_VERSION;
}
