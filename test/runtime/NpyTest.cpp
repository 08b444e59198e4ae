#include "runtime/launch/View.h"
#include "test/runtime/Testing.h"

namespace tilec::runtime {
namespace {

std::string npyFile(const std::string &header, size_t dataBytes, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + std::string(dataBytes, 'x');
}

std::string header(const std::string &descr, const std::string &shape) {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

TEST(Npy, ReadsWhatItWrites) {
  for (const NpyArray &array :
       {int32Array({}, {7}), int32Array({2}, {1, 2}), int32Array({3, 0}, {}),
        NpyArray{{'b', 1}, {1, 2}, true, {'\0', '\1'}}}) {
    std::string file = serializeNpy(array);
    EXPECT_EQ((file.size() - array.data.size()) % 64, 0U);
    EXPECT_TRUE(parseNpy(file) == array) << file;
  }
}

TEST(Npy, ReadsOtherWritersHeaders) {
  NpyArray array =
      parseNpy(npyFile(R"({"shape":(2,3),"fortran_order":True,"descr":"<f2"})", 12, 3));
  EXPECT_EQ(array.type.name(), "float16");
  EXPECT_EQ(formatExtents(array.shape), "2x3");
  EXPECT_TRUE(array.columnMajor);
}

TEST(Npy, SaysWhatIsWrong) {
  EXPECT_ERROR(parseNpy("1,2,3"), "not a .npy file");
  EXPECT_ERROR(parseNpy("PK\3\4"), "an archive");
  EXPECT_ERROR(parseNpy(npyFile(header("'<f4'", "(3,)"), 11)),
               "it has 11 bytes of data, and float32 of shape 3 takes 12");
  EXPECT_ERROR(parseNpy(npyFile(header("'>f4'", "(3,)"), 12)), "big-endian");
  EXPECT_ERROR(parseNpy(npyFile(header("'|O'", "(3,)"), 12)), "its dtype '|O'");
  EXPECT_ERROR(parseNpy(npyFile(header("[('a', '<f4')]", "(3,)"), 12)), "records");
  EXPECT_ERROR(parseNpy(npyFile(header("'<f4'", "(-3,)"), 12)), "'-3' is not a whole number");
  EXPECT_ERROR(parseNpy(npyFile(header("'<f4'", "(4294967296, 4294967296)"), 0)), "too large");
  EXPECT_ERROR(parseNpy(npyFile("{'descr': '<f4'}", 4)), "lacks one of");
}

TEST(Npy, RefusesEveryTruncation) {
  std::string file = serializeNpy(int32Array({2}, {1, 2}));
  for (size_t length = 0; length < file.size(); ++length)
    EXPECT_THROW(parseNpy(file.substr(0, length)), Error) << length;
}

TEST(View, GathersInRowMajorOrder) {
  std::string_view buffer = "abcdefghijkl";
  EXPECT_EQ(View::dense({2, 3}).gather(buffer, 2), buffer);
  EXPECT_EQ(View::dense({2, 3}, true).gather(buffer, 1), "acebdf");
  EXPECT_EQ(View::parse("1:2x2:5x1").gather(buffer, 1), "bcgh");
  EXPECT_EQ(View::parse("0:2x2x2:1x0x4").gather(buffer, 1), "aeaebfbf");
  EXPECT_EQ(View::parse("3::").gather(buffer, 2), "gh");
  EXPECT_EQ(View::parse("3:2x0:1x1").gather(buffer, 2), "");
}

TEST(View, RefusesNonsense) {
  EXPECT_ERROR(View::parse("4x4:4x1"), "FILE:OFFSET:SIZES:STRIDES");
  EXPECT_ERROR(View::parse("0:4x4:1"), "2 sizes and 1 strides");
  EXPECT_ERROR(View::parse("3:4:-1"), "'-1' is not a whole number");
  EXPECT_ERROR(View::parse("9223372036854775807:1:1").reach(), "too large");
}

} // namespace
} // namespace tilec::runtime
