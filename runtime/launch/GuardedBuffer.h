// Device memory between two guards, which show a write past either end.
#pragma once

#include "runtime/launch/Device.h"

namespace tilec::runtime {

class GuardedBuffer {
public:
  static constexpr size_t guardBytes = 4096;

  GuardedBuffer(Device &device, std::string_view contents);

  DeviceAddress address() const { return start; }
  /// Throws an Error that says where, if a guard has changed.
  void checkGuards() const;

private:
  Device &device;
  size_t bytes;
  DeviceAddress start;
};

} // namespace tilec::runtime
