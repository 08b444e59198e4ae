#include "driver/CommandLine.h"

#include "driver/Faults.h"
#include "driver/Progress.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <CLI/CLI.hpp>

namespace mlir::tile {

static void addDefines(Defines &defines, const std::vector<std::string> &assignments) {
  for (StringRef assignment : assignments) {
    auto [name, value] = assignment.split('=');
    if (!isTemplateName(name) || !assignment.contains('='))
      throw UsageError("-D" + assignment.str() + " is not of the form -DNAME=VALUE");
    defines[name.str()] = value.str();
  }
}

/// CLI11 drops a file's whole list once the command line has a -D.
static std::vector<std::string> configuredDefines(const CLI::App &app) {
  std::vector<std::string> assignments;
  for (const std::string &file : app.get_config_ptr()->results())
    for (const CLI::ConfigItem &item : app.get_config_formatter()->from_file(file))
      if (item.fullname() == "define" || item.fullname() == "D")
        llvm::append_range(assignments, item.inputs);
  return assignments;
}

void addCompileOptions(CLI::App &app, CompileOptions &options) {
  app.add_option("-t,--target", options.target, "The chip to compile for")->type_name("TARGET");
  app.add_option_function<std::vector<std::string>>(
         "-D,--define",
         [&](const auto &assignments) {
           addDefines(options.defines, configuredDefines(app));
           addDefines(options.defines, assignments);
         },
         "The value of ${NAME} in the source")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_flag_callback("-v,--verbose", [] { showProgress(true); }, "Print each step and its time");

  PipelineEdits &edits = options.pipeline;
  CLI::Option *replacement =
      app.add_option("--pipeline", edits.replacement, "Run these passes, in MLIR's syntax");
  replacement->type_name("TEXT")->group("Pipeline");
  for (CLI::Option *edit :
       {app.add_option("--disable-pass", edits.disabled, "Leave a pass out")
            ->allow_extra_args(false),
        app.add_option("--start-after", edits.startAfter,
                       "Take IR that was printed after this pass"),
        app.add_option("--stop-after", edits.stopAfter, "Stop after this pass, and print the IR")})
    edit->type_name("PASS")->group("Pipeline")->excludes(replacement);
}

namespace {
struct WatchedFiles : llvm::vfs::ProxyFileSystem {
  explicit WatchedFiles(std::vector<std::string> &read)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), read(read) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    read.push_back(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }

  std::vector<std::string> &read;
};
} // namespace

/// The arguments with each @FILE replaced by its words, in the reversed order that CLI11 takes.
static std::vector<std::string> expandedArguments(int argc, char **argv,
                                                  std::vector<std::string> &read) {
  WatchedFiles files(read);
  llvm::BumpPtrAllocator storage;
  SmallVector<const char *> words(argv + 1, argv + argc);
  if (llvm::Error error =
          llvm::cl::ExpansionContext(storage, llvm::cl::TokenizeGNUCommandLine, &files)
              .expandResponseFiles(words))
    throw UsageError(llvm::toString(std::move(error)));
  for (StringRef word : words)
    if (word.starts_with("@"))
      throw UsageError("cannot read the options in " + word.drop_front().str() +
                       ": there is no such file");
  return {words.rbegin(), words.rend()};
}

static int parseAndRun(CLI::App &app, int argc, char **argv, Command run) {
  app.set_version_flag("--version", app.get_name() + " " TILEC_VERSION);
  app.set_config("--config", "", "Read options from a TOML file")->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  try {
    std::vector<std::string> read, words = expandedArguments(argc, argv, read);
    std::vector<std::string> command{app.get_name()};
    command.insert(command.end(), words.rbegin(), words.rend());
    app.parse(words);
    llvm::append_range(read, app.get_config_ptr()->results());
    if (!app.get_config_ptr()->empty())
      command.push_back("(its options are: " + app.config_to_str() + ")");
    noteCommand(command);
    return succeeded(run(read)) ? 0 : 1;
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::Error &error) {
    llvm::errs() << app.get_name() << ": error: " << error.what() << "; --help lists the options\n";
  } catch (const UsageError &error) {
    llvm::errs() << app.get_name() << ": error: " << error.what() << "\n";
  }
  return 2;
}

int runCommand(CLI::App &app, int argc, char **argv, Command run) {
  return runGuarded([&] { return parseAndRun(app, argc, argv, run); });
}

} // namespace mlir::tile
