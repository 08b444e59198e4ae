// Names that the metadata's reader and writer share.
#pragma once

#include <array>
#include <string_view>

namespace tilec::runtime {

/// Indexed by ParameterKind.
inline constexpr std::array<std::string_view, 8> parameterKindNames = {
    "pointer", "size", "stride", "offset", "scalar", "tensor_map", "state", "grid"};
/// Indexed by Origin.
inline constexpr std::array<std::string_view, 3> originNames = {"state", "source", "hidden"};
/// Indexed by StepSource.
inline constexpr std::array<std::string_view, 4> stepSourceNames = {"argument", "value",
                                                                    "workspace", "constants"};

} // namespace tilec::runtime
