// The main function of the programs that have no LLVM in them.
#pragma once

#include "runtime/support/Writer.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <sstream>

namespace tilec {

/// Gives the exit status: 1 for bad input or a failed check, 2 for bad usage.
inline int runRuntimeCommand(const char *name, int argc, char **argv,
                             const std::function<void(CLI::App &)> &addOptions,
                             const std::function<void()> &run) {
  auto report = [&](int status, const char *message, const char *hint = "") {
    std::fprintf(stderr, "%s: error: %s%s\n", name, message, hint);
    return status;
  };
  runtime::reportLostOutput();
  try {
    CLI::App app("", name);
    app.set_version_flag("--version", std::string(name) + " " TILEC_VERSION);
    addOptions(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success &request) {
      std::ostringstream answer;
      app.exit(request, answer);
      runtime::print(answer.str());
      return 0;
    }
    run();
    return 0;
  } catch (const CLI::ParseError &error) {
    return report(2, error.what(), "; see --help");
  } catch (const runtime::PathClash &clash) {
    return report(2, clash.what());
  } catch (const std::bad_alloc &) {
    return report(1, "the host is out of memory");
  } catch (const std::exception &error) {
    return report(1, error.what());
  }
}

} // namespace tilec
