// tilec-run: launches a compiled kernel on .npy files, from its metadata alone.
#include "cmd/RunOptions.h"
#include "runtime/Object.h"
#include "runtime/Run.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

using namespace tilec::runtime;

namespace {

constexpr int failedStatus = 1;
constexpr int usageStatus = 2;

struct Options : tilec::RunOptions {
  std::string metadata;
  bool bench = false;
};

void addOptions(CLI::App &app, Options &options) {
  app.set_version_flag("--version", "tilec-run " TILEC_VERSION);
  app.add_option("metadata", options.metadata, "The .json file that tilec wrote")
      ->type_name("FILE")
      ->required();
  options.addTo(app);
  app.add_flag("--bench", options.bench, "Time the kernel");
}

void printTimes(const Kernel &kernel, const Device &device, const std::vector<double> &seconds) {
  if (seconds.empty())
    fmt::print("{}: the grid is empty, so there is nothing to time\n", kernel.name);
  else
    fmt::print("{}: median {:.2f} us, least {:.2f} us, over {} launches on {}\n", kernel.name,
               seconds[seconds.size() / 2] * 1e6, seconds.front() * 1e6, seconds.size(),
               device.name());
}

void run(const Options &options) {
  Metadata metadata = readMetadata(options.metadata);
  std::string object = readObject(metadata, options.metadata);
  const Kernel &kernel = selectKernel(metadata, options.kernel);
  Arguments arguments = bindArguments(kernel, options.arguments);
  checkSaves(arguments, options.saves);

  std::unique_ptr<Device> device = openDevice(metadata.requirements);
  if (options.bench)
    printTimes(kernel, *device, benchmarkKernel(*device, object, kernel, arguments));
  else
    runKernel(*device, object, kernel, arguments);
  saveArguments(arguments, options.saves);
}

int report(int status, const char *message) {
  std::fprintf(stderr, "tilec-run: error: %s\n", message);
  return status;
}

} // namespace

int main(int argc, char **argv) try {
  CLI::App app("Launches a kernel that tilec compiled, on .npy files.", "tilec-run");
  Options options;
  addOptions(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  }
  run(options);
  return 0;
} catch (const CLI::ParseError &error) {
  return report(usageStatus, fmt::format("{}; see --help", error.what()).c_str());
} catch (const std::bad_alloc &) {
  return report(failedStatus, "the host is out of memory");
} catch (const std::exception &error) {
  return report(failedStatus, error.what());
}
