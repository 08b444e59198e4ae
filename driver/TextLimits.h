// What must be refused before MLIR's parser sees it.
#pragma once

#include "driver/Template.h"

#include <optional>

namespace mlir::tile {

/// The first place where brackets nest too deeply, or where aliases stand for too much text.
std::optional<TemplateError> findExcess(std::string_view text);

} // namespace mlir::tile
