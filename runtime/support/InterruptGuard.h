// Removes temporary files, even if a signal ends the process.
#pragma once

#include <array>
#include <csignal>
#include <pthread.h>
#include <string>
#include <vector>

namespace tilec::runtime {

/// The files are removed when it goes, or just before an interrupt takes its usual effect. They
/// need not exist. There is one guard at a time, on the thread that makes the files.
class InterruptGuard {
public:
  explicit InterruptGuard(std::vector<std::string> temporaries);
  InterruptGuard(const InterruptGuard &) = delete;
  InterruptGuard &operator=(const InterruptGuard &) = delete;
  ~InterruptGuard();

  /// From now on, interrupts wait until the guard goes.
  void postponeInterrupts();

private:
  static constexpr std::array signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGXCPU};

  static void onInterrupt(int signal);
  void cleanUp() const;

  std::vector<std::string> temporaries;
  pthread_t owner = pthread_self();
  sigset_t interrupts{}, previousMask{};
  std::array<struct sigaction, signals.size()> previous{};
};

} // namespace tilec::runtime
