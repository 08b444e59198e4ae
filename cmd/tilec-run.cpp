// tilec-run: launches a compiled kernel on .npy files, from its metadata alone.
#include "cmd/RunOptions.h"
#include "cmd/RuntimeCommand.h"
#include "runtime/Object.h"
#include "runtime/Run.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

using namespace tilec::runtime;

namespace {

struct Options : tilec::RunOptions {
  std::string metadata;
  bool bench = false;
};

void addOptions(CLI::App &app, Options &options) {
  app.description("Launches a kernel that tilec compiled, on .npy files.");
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
  std::filesystem::path described = options.metadata;
  for (const Assignment &save : options.saves)
    for (const auto &input : {described, objectPathOf(metadata, described)})
      if (std::error_code ignored; std::filesystem::equivalent(save.text, input, ignored))
        throw CLI::ValidationError(save.text + " would be overwritten; save to another file");
  const Kernel &kernel = selectKernel(metadata, options.kernel);
  Arguments arguments = options.bind(kernel);

  std::unique_ptr<Device> device = openDevice(metadata.requirements);
  if (options.bench)
    printTimes(kernel, *device, benchmarkKernel(*device, object, kernel, arguments));
  else
    runKernel(*device, object, kernel, arguments);
  saveArguments(arguments, options.saves);
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  return tilec::runRuntimeCommand(
      "tilec-run", argc, argv, [&](CLI::App &app) { addOptions(app, options); },
      [&] { run(options); });
}
