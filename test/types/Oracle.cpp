// Converts numbers with APFloat. Usage: apfloat-oracle FROM TO MODE, with the names that MLIR has
// for them; an integer is "si" or "ui" and a width. It reads each number's bits as a 64-bit word,
// and writes two: the result's bits, and whether that is a NaN (1) or has no defined value (2).
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <cstdio>

using namespace llvm;

namespace {

enum Kind : uint8_t { Number, NaN, Undefined };
using Result = std::array<uint64_t, 2>;

struct Type {
  explicit Type(StringRef name)
      : semantics(StringSwitch<const fltSemantics *>(name)
                      .Case("f4E2M1FN", &APFloat::Float4E2M1FN())
                      .Case("f8E4M3FN", &APFloat::Float8E4M3FN())
                      .Case("f8E5M2", &APFloat::Float8E5M2())
                      .Case("f8E4M3FNUZ", &APFloat::Float8E4M3FNUZ())
                      .Case("f8E5M2FNUZ", &APFloat::Float8E5M2FNUZ())
                      .Case("f8E8M0FNU", &APFloat::Float8E8M0FNU())
                      .Case("f16", &APFloat::IEEEhalf())
                      .Case("bf16", &APFloat::BFloat())
                      .Case("tf32", &APFloat::FloatTF32())
                      .Case("f32", &APFloat::IEEEsingle())
                      .Case("f64", &APFloat::IEEEdouble())
                      .Default(nullptr)),
        width(semantics ? APFloat::semanticsSizeInBits(*semantics)
                        : std::stoi(name.drop_front(2).str())),
        isSigned(name.starts_with("s")) {}

  const fltSemantics *semantics;
  unsigned width;
  bool isSigned;
};

APFloat exactValue(uint64_t bits, const Type &type) {
  APFloat value(APFloat::IEEEquad());
  if (!type.semantics) {
    value.convertFromAPInt(APInt(type.width, bits), type.isSigned, RoundingMode::TowardZero);
    return value;
  }
  bool inexact = false;
  value = APFloat(*type.semantics, APInt(type.width, bits));
  value.convert(APFloat::IEEEquad(), RoundingMode::TowardZero, &inexact);
  return value;
}

Result convert(APFloat value, const Type &to, RoundingMode mode) {
  bool inexact = false;
  if (!to.semantics) {
    APSInt integer(to.width, !to.isSigned);
    bool isInvalid =
        value.convertToInteger(integer, RoundingMode::TowardZero, &inexact) & APFloat::opInvalidOp;
    return {integer.extOrTrunc(to.width).getZExtValue(), isInvalid ? Undefined : Number};
  }
  if ((!value.isFinite() && !APFloat::semanticsHasNaN(*to.semantics)) ||
      (value.isNegative() && !value.isNaN() && !APFloat::semanticsHasSignedRepr(*to.semantics)))
    return {0, Undefined};
  value.convert(*to.semantics, mode, &inexact);
  return {value.bitcastToAPInt().getZExtValue(), value.isNaN() ? NaN : Number};
}

} // namespace

int main(int count, char **words) {
  if (count != 4)
    return 2;
  Type from(words[1]), to(words[2]);
  RoundingMode mode = StringSwitch<RoundingMode>(words[3])
                          .Case("to_nearest_away", RoundingMode::NearestTiesToAway)
                          .Case("upward", RoundingMode::TowardPositive)
                          .Case("downward", RoundingMode::TowardNegative)
                          .Case("toward_zero", RoundingMode::TowardZero)
                          .Default(RoundingMode::NearestTiesToEven);
  for (uint64_t bits = 0; std::fread(&bits, sizeof bits, 1, stdin) == 1;) {
    Result result = convert(exactValue(bits, from), to, mode);
    if (std::fwrite(result.data(), sizeof result, 1, stdout) != 1)
      return 1;
  }
  return 0;
}
