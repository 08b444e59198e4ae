#include "runtime/metadata/ElementType.h"

#include "runtime/support/Error.h"

#include <array>
#include <string>

namespace tilec::runtime {

const ElementType &ElementType::named(std::string_view name) {
  static constexpr auto types = std::to_array<ElementType>({
      {"i1", 1},
      {"i8", 8},
      {"i16", 16},
      {"i32", 32},
      {"i64", 64},
      {"index", 64},
      {"f8E4M3FN", 8, 4, FloatForm::Finite},
      {"f8E5M2", 8, 5},
      {"f8E4M3FNUZ", 8, 4, FloatForm::UnsignedZero},
      {"f8E5M2FNUZ", 8, 5, FloatForm::UnsignedZero},
      {"f8E8M0FNU", 8, 8, FloatForm::PowerOfTwo},
      {"f16", 16, 5},
      {"bf16", 16, 8},
      {"f32", 32, 8},
      {"f64", 64, 11},
  });
  for (const ElementType &type : types)
    if (type.name == name)
      return type;
  throw Error("'" + std::string(name) + "' is not a type that an argument can have");
}

} // namespace tilec::runtime
