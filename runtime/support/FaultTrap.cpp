#include "runtime/support/FaultTrap.h"

#include <atomic>
#include <string_view>
#include <unistd.h>

namespace tilec::runtime {
namespace {

void reportFault(int) {
  // Several threads may fault at once. One reports, and the others wait for it to end the process.
  static std::atomic_flag reporting;
  while (reporting.test_and_set())
    pause();
  constexpr std::string_view message =
      "error: a memory fault ended the launch: check the kernel's indices against the arrays' "
      "shapes; if they hold, the fault is the driver's or tilec's\n";
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

} // namespace

FaultTrap::FaultTrap() {
  struct sigaction action{};
  action.sa_handler = reportFault;
  for (size_t i = 0; i < signals.size(); ++i)
    sigaction(signals[i], &action, &previous[i]);
}

FaultTrap::~FaultTrap() {
  for (size_t i = 0; i < signals.size(); ++i)
    sigaction(signals[i], &previous[i], nullptr);
}

} // namespace tilec::runtime
