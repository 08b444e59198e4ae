// Vulkan does not say which lane holds which element of a cooperative matrix, so the fragments here
// are only what a kernel expects, and Matrices.cpp has it check them. NVIDIA's and lavapipe's were
// read from drivers 580 and 26.2. AMD's are those of RDNA 3's instruction, and Intel's of Xe2's.
#include "targets/spirv/Profiles.h"

namespace mlir::tile::spv {

/// Each of `steps` is a bit of the row's number if it is negative, and else of the column's.
static SmallVector<Fragment::Step> along(std::initializer_list<int64_t> steps) {
  return llvm::map_to_vector(steps, [](int64_t step) {
    return Fragment::Step{std::max<int64_t>(-step, 0), std::max<int64_t>(step, 0)};
  });
}

static Fragment fragment(std::initializer_list<int64_t> elements,
                         std::initializer_list<int64_t> lanes) {
  Fragment made;
  made.elements = along(elements), made.lanes = along(lanes);
  return made;
}

/// The order of k is free so long as both operands agree, and so is that of n if the right one and
/// the sums do. So the first of these gives a lane 16 bytes in a row of all three, and its sums lie
/// as the next product's left operand does. A lane's lowest elements are those of one instruction.
static std::vector<MatrixInstruction> nvidia() {
  using enum Issuer;
  Fragment sums = fragment({1, -8}, {2, 4, -1, -2, -4});
  Fragment deep = fragment({1, 2, -8, 4}, {8, 16, -1, -2, -4});
  constexpr StringLiteral native = "cooperative.16x8x16.f16";
  MatrixInstruction wide{"cooperative.16x8x16.f16+wide",
                         Warp,
                         "f16",
                         "f32",
                         16,
                         32,
                         32,
                         deep,
                         fragment({-1, -2, -4, 2, 4}, {-8, -16, 1, 8, 16}),
                         fragment({1, -8, 2, 4}, {8, 16, -1, -2, -4})};
  MatrixInstruction twice{"cooperative.16x8x16.f16+twice",
                          Warp,
                          "f16",
                          "f32",
                          16,
                          8,
                          32,
                          deep,
                          fragment({-1, -2, -4}, {-8, -16, 1, 2, 4}),
                          sums};
  wide.madeOf = twice.madeOf = native;
  wide.stepsInFlight = 0.75; // Each of its eight parts needs only some of the operands.
  return {wide,
          twice,
          {native, Warp, "f16", "f32", 16, 8, 16, fragment({1, 8, -8}, {2, 4, -1, -2, -4}),
           fragment({-1, -8}, {-2, -4, 1, 2, 4}), sums},
          {"cooperative.16x8x32.i8", Warp, "i8", "i32", 16, 8, 32,
           fragment({1, 2, 16, -8}, {4, 8, -1, -2, -4}), fragment({-1, -2, -16}, {-4, -8, 1, 2, 4}),
           sums}};
}

static MatrixInstruction amd() {
  Fragment left = fragment({1, 2, 4, 8}, {-1, -2, -4, -8, 0});
  return {"cooperative.16x16x16.f16",
          Issuer::Warp,
          "f16",
          "f32",
          16,
          16,
          16,
          left,
          left.transposed(),
          fragment({-2, -4, -8}, {1, 2, 4, 8, -1})};
}

static MatrixInstruction intel() {
  return {"cooperative.8x16x16.f16",
          Issuer::Warp,
          "f16",
          "f32",
          8,
          16,
          16,
          fragment({1, -2, -4}, {2, 4, 8, -1}),
          fragment({-1, -2, -4, -8}, {1, 2, 4, 8}),
          fragment({-1, -2, -4}, {1, 2, 4, 8})};
}

static MatrixInstruction lavapipe() {
  Fragment column = fragment({-1, -2, -4}, {1, 2, 4});
  return {"cooperative.8x8x8.f16", Issuer::Warp, "f16", "f32", 8, 8, 8, column,
          column.transposed(),     column};
}

ArrayRef<Profile> profiles() {
  static const Profile rows[] = {
      // Under driver 580 an H200's SM runs two blocks of 24 KiB at once, but not two of 30.
      {"vulkan-nvidia", "NVIDIA Ampere and later, on Vulkan", 0x10DE, 32, 48, 48, 64, nvidia()},
      {"vulkan-amd", "AMD RDNA 3 and later, on Vulkan", 0x1002, 32, 64, 128, 64, {amd()}},
      {"vulkan-intel", "Intel Xe2 and later, on Vulkan", 0x8086, 16, 48, 128, 20, {intel()}, 128},
      {"vulkan-lavapipe",
       "Mesa's lavapipe 26.2 and later",
       lavapipeVendorId,
       8,
       32,
       32,
       1,
       {lavapipe()}}};
  return rows;
}

} // namespace mlir::tile::spv
