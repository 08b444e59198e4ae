// Every descriptor and layout of Blackwell's instructions, against those of NVIDIA's CuTe. ptxas
// accepts any descriptor, and the simulator was written from the same reading of the ISA.
#include <gtest/gtest.h>

#if !__has_include(<cute/tensor.hpp>)

TEST(Cute, IsAtHand) { GTEST_SKIP() << "configure with -DTILEC_CUTLASS_INCLUDE=FOLDER"; }

#else

#include "targets/Targets.h"
#include "targets/nvidia/blackwell/Blackwell.h"
#include "targets/nvidia/blackwell/Encodings.h"

#include <cute/arch/util.hpp>

// CuTe's own takes a GPU.
alignas(1024) static std::array<char, 1 << 17> sharedMemory;
static uint32_t offsetInShared(const void *place) {
  return static_cast<const char *>(place) - sharedMemory.data();
}
#define cast_smem_ptr_to_uint offsetInShared

#include <cute/tensor.hpp>

#include <cute/atom/copy_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm100.hpp>

namespace mlir::tile {
namespace {

namespace umma = cute::UMMA;
using blackwell::CellLayout;
using cute::Int;
using umma::Major;

const MatrixInstruction &named(StringRef chip, const Twine &name) {
  const MatrixInstruction *found = findTarget(chip)->findInstruction(name.str());
  return found ? *found : throw std::invalid_argument(name.str());
}

template <int... numbers>
void forEach(auto visit) {
  (visit(Int<numbers>{}), ...);
}

//===----------------------------------------------------------------------===//
// Operands in shared memory
//===----------------------------------------------------------------------===//

/// The buffer that is the chip's operand on `side`, of so many rows of A or columns of B.
BufferType bufferOf(Type element, int64_t outers, int64_t depth, unsigned swizzle, Major major,
                    Side side, bool isSwapped) {
  auto kLast = VectorType::get({outers, depth}, element),
       kFirst = VectorType::get({depth, outers}, element);
  VectorType seen = (side == Side::Left) != isSwapped ? kLast : kFirst,
             stored = major == Major::K ? kLast : kFirst;
  bool isTurned = ((side == Side::Left) != isSwapped) != (major == Major::K);
  return BufferType::get(element.getContext(), seen, 1, swizzle, isTurned ? stored : nullptr,
                         isTurned, nullptr);
}

/// `each` is how many of the `outers` one instruction takes.
template <typename T, Major major, int outers, int each, int depth>
void compareOperand(auto atom, unsigned swizzle) {
  constexpr int step = 32 / sizeof(T);
  auto order = std::conditional_t<major == Major::K, cute::Step<Int<1>, Int<2>>,
                                  cute::Step<Int<2>, Int<1>>>{};
  auto theirs =
      cute::make_tensor(cute::make_smem_ptr(reinterpret_cast<T *>(sharedMemory.data())),
                        cute::tile_to_shape(atom, cute::Shape<Int<outers>, Int<depth>>{}, order));
  MLIRContext context;
  context.loadDialect<TileDialect>();
  Type element = IntegerType::get(&context, 8 * sizeof(T));
  for (Side side : {Side::Left, Side::Right})
    for (bool isSwapped : {false, true}) {
      SCOPED_TRACE(testing::Message() << outers << " x " << depth << " of " << sizeof(T)
                                      << " bytes, swizzle " << swizzle << ", major " << int(major)
                                      << ", side " << int(side) << ", " << isSwapped);
      nvidia::SharedOperand ours = nvidia::operandOfTcgen05(
          bufferOf(element, outers, depth, swizzle, major, side, isSwapped), side, isSwapped);
      auto indexOf = [&](int outer, int k) {
        return side == Side::Left ? ours.shape.indexOf({outer, k}) : ours.shape.indexOf({k, outer});
      };
      ASSERT_EQ(ours.runsDownRows, major == Major::MN);
      for (int outer = 0; outer < outers; ++outer)
        for (int k = 0; k < depth; ++k)
          ASSERT_EQ(ours.offsets(indexOf(outer, k)) * sizeof(T), offsetInShared(&theirs(outer, k)));
      // Within one panel, nothing reads the distance to the next.
      uint64_t unread = major == Major::MN && each * sizeof(T) <= swizzle ? 0x3FFF << 16 : 0;
      for (int outer = 0; outer < outers; outer += each)
        for (int k = 0; k < depth; k += step) {
          auto part = cute::local_tile(theirs, cute::Shape<Int<each>, Int<step>>{},
                                       cute::make_coord(outer / each, k / step));
          ASSERT_EQ((ours.fields + ours.distanceTo(indexOf(outer, k))) | unread,
                    uint64_t(umma::make_umma_desc<major>(part)) | unread);
        }
    }
}

template <typename T, template <typename> typename AlongK, template <typename> typename AlongOuter>
void compareOperands(auto swizzle) {
  constexpr int panel = swizzle / sizeof(T);
  compareOperand<T, Major::K, 256, 128, 2 * panel>(AlongK<T>{}, swizzle);
  compareOperand<T, Major::K, 128, 64, 4 * panel>(AlongK<T>{}, swizzle);
  compareOperand<T, Major::K, 256, 256, panel>(AlongK<T>{}, swizzle);
  compareOperand<T, Major::K, 160, 160, panel>(AlongK<T>{}, swizzle);
  compareOperand<T, Major::K, 16, 16, panel>(AlongK<T>{}, swizzle);
  if constexpr (sizeof(T) < 4) {
    compareOperand<T, Major::MN, 256, 128, 64>(AlongOuter<T>{}, swizzle);
    compareOperand<T, Major::MN, 256, 256, 128>(AlongOuter<T>{}, swizzle);
    compareOperand<T, Major::MN, 3 * panel, 3 * panel, 32>(AlongOuter<T>{}, swizzle);
    compareOperand<T, Major::MN, panel, panel, 64>(AlongOuter<T>{}, swizzle);
  }
}

template <typename T>
void compareSwizzles() {
  compareOperands<T, umma::Layout_K_SW32_Atom, umma::Layout_MN_SW32_Atom>(Int<32>{});
  compareOperands<T, umma::Layout_K_SW64_Atom, umma::Layout_MN_SW64_Atom>(Int<64>{});
  compareOperands<T, umma::Layout_K_SW128_Atom, umma::Layout_MN_SW128_Atom>(Int<128>{});
}

TEST(Cute, OperandsAndTheirDescriptors) {
  compareSwizzles<uint8_t>();
  compareSwizzles<uint16_t>();
  compareSwizzles<uint32_t>();
}

//===----------------------------------------------------------------------===//
// Instruction descriptors
//===----------------------------------------------------------------------===//

/// Sums of `void` stand for those of f32 with block scales.
template <typename T, typename Sums, int rows, int columns, Major left, Major right>
void compareForm(const MatrixInstruction &instruction) {
  nvidia::InstructionForm form{rows, columns, left == Major::MN, right == Major::MN};
  if constexpr (std::is_void_v<Sums>) {
    auto plain = umma::make_instr_desc_block_scaled<T, T, float, cute::float_ue8m0_t, rows, columns,
                                                    left, right>();
    for (form.scaleByte = 0; form.scaleByte < 4; form.scaleByte += 1 + instruction.isPacked) {
      // CuTe keeps the byte in the top of an address.
      uint32_t address = (cute::make_tmem_ptr<uint8_t>() + form.scaleByte).get();
      ASSERT_EQ(describeInstruction(instruction, form),
                umma::make_runtime_instr_desc_block_scaled(plain, address, address) >> 32);
    }
  } else {
    ASSERT_EQ(describeInstruction(instruction, form),
              uint32_t(umma::make_instr_desc<T, T, Sums, rows, columns, left, right>()));
  }
}

template <typename T, typename Sums, int rows>
void compareForms(const MatrixInstruction &instruction) {
  SCOPED_TRACE(instruction.name.str());
  cute::for_each(cute::make_seq<32>{}, [&](auto number) {
    forEach<0, 1, 2, 3>([&](auto majors) {
      compareForm<T, Sums, rows, 8 * (decltype(number)::value + 1),
                  Major(decltype(majors)::value % 2), Major(decltype(majors)::value / 2)>(
          instruction);
    });
  });
}

TEST(Cute, InstructionDescriptors) {
  size_t compared = 0;
  auto compare = [&]<typename T, typename Sums>(StringRef suffix) {
    compareForms<T, Sums, 128>(named("sm_100a", "tcgen05.m128" + suffix)), ++compared;
    if constexpr (!std::is_void_v<Sums>) {
      compareForms<T, Sums, 256>(named("sm_100a", "tcgen05.m128" + suffix));
      compareForms<T, Sums, 64>(named("sm_100a", "tcgen05.m64" + suffix)), ++compared;
    }
  };
  compare.operator()<cute::half_t, float>("k16.f16");
  compare.operator()<cute::bfloat16_t, float>("k16.bf16");
  compare.operator()<cute::tfloat32_t, float>("k8.tf32");
  compare.operator()<int8_t, int32_t>("k32.i8");
  compare.operator()<cute::float_e4m3_t, float>("k32.e4m3");
  compare.operator()<cute::float_e5m2_t, float>("k32.e5m2");
  compare.operator()<cute::float_e4m3_t, void>("k32.e4m3.scaled");
  compare.operator()<cute::float_e5m2_t, void>("k32.e5m2.scaled");
  compare.operator()<cute::float_e2m1_t, void>("k64.e2m1.scaled");
  EXPECT_EQ(compared,
            llvm::count_if(findTarget("sm_100a")->chip.matrixInstructions,
                           [](const auto &one) { return one.usesTensorMemory && !one.isSwapped; }));
}

//===----------------------------------------------------------------------===//
// Tensor memory
//===----------------------------------------------------------------------===//

/// CuTe counts in elements, with 2^16 cells to a lane.
int64_t byteOf(const CellLayout &cells, Bits index) {
  return int64_t{cells.addressOf(index)} * 4 + cells.bytes(index) % 4;
}

/// In a matrix of three strips, each instruction's part must lie as CuTe's does.
template <typename T, typename Fragment, int rows, int columns>
void compareCells() {
  auto theirs =
      Fragment::make(cute::Shape<cute::Shape<Int<rows>, Int<columns>>, Int<1>, Int<1>>{}).layout();
  for (bool transposed : {false, true}) {
    TileShape shape({3 * rows, columns});
    CellLayout ours(transposed ? shape.transposed() : shape, sizeof(T), rows, transposed);
    for (int row = 0; row < 3 * rows; ++row)
      for (int column = 0; column < columns; ++column) {
        int64_t first = byteOf(ours, ours.indexOf(row / rows * rows, 0));
        ASSERT_LT(first, ours.columns() * 4);
        ASSERT_EQ(byteOf(ours, ours.indexOf(row, column)) - first,
                  theirs(cute::make_coord(row % rows, column), 0, 0) * sizeof(T));
      }
  }
}

TEST(Cute, SumsAndOperandsInTensorMemory) {
  constexpr auto apart = umma::TmemAllocMode::NonInterleaved;
  forEach<64, 128>([](auto rows) {
    forEach<8, 96, 256>([](auto columns) {
      compareCells<float, umma::tmem_frg_1sm<float, int32_t, apart>, decltype(rows)::value,
                   columns>();
    });
    compareCells<uint16_t, umma::tmem_frg_1sm<uint16_t, uint16_t, apart>, rows, 64>();
    compareCells<uint8_t, umma::tmem_frg_1sm<uint8_t, uint8_t, apart>, rows, 128>();
  });
  compareCells<float, umma::tmem_frg_2sm<float>, 128, 256>();
}

TEST(Cute, ScalesInTensorMemory) {
  // One instruction takes one stretch of f8, or two of f4.
  auto compare = [](auto outers, auto each, auto isLeft) {
    constexpr int steps = 4 / each;
    using Shape = cute::Shape<cute::Shape<decltype(outers), cute::Shape<Int<32>, decltype(each)>>,
                              Int<1>, Int<steps>>;
    auto theirs = umma::tmem_sf_frg<uint8_t, 32, 1, isLeft>::make(Shape{}).layout();
    TileShape shape({outers, 8});
    CellLayout ours(isLeft ? shape : shape.transposed(), 1, 32, !isLeft);
    for (int outer = 0; outer < outers; ++outer)
      for (int stretch = 0; stretch < 8; ++stretch)
        for (int quarter = 0; quarter < 4; ++quarter)
          ASSERT_EQ(byteOf(ours, ours.indexOf(outer, stretch)) -
                        byteOf(ours, ours.indexOf(0, stretch / 4 * 4)) + (quarter * 32 << 18),
                    theirs(cute::make_coord(cute::make_coord(outer, quarter),
                                            cute::make_coord(0, stretch % each)),
                           0, stretch % 4 / each));
  };
  forEach<1, 2>([&](auto each) {
    compare(Int<128>{}, each, std::true_type{});
    forEach<128, 256>([&](auto columns) { compare(columns, each, std::false_type{}); });
  });
}

/// `Load` and `Store` must be the instructions that tilec plans for this layout.
template <typename Load, typename Store>
void compareTransfer(NVVM::Tcgen05LdStShape pattern, const CellLayout &cells,
                     const Layout &layout) {
  std::optional<blackwell::CellTransfer> ours = blackwell::CellTransfer::plan(cells, layout);
  ASSERT_TRUE(ours);
  ASSERT_EQ(ours->pattern, pattern);
  using Loaded = cute::Copy_Traits<Load>;
  using Stored = cute::Copy_Traits<Store>;
  int bits = 8 * int(cells.elementBytes), count = 1 << ours->elements.inputBits();
  ASSERT_EQ(count * bits, cute::size<1>(typename Loaded::DstLayout{}));
  for (int lane = 0; lane < 32; ++lane)
    for (int element = 0; element < count; ++element) {
      int64_t bit = 8 * byteOf(cells, layout.threads()(lane) ^ ours->elements(element));
      ASSERT_EQ(bit, typename Loaded::ValID{}(typename Loaded::DstLayout{}(lane, element * bits)));
      ASSERT_EQ(bit, typename Stored::ValID{}(typename Stored::SrcLayout{}(lane, element * bits)));
    }
  for (Bits warp = 0; warp < Bits{1} << layout.warps().size() && !cells.isInEachQuarter; ++warp)
    ASSERT_EQ(cells.lanes(layout.threads()(32 * warp)) / 32, warp % 4);
}

#define BOTH(form) cute::SM100_TMEM_LOAD_##form, cute::SM100_TMEM_STORE_##form

TEST(Cute, LoadsAndStores) {
  using enum NVVM::Tcgen05LdStShape;
  for (const MatrixInstruction &one : findTarget("sm_100a")->chip.matrixInstructions)
    for (unsigned warps : {4, 8}) {
      if (!one.usesTensorMemory)
        continue;
      SCOPED_TRACE(one.name.str());
      auto shapeOf = [&](int64_t width) {
        TileShape shape({128, width});
        return one.isSwapped ? shape.transposed() : shape;
      };
      auto cellsOf = [&](int64_t width, unsigned bytes) {
        return CellLayout(shapeOf(width), bytes, one.groupRows, one.isSwapped);
      };
      auto layoutOf = [&](int64_t width) {
        return accumulatorLayout(one, shapeOf(width), BlockShape::of(32, warps), true);
      };
      auto sums = [&]<typename Load, typename Store>(int64_t width) {
        if (std::optional<Layout> layout = layoutOf(width))
          compareTransfer<Load, Store>(SHAPE_16X256B, cellsOf(width, 4), *layout);
      };
      sums.operator()<BOTH(16dp256b1x)>(24);
      sums.operator()<BOTH(16dp256b2x)>(48);
      sums.operator()<BOTH(16dp256b4x)>(160);
      sums.operator()<BOTH(16dp256b8x)>(256);
      auto operand = [&]<typename Load, typename Store>(int64_t steps) {
        int64_t depth = steps * (one.isSwapped ? one.swapped() : one).k;
        compareTransfer<Load, Store>(
            SHAPE_16X128B, cellsOf(depth, 32 / one.k),
            operandLayout(one, one.leadingSide(), shapeOf(depth), layoutOf(64).value()));
      };
      operand.operator()<BOTH(16dp128b2x)>(3);
      operand.operator()<BOTH(16dp128b4x)>(2);
      operand.operator()<BOTH(16dp128b8x)>(4);
      operand.operator()<BOTH(16dp128b16x)>(16);
    }
  auto scales = [&]<typename Load, typename Store>(int64_t rows) {
    CellLayout cells(TileShape({rows, 4}), 1, 32, false);
    compareTransfer<Load, Store>(SHAPE_32X32B, cells,
                                 blackwell::layoutOfScales(cells, BlockShape::of(32, 4)));
  };
  scales.operator()<BOTH(32dp32b1x)>(160);
  scales.operator()<BOTH(32dp32b2x)>(192);
  scales.operator()<BOTH(32dp32b4x)>(128);
  scales.operator()<BOTH(32dp32b8x)>(256);
}

//===----------------------------------------------------------------------===//
// mma.sync
//===----------------------------------------------------------------------===//

/// The chip does not care which row, column or step of k is which, if all fragments agree.
struct Renaming {
  void pair(int64_t ours, int64_t theirs) {
    ASSERT_EQ(toTheirs.try_emplace(ours, theirs).first->second, theirs);
    ASSERT_EQ(toOurs.try_emplace(theirs, ours).first->second, ours);
  }
  bool isIdentity() const {
    return llvm::all_of(toOurs, [](auto x) { return x.first == x.second; });
  }
  std::map<int64_t, int64_t> toTheirs, toOurs;
};

Fragment::Step placeIn(const Fragment &fragment, Bits lane, Bits element) {
  TileShape shape({64, 64});
  Bits index = fragment.laneMap(shape)(lane) ^ fragment.elementMap(shape)(element);
  return {shape.coordinate(index, 0), shape.coordinate(index, 1)};
}

template <typename Op>
void compareMma(const Twine &name, bool isRenamed = false) {
  using Traits = cute::MMA_Traits<Op>;
  const MatrixInstruction &one = named("sm_120a", name);
  SCOPED_TRACE(name.str());
  Renaming rows, columns, depth;
  int packing = 1 + one.isPacked;
  // CuTe numbers an operand's elements with k slowest, and each of ours may hold two of them.
  auto compare = [&](const Fragment &ours, auto theirs, int64_t outers, Renaming &outer,
                     Renaming &inner, int each) {
    ASSERT_EQ(each << ours.elements.size(), cute::size<1>(theirs));
    for (int lane = 0; lane < 32; ++lane)
      for (int element = 0; element < cute::size<1>(theirs); ++element) {
        auto [first, second] = placeIn(ours, lane, element / each);
        outer.pair(first, theirs(lane, element) % outers);
        inner.pair(second * each + element % each, theirs(lane, element) / outers);
      }
  };
  compare(one.a, typename Traits::ALayout{}, one.m, rows, depth, packing);
  compare(one.b.transposed(), typename Traits::BLayout{}, one.n, columns, depth, packing);
  compare(one.c, typename Traits::CLayout{}, one.m, rows, columns, 1);
  if constexpr (requires { typename Traits::SFALayout; }) {
    compare(one.aScales, typename Traits::SFALayout{}, one.m, rows, depth, 32);
    compare(one.bScales.transposed(), typename Traits::SFBLayout{}, one.n, columns, depth, 32);
  }
  EXPECT_NE(rows.isIdentity() && columns.isIdentity() && depth.isIdentity(), isRenamed);
}

TEST(Cute, FragmentsOfWarps) {
  using namespace cute;
  using namespace cute::SM120::BLOCKSCALED;
  using E4 = float_e4m3_t;
  using E5 = float_e5m2_t;
  compareMma<SM80_16x8x16_F32F16F16F32_TN>("mma.m16n8k16.f16");
  compareMma<SM80_16x8x16_F32BF16BF16F32_TN>("mma.m16n8k16.bf16");
  compareMma<SM80_16x8x8_F32TF32TF32F32_TN>("mma.m16n8k8.tf32");
  compareMma<SM80_8x8x4_F64F64F64F64_TN>("mma.m8n8k4.f64");
  compareMma<SM90_16x8x8_F64F64F64F64_TN>("mma.m16n8k8.f64", /*isRenamed=*/true);
  for (StringRef suffix : {"", "+interleaved"}) {
    compareMma<SM80_16x8x32_S32S8S8S32_TN>("mma.m16n8k32.i8" + suffix, !suffix.empty());
    compareMma<SM120_16x8x32_TN<E4, E4, float>>("mma.m16n8k32.e4m3" + suffix, !suffix.empty());
    compareMma<SM120_16x8x32_TN<E5, E5, float>>("mma.m16n8k32.e5m2" + suffix, !suffix.empty());
  }
  compareMma<SM120_16x8x32_TN_VS<E4, E4, float, float_ue8m0_t, 32>>("mma.m16n8k32.e4m3.scaled");
  compareMma<SM120_16x8x32_TN_VS<E5, E5, float, float_ue8m0_t, 32>>("mma.m16n8k32.e5m2.scaled");
  compareMma<SM120_16x8x64_TN_VS<float_e2m1_t, float_e2m1_t, float, float_ue8m0_t, 32>>(
      "mma.m16n8k64.e2m1.scaled");
}

} // namespace
} // namespace mlir::tile

#endif
