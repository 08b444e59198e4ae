// Compares runtime/devices/cuda/Driver.h with NVIDIA's own header.
#include "runtime/devices/cuda/Driver.h"

#include <gtest/gtest.h>

#ifdef TILEC_CUDA_HEADER
#include "runtime/launch/Device.h"

#include TILEC_CUDA_HEADER
#include <type_traits>

namespace tilec::runtime::cuda {
namespace {

/// How a value is passed: its size, and for a pointer to data, how the data is held.
template <typename T>
std::string abiOf() {
  if constexpr (std::is_pointer_v<T>) {
    using Target = std::remove_pointer_t<T>;
    if constexpr (std::is_scalar_v<Target>)
      return abiOf<Target>() + "*";
    else
      return "opaque*";
  } else {
    return (std::is_floating_point_v<T> ? "f" : "i") + std::to_string(8 * sizeof(T));
  }
}

template <typename Returned, typename... Parameters>
std::vector<std::string> signatureOf(Returned (*)(Parameters...)) {
  return {abiOf<Returned>(), abiOf<Parameters>()...};
}

TEST(CudaDriver, CallsMatchTheHeader) {
#define TILEC_COMPARE(name, symbol, ...)                                                           \
  EXPECT_EQ(signatureOf(decltype(Driver::name){}), signatureOf(decltype(&::symbol){})) << #symbol;
  TILEC_CUDA_CALLS(TILEC_COMPARE)
#undef TILEC_COMPARE
}

TEST(CudaDriver, ConstantsMatchTheHeader) {
#define TILEC_COMPARE(name, original, value) EXPECT_EQ(name, static_cast<int>(original));
  TILEC_CUDA_CONSTANTS(TILEC_COMPARE)
#undef TILEC_COMPARE
  EXPECT_EQ(sizeof(CUtensorMap), sizeof(TensorMap::Encoded));
}

TEST(CudaDriver, StructsMatchTheHeader) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, sharedBytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attributeCount), offsetof(CUlaunchConfig, numAttrs));
}

} // namespace
} // namespace tilec::runtime::cuda
#else
TEST(CudaDriver, MatchesTheHeader) { GTEST_SKIP() << "there is no cuda.h on this machine"; }
#endif
