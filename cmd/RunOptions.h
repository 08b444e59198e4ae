// The options by which tilec-run and tilec-sim take a kernel's arguments.
#pragma once

#include "runtime/Arguments.h"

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
  }

  std::string kernel;
  std::vector<runtime::Assignment> arguments, saves;

private:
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
