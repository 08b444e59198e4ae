#include "runtime/support/InterruptGuard.h"

#include <atomic>
#include <unistd.h>

namespace tilec::runtime {

static std::atomic<const InterruptGuard *> activeGuard;

InterruptGuard::InterruptGuard(std::vector<std::string> temporaries)
    : temporaries(std::move(temporaries)) {
  sigemptyset(&interrupts);
  for (size_t i = 0; i < signals.size(); ++i) {
    sigaddset(&interrupts, signals[i]);
    sigaction(signals[i], nullptr, &previous[i]);
  }
  pthread_sigmask(SIG_BLOCK, nullptr, &previousMask);
  activeGuard = this;
  struct sigaction action{};
  action.sa_handler = onInterrupt;
  action.sa_mask = interrupts;
  for (size_t i = 0; i < signals.size(); ++i)
    if (previous[i].sa_handler != SIG_IGN)
      sigaction(signals[i], &action, nullptr);
}

InterruptGuard::~InterruptGuard() {
  cleanUp();
  activeGuard = nullptr;
  pthread_sigmask(SIG_SETMASK, &previousMask, nullptr);
}

void InterruptGuard::postponeInterrupts() { pthread_sigmask(SIG_BLOCK, &interrupts, nullptr); }

void InterruptGuard::onInterrupt(int signal) {
  const InterruptGuard *guard = activeGuard;
  // Only the owner cleans up, since it could otherwise go on to make another file.
  if (guard && !pthread_equal(pthread_self(), guard->owner)) {
    pthread_kill(guard->owner, signal);
    return;
  }
  if (guard)
    guard->cleanUp();
  raise(signal);
}

void InterruptGuard::cleanUp() const {
  for (const std::string &path : temporaries)
    unlink(path.c_str());
  for (size_t i = 0; i < signals.size(); ++i)
    sigaction(signals[i], &previous[i], nullptr);
}

} // namespace tilec::runtime
