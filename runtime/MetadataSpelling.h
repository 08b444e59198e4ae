// Names that the metadata's reader and writer share.
#pragma once

#include <array>
#include <string_view>

namespace tilec::runtime {

/// Indexed by ParameterKind.
inline constexpr std::array<std::string_view, 6> parameterKindNames = {
    "pointer", "size", "stride", "offset", "scalar", "tensor_map"};

} // namespace tilec::runtime
