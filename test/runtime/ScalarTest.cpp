#include "runtime/launch/Scalar.h"
#include "test/runtime/Testing.h"

#include <bit>
#include <cmath>
#include <fmt/format.h>
#include <random>

namespace tilec::runtime {
namespace {

Scalar parse(const std::string &text, std::string_view type) {
  return parseScalar(text, ElementType::named(type));
}
uint64_t bits(const std::string &text, std::string_view type) { return parse(text, type).bits; }

TEST(Scalar, IntegersAreSignless) {
  EXPECT_EQ(bits("-128", "i8"), 0x80U);
  EXPECT_EQ(bits("+255", "i8"), 0xFFU);
  EXPECT_EQ(toString(parse("255", "i8").value), "-1");
  EXPECT_EQ(toString(parse("true", "i1").value), "1");
  EXPECT_EQ(bits("18446744073709551615", "i64"), UINT64_MAX);
  EXPECT_EQ(bits("-9223372036854775808", "index"), uint64_t{1} << 63);
}

TEST(Scalar, IntegersAreRangeChecked) {
  EXPECT_ERROR(parse("256", "i8"), "256 does not fit in i8, which holds -128 to 255");
  EXPECT_ERROR(parse("-129", "i8"), "does not fit");
  EXPECT_ERROR(parse("9223372036854775808", "index"), "does not fit");
  EXPECT_ERROR(parse("18446744073709551616", "i64"), "does not fit");
  EXPECT_ERROR(parse("2", "i1"), "not an i1");
  for (const char *text : {"", "1.0", "0x10", "1 ", "+-1", "x.npy"})
    EXPECT_ERROR(parse(text, "i32"), "is not a decimal integer");
}

TEST(Scalar, FloatsRoundOnce) {
  // 1 + 2^-11 is halfway between two f16s. Through a double, its neighbours would become that tie.
  EXPECT_EQ(bits("1.00048828125", "f16"), 0x3C00U);
  EXPECT_EQ(bits("1.00048828125000000000000001", "f16"), 0x3C01U);
  EXPECT_EQ(bits("1.00146484375", "f16"), 0x3C02U);
  EXPECT_EQ(bits("-1.00146484374999999999999999", "f16"), 0xBC01U);
  EXPECT_EQ(bits("1.00390625000000000000000001", "bf16"), 0x3F81U);
  EXPECT_EQ(bits("1.06250000000000000000000001", "f8E4M3FN"), 0x39U);
  EXPECT_EQ(bits("1.125", "f8E5M2"), 0x3CU);
  EXPECT_EQ(toString(parse("0.1", "f16").value), "0.0999755859375");
}

TEST(Scalar, FloatsAgreeWithTheCLibrary) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string text = fmt::format("{}.{}e{}", static_cast<int>(random() % 19) - 9, random(),
                                   static_cast<int>(random() % 88) - 50);
    float single = std::strtof(text.c_str(), nullptr);
    ASSERT_EQ(bits(text, "f32"), std::bit_cast<uint32_t>(single)) << text;
    ASSERT_EQ(std::get<double>(parse(text, "f32").value), single) << text;
    ASSERT_EQ(bits(text, "f64"), std::bit_cast<uint64_t>(std::strtod(text.c_str(), nullptr)))
        << text;
  }
}

TEST(Scalar, FloatsWithNoNegativeZero) {
  EXPECT_EQ(bits("1.5", "f8E4M3FNUZ"), 0x44U);
  EXPECT_EQ(bits("-240", "f8E4M3FNUZ"), 0xFFU);
  EXPECT_EQ(bits("57344", "f8E5M2FNUZ"), 0x7FU);
  EXPECT_EQ(bits("-1e-9", "f8E5M2FNUZ"), 0U);
  EXPECT_EQ(bits("nan", "f8E4M3FNUZ"), 0x80U);
  EXPECT_ERROR(parse("248", "f8E4M3FNUZ"), "whose largest number is 240");
}

TEST(Scalar, PowersOfTwo) {
  EXPECT_EQ(bits("1.49999999999999999999", "f8E8M0FNU"), 127U);
  EXPECT_EQ(bits("1.5", "f8E8M0FNU"), 128U);
  EXPECT_EQ(bits("1e-99", "f8E8M0FNU"), 0U);
  EXPECT_EQ(bits("2e38", "f8E8M0FNU"), 254U);
  EXPECT_EQ(bits("nan", "f8E8M0FNU"), 255U);
  for (const char *text : {"0", "-1", "3e38", "inf"})
    EXPECT_ERROR(parse(text, "f8E8M0FNU"), "holds the powers of two");
}

TEST(Scalar, FloatsReachTheEndsOfTheirRange) {
  EXPECT_EQ(bits("65519.99", "f16"), 0x7BFFU);
  EXPECT_EQ(bits("6e-8", "f16"), 1U);
  EXPECT_EQ(bits("-1e-999", "f16"), 0x8000U);
  EXPECT_EQ(bits("5e-324", "f64"), 1U);
  EXPECT_EQ(bits("-inf", "bf16"), 0xFF80U);
  EXPECT_EQ(bits("nan", "f16"), 0x7E00U);
  EXPECT_EQ(bits("nan", "f8E4M3FN"), 0x7FU);
  EXPECT_EQ(bits("464", "f8E4M3FN"), 0x7EU);
  EXPECT_ERROR(parse("65520", "f16"), "65520 does not fit in f16, whose largest number is 65504");
  EXPECT_ERROR(parse("465", "f8E4M3FN"), "whose largest number is 448");
  EXPECT_ERROR(parse("inf", "f8E4M3FN"), "does not fit");
  EXPECT_ERROR(parse("1e999", "f32"), "does not fit");
  EXPECT_ERROR(parse("1e999", "f64"), "does not fit");
  EXPECT_ERROR(parse("1,5", "f32"), "is not a decimal number");
}

} // namespace
} // namespace tilec::runtime
