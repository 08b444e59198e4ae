// The options by which tilec-run and tilec-sim take a kernel's arguments.
#pragma once

#include "runtime/Run.h"

#include <CLI/CLI.hpp>

namespace tilec {

struct RunOptions {
  void addTo(CLI::App &app) {
    addAssignments(app, "arguments", arguments,
                   "A number, FILE.npy, or the view FILE.npy:OFFSET:SIZES:STRIDES")
        ->type_name("NAME=VALUE");
    app.add_option("--kernel", kernel, "The kernel to launch, if there are several")
        ->type_name("NAME");
    addAssignments(app, "--save", saves, "Write a memref argument after the launch")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    addExtents(app, "--grid", grid, "A thread kernel's blocks")->check(CLI::Range(0, INT_MAX));
    addExtents(app, "--block", block, "Its threads, unless the source gives them")
        ->check(CLI::Range(1, INT_MAX));
  }

  runtime::Arguments bind(const runtime::Kernel &chosen) const {
    runtime::Arguments bound = bindArguments(chosen, arguments);
    bound.grid = grid;
    bound.block = block;
    checkSaves(bound, saves);
    return bound;
  }

  std::string kernel;
  std::vector<runtime::Assignment> arguments, saves;
  std::vector<unsigned> grid, block;

private:
  static CLI::Option *addExtents(CLI::App &app, const std::string &option,
                                 std::vector<unsigned> &extents, const std::string &help) {
    return app.add_option(option, extents, help)
        ->type_name("X,Y,Z")
        ->delimiter(',')
        ->expected(1, 3)
        ->allow_extra_args(false);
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
