#include "runtime/devices/cuda/CudaDevice.h"

#include "runtime/devices/cuda/Driver.h"
#include "runtime/launch/ApiVersion.h"
#include "runtime/launch/Rules.h"
#include "runtime/support/Fail.h"

#include <bit>
#include <utility>

namespace tilec::runtime::cuda {
namespace {

/// One of the driver's devices, before it has a context.
struct Gpu {
  Driver driver;
  int id = 0;

  unsigned attribute(int which) const {
    int value = 0;
    driver.check(driver.getDeviceAttribute(&value, which, id), "query the GPU");
    return value;
  }

  std::string name() const {
    std::array<char, 256> text{};
    driver.check(driver.getDeviceName(text.data(), text.size(), id), "query the GPU");
    return text.data();
  }
};

class CudaDevice final : public Device {
public:
  explicit CudaDevice(const Gpu &chosen) : gpu(chosen) {
    Handle context = nullptr;
    driver.check(driver.retainContext(&context, gpu.id), "open the GPU");
    driver.check(driver.setContext(context), "open the GPU");
    driver.check(driver.getVersion(&driverVersion), "query the driver");
  }

  /// The memory, the module and the events go with the context.
  ~CudaDevice() override { driver.releaseContext(gpu.id); }

  std::string name() const override { return gpu.name(); }
  unsigned processorCount() const override { return gpu.attribute(deviceProcessors); }

  DeviceLimits limits() const override {
    auto query = [&](auto... which) { return std::array{gpu.attribute(which)...}; };
    return {.grid = query(deviceGridX, deviceGridY, deviceGridZ),
            .block = query(deviceBlockX, deviceBlockY, deviceBlockZ),
            .blockThreads = gpu.attribute(deviceBlockThreads),
            .sharedBytes = gpu.attribute(deviceSharedBytes),
            // No attribute tells this. It is PTX's limit, for every GPU since Volta.
            .parameterBytes = 32764};
  }

  DeviceAddress allocate(size_t bytes) override {
    Pointer pointer = 0;
    driver.check(driver.allocate(&pointer, bytes), fmt::format("allocate {} bytes", bytes));
    return pointer;
  }

  void write(DeviceAddress address, std::string_view bytes) override {
    driver.check(driver.copyToDevice(address, bytes.data(), bytes.size()), "copy to the GPU");
  }

  void read(DeviceAddress address, std::span<char> bytes) override {
    driver.check(driver.copyToHost(bytes.data(), address, bytes.size()), "copy from the GPU");
  }

  TensorMap::Encoded encode(const TensorMap &map) override {
    // The driver lists dimensions innermost first, and leaves out the innermost stride.
    std::vector<uint64_t> sizes(map.sizes.rbegin(), map.sizes.rend());
    std::vector<uint64_t> strides(map.byteStrides.rbegin(), map.byteStrides.rend());
    std::vector<uint32_t> box(map.box.rbegin(), map.box.rend()), steps(box.size(), 1);
    constexpr std::array types = {mapUint8, mapUint16, mapUint32, mapUint64};
    constexpr std::array swizzles = {mapNoSwizzle, mapSwizzle32, mapSwizzle64, mapSwizzle128};

    alignas(TensorMap::encodedBytes) TensorMap::Encoded encoded{};
    driver.check(
        driver.encodeTensorMap(
            encoded.data(),
            map.roundsToTf32 ? mapTf32 : types.at(std::countr_zero(map.elementBytes)), sizes.size(),
            std::bit_cast<void *>(map.address), sizes.data(), strides.data() + 1, box.data(),
            steps.data(), mapNoInterleave, swizzles.at(std::bit_width(map.swizzleBytes / 32)),
            mapPromote256, mapZeroFill),
        fmt::format("encode a tensor map at {:#x} with sizes {}, byte strides {}, box {} "
                    "and swizzle {}",
                    map.address, fmt::join(map.sizes, "x"), fmt::join(map.byteStrides, "x"),
                    fmt::join(map.box, "x"), map.swizzleBytes));
    return encoded;
  }

  void load(const std::string &object, const Kernel &loaded) override {
    kernel = loaded;
    reserved = 0;
    std::array<char, 4096> log{};
    std::array options = {jitErrorLog, jitErrorLogBytes};
    std::array<void *, 2> values = {log.data(), std::bit_cast<void *>(log.size() - 1)};
    Handle module = nullptr;
    Result result =
        driver.loadModule(&module, object.c_str(), options.size(), options.data(), values.data());
    driver.check(result,
                 log[0] ? fmt::format("load the object [{}]", log.data()) : "load the object");
    driver.check(driver.getFunction(&function, module, kernel.symbol.c_str()),
                 fmt::format("find '{}' in the object", kernel.symbol));
  }

  void launch(const Launch &launch) override {
    enqueue(launch);
    finish();
  }

  double time(const Launch &launch) override {
    // Overwriting this empties the L2 cache. It also keeps the GPU busy while the launch is queued,
    // so that the host's delay is not timed.
    size_t flushBytes = size_t{4} * gpu.attribute(deviceL2Bytes);
    if (!flushBuffer) {
      flushBuffer = allocate(flushBytes);
      for (Handle *event : {&start, &end})
        driver.check(driver.createEvent(event, 0), "create an event");
    }
    driver.check(driver.fill(flushBuffer, 0, flushBytes), "flush the L2 cache");
    driver.check(driver.recordEvent(start, nullptr), "record an event");
    enqueue(launch);
    driver.check(driver.recordEvent(end, nullptr), "record an event");
    finish();
    float milliseconds = 0;
    driver.check(driver.getElapsedTime(&milliseconds, start, end), "read the GPU's clock");
    return milliseconds / 1e3;
  }

private:
  void enqueue(const Launch &launch) {
    // Always, since the 48 KiB that need no opt-in count static shared memory too.
    if (std::exchange(reserved, launch.dynamicSharedBytes) != launch.dynamicSharedBytes)
      driver.check(driver.setFunctionAttribute(function, functionDynamicSharedBytes,
                                               static_cast<int>(reserved)),
                   fmt::format("reserve {} bytes of shared memory", reserved));
    std::vector<void *> parameters;
    parameters.reserve(kernel.parameters.size());
    for (const Parameter &parameter : kernel.parameters)
      parameters.push_back(const_cast<char *>(&launch.parameters[parameter.byteOffset]));
    std::vector<LaunchAttribute> attributes;
    if (launch.dynamicCluster)
      attributes.push_back({launchCluster, {launch.dynamicCluster, 1, 1}});
    if (PREFIX_tilec_starts_early(kernel.startsEarly, driverVersion))
      attributes.push_back({launchEarly, {1}});
    LaunchConfig config{.grid = launch.grid,
                        .block = kernel.block,
                        .sharedBytes = launch.dynamicSharedBytes,
                        .attributes = attributes.data(),
                        .attributeCount = unsigned(attributes.size())};
    driver.check(driver.launch(&config, function, parameters.data(), nullptr), "launch the kernel");
  }

  void finish() { driver.check(driver.synchronize(nullptr), "finish the kernel"); }

  Gpu gpu;
  const Driver &driver = gpu.driver;
  int driverVersion = 0;
  Kernel kernel;
  Handle function = nullptr;
  unsigned reserved = 0;
  Handle start = nullptr;
  Handle end = nullptr;
  DeviceAddress flushBuffer = 0;
};

void checkVersion(const Driver &driver, const Requirements &requirements) {
  int code = 0;
  driver.check(driver.getVersion(&code), "query the driver");
  ApiVersion version{code / 1000, code % 1000 / 10};
  if (version < ApiVersion::parse(requirements.apiVersion))
    fail("the object needs CUDA {}, and the driver offers {}: update the driver",
         requirements.apiVersion, version.str());
}

} // namespace

bool runsOn(std::string_view architecture, int major, int minor) {
  if (!architecture.starts_with("sm_"))
    fail("'{}' is not an NVIDIA architecture", architecture);
  // Only to refuse a name that is not a number with an optional 'a'.
  parseExtent(architecture.substr(3, architecture.size() - (architecture.ends_with('a') ? 4 : 3)));
  return PREFIX_tilec_ptx_runs_on(std::string(architecture).c_str(), 10 * major + minor);
}

std::unique_ptr<Device> openDevice(const Requirements &requirements) {
  Driver driver;
  checkVersion(driver, requirements);
  int count = 0;
  driver.check(driver.getDeviceCount(&count), "count the GPUs");
  std::vector<std::string> unfit;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Gpu gpu{driver};
    driver.check(driver.getDevice(&gpu.id, ordinal), "query the GPU");
    auto major = static_cast<int>(gpu.attribute(deviceMajor));
    auto minor = static_cast<int>(gpu.attribute(deviceMinor));
    if (runsOn(requirements.architecture, major, minor))
      return std::make_unique<CudaDevice>(gpu);
    unfit.push_back(fmt::format("{} is sm_{}{}", gpu.name(), major, minor));
  }
  fail("no GPU here runs code for {} ({}): compile for one that is here; see tilec --list-targets",
       requirements.architecture, fmt::join(unfit, "; "));
}

} // namespace tilec::runtime::cuda
