// A kernel that runs on the CPU runs in this process, where a wild address is a signal.
#pragma once

#include <array>
#include <csignal>

namespace tilec::runtime {

/// While one lives, a memory fault on any thread ends the process with a message and status 1.
class FaultTrap {
public:
  FaultTrap();
  FaultTrap(const FaultTrap &) = delete;
  FaultTrap &operator=(const FaultTrap &) = delete;
  ~FaultTrap();

private:
  static constexpr std::array signals = {SIGSEGV, SIGBUS};

  std::array<struct sigaction, signals.size()> previous{};
};

} // namespace tilec::runtime
