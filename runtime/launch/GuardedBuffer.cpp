#include "runtime/launch/GuardedBuffer.h"

#include "runtime/support/Fail.h"

#include <algorithm>
#include <random>

namespace tilec::runtime {
namespace {

static_assert(GuardedBuffer::guardBytes % Device::allocationAlignment == 0);

/// Each guard differs from the others, so that copying from one to another shows. No byte is 0 or
/// 0xFF, the likeliest to be written.
std::string patternAt(DeviceAddress address) {
  std::mt19937_64 random(address);
  std::string pattern(GuardedBuffer::guardBytes, '\0');
  std::ranges::generate(pattern, [&] { return static_cast<char>(1 + random() % 254); });
  return pattern;
}

} // namespace

GuardedBuffer::GuardedBuffer(Device &device, std::string_view contents)
    : device(device), bytes(contents.size()),
      start(device.allocate(bytes + 2 * guardBytes) + guardBytes) {
  device.write(start, contents);
  for (DeviceAddress guard : {start - guardBytes, start + bytes})
    device.write(guard, patternAt(guard));
}

void GuardedBuffer::checkGuards() const {
  for (DeviceAddress guard : {start - guardBytes, start + bytes}) {
    std::string found(guardBytes, '\0');
    device.read(guard, found);
    std::string pattern = patternAt(guard);
    auto changed = std::ranges::mismatch(found, pattern).in1;
    if (changed != found.end())
      fail("the kernel wrote outside this buffer of {} bytes, at byte {}: check the kernel's "
           "indices against the arrays' shapes",
           bytes, static_cast<int64_t>(guard - start) + (changed - found.begin()));
  }
}

} // namespace tilec::runtime
