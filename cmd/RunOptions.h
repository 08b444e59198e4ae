// The options by which tilec-run, tilec-sim and tilec-tune take a kernel's arguments.
#pragma once

#include "runtime/launch/Run.h"

#include <CLI/CLI.hpp>
#include <charconv>

namespace tilec {

struct RunOptions {
  /// Only those that give the arguments of one launch.
  void addArgumentsTo(CLI::App &app) {
    addAssignments(app, "arguments", arguments,
                   "A number, FILE.npy, or the view FILE.npy:OFFSET:SIZES:STRIDES")
        ->type_name("NAME=VALUE");
    addExtents(app, "--grid", grid, "A thread or Triton kernel's blocks", 0);
    addExtents(app, "--block", block, "Its threads, unless the source gives them", 1);
  }

  void addTo(CLI::App &app) {
    addArgumentsTo(app);
    app.add_option("--kernel", kernel, "The kernel or program to launch, if there are several")
        ->type_name("NAME");
    addAssignments(app, "--save", saves, "Write a memref argument after the launch")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    app.add_flag("--print-entry", printsEntryPoint, "Print the symbol of the variant that runs");
  }

  /// Also adds the files to save to `writer`.
  runtime::Arguments bind(const runtime::Routine &chosen, runtime::Writer &writer) const {
    runtime::Arguments bound = bindArguments(chosen, arguments);
    bound.grid = grid;
    bound.block = block;
    bound.printsEntryPoint = printsEntryPoint;
    addSaves(writer, bound, saves);
    return bound;
  }

  std::string kernel;
  std::vector<runtime::Assignment> arguments, saves;
  std::vector<unsigned> grid, block;
  bool printsEntryPoint = false;

private:
  static void addExtents(CLI::App &app, const std::string &option, std::vector<unsigned> &extents,
                         const std::string &help, unsigned least) {
    auto store = [option, &extents, least](const std::string &text) {
      for (const std::string &part : CLI::detail::split(text + ",", ',')) {
        auto [end, error] =
            std::from_chars(part.data(), part.data() + part.size(), extents.emplace_back());
        if (error != std::errc() || *end || extents.back() < least || extents.size() > 3)
          throw CLI::ValidationError(option, "'" + text + "' is not one to three numbers of " +
                                                 std::to_string(least) + " or more, as in 4,2,1");
      }
    };
    app.add_option_function<std::string>(option, store, help)->type_name("X,Y,Z");
  }

  static CLI::Option *addAssignments(CLI::App &app, const std::string &option,
                                     std::vector<runtime::Assignment> &assignments,
                                     const std::string &help) {
    auto store = [option, &assignments](const std::vector<std::string> &texts) {
      for (const std::string &text : texts) {
        size_t equals = text.find('=');
        if (equals == 0 || equals >= text.size() - 1 || text.empty())
          throw CLI::ValidationError(option, "'" + text + "' is not NAME=VALUE");
        assignments.push_back({text.substr(0, equals), text.substr(equals + 1)});
      }
    };
    return app.add_option_function<std::vector<std::string>>(option, store, help);
  }
};

} // namespace tilec
