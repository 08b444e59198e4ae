// Matrix instructions as data, and the layouts that follow from them.
#pragma once

#include "pipeline/layout/Layout.h"

#include "mlir/IR/BuiltinTypes.h"

#include <array>

namespace mlir::tile {

/// How one warp holds an operand of one instruction: the (row, column) that each bit of the
/// element's number and of the lane's number adds.
///
/// A matrix may have fewer rows or columns than the fragment. A bit that would step out of it adds
/// nothing, so 4 rows fill a fragment of 16 four times over, and the instruction computes four
/// equal copies of their results. 5 rows are padded to 8 like any tile's. What the padding holds
/// cannot spoil the rest, since a row of the result depends on no other row.
struct Fragment {
  using Step = std::array<int64_t, 2>;
  SmallVector<Step, 4> elements;
  SmallVector<Step, 6> lanes;

  Fragment transposed() const;
  /// Takes the element's number to an index of `shape`, whose last two dimensions are the matrix.
  LinearMap elementMap(const TileShape &shape) const;
  LinearMap laneMap(const TileShape &shape) const;
};

enum class Side : uint8_t { Left, Right };

enum class Issuer : uint8_t {
  Thread,    ///< A plain multiply-add.
  Warp,      ///< Operands in registers.
  Warpgroup, ///< Four warps, one above another, asynchronously; B, and perhaps A, in shared memory.
};

/// d[m, n] = c[m, n] + a[m, k] x b[k, n].
struct MatrixInstruction {
  StringRef name;
  Issuer issuer;
  StringRef operandType, accumulatorType;
  /// What one warp computes. A warpgroup's instruction also takes multiples of n.
  int64_t m, n, k;
  Fragment a, b, c;
  /// For one that sums in fewer bits than its accumulator's type has: the most of k that it may sum
  /// before that partial sum is added to a true accumulator. Otherwise 0.
  int64_t promotionDepth = 0;
  /// For a warpgroup's: the rows that one of the chip's instructions takes. Each warp has a
  /// quarter.
  int64_t groupRows = 64;
  /// Whether its sums, and an operand that is not in shared memory, lie in tensor memory. The
  /// fragments are then those in which threads load and store them.
  bool usesTensorMemory = false;
  /// Whether each byte of its operands holds two f4E2M1FN. Its k, and its stretch, count bytes.
  bool isPacked = false;
  /// Whether it takes subnormal operands and sums for zero.
  bool flushesSubnormals = false;
  /// Whether the chip computes the transpose, b' x a', so that the result's columns take its rows.
  /// The sizes and fragments above are still those of a x b.
  bool isSwapped = false;
  /// Whether a lane's two rows of the leading operand are neighbours. Where that operand's k runs
  /// down the columns of bytes, a read that transposes pairs of them then serves.
  bool isInterleaved = false;
  /// For one that applies block scales of f8E8M0FNU: how much of k shares one. Otherwise 0.
  int64_t scaleStretch = 0;
  /// The stretches are the columns of the left operand's scales, and the rows of the right one's.
  Fragment aScales = {}, bScales = {};
  /// For one that stands for several of the chip's: the name of that.
  StringRef madeOf = {};
  /// For how many of its steps along k a back end holds operands in registers.
  double stepsInFlight = 2;

  /// The same instruction with its operands the other way round.
  MatrixInstruction swapped() const;

  /// The operand that the chip takes as its own left one.
  Side leadingSide() const { return isSwapped ? Side::Right : Side::Left; }

  /// Whether that operand need not be in shared memory.
  bool takesFromThreads(Side side) const {
    return issuer != Issuer::Warpgroup || (side == leadingSide() && !scaleStretch);
  }

  /// For a warpgroup's: whether k may run down the columns of an operand in shared memory.
  bool readsDownColumns(unsigned elementBytes) const {
    return elementBytes == 2 || (elementBytes == 1 && groupRows == 128 && !isPacked);
  }

  /// Whether the element types are this instruction's, and `depth` is a multiple of its k. One for
  /// tf32 takes operands of f32 that `areTf32`.
  bool takes(VectorType lhs, VectorType rhs, VectorType acc, int64_t depth,
             bool areTf32 = false) const;
};

/// The instruction of last resort, which takes any types and shapes.
const MatrixInstruction &multiplyAdd();

constexpr unsigned warpgroupBits = 2;
/// Warpgroups that share rows each take at least this many columns.
constexpr unsigned warpgroupPanel = 64;

/// The layout of a product's result, or nothing if the block's warps cannot issue `instruction` on
/// it. `byRows` keeps each row within a warp where it can, so that the result can be the next
/// product's left operand as it is.
std::optional<Layout> accumulatorLayout(const MatrixInstruction &instruction,
                                        const TileShape &shape, BlockShape block, bool byRows);

/// How many sums the block's warps compute for each one that a result of `shape` has. That is over
/// 1 where fragments repeat rows or columns, or warps repeat each other.
double redundancyOf(const MatrixInstruction &instruction, const TileShape &shape, unsigned warps);

/// The layout that an operand of `shape` needs for a result in the layout `accumulator`.
Layout operandLayout(const MatrixInstruction &instruction, Side side, const TileShape &shape,
                     const Layout &accumulator);

/// Likewise for an operand's scales, where the instruction applies them.
Layout scaleLayout(const MatrixInstruction &instruction, Side side, const TileShape &shape,
                   const Layout &accumulator);

/// Takes an index of the result to that of the operand's element at k = 0.
LinearMap operandMap(Side side, const TileShape &result, const TileShape &operand);

} // namespace mlir::tile
