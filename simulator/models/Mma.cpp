// NVIDIA's warp-wide matrix instructions, from the PTX ISA's "Warp Level Matrix Multiply-Accumulate
// Instructions". A lane's *group* is its number over four, and its *place* is the remainder.
#include "simulator/models/Habits.h"
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile::sim {

constexpr unsigned warpSize = 32, rowBytes = 16;

/// Null for a type that has no model.
static Type elementType(MLIRContext *context, StringRef name) {
  Builder b(context);
  return llvm::StringSwitch<Type>(name)
      .Case("s8", b.getI8Type())
      .Case("e4m3", b.getType<Float8E4M3FNType>())
      .Case("e5m2", b.getType<Float8E5M2Type>())
      .Case("e2m1", b.getType<Float4E2M1FNType>())
      .Case("f16", b.getF16Type())
      .Case("bf16", b.getBF16Type())
      .Case("tf32", b.getTF32Type())
      .Case("f64", b.getF64Type())
      .Default(nullptr);
}

namespace {
/// One mma.sync of 8 columns. Its operands are the registers of A, of B and of C. A register holds
/// one f64, or else a word of elements.
struct Mma {
  void operator()(Call &call) const {
    call.thread.together(warpSize, [&](ArrayRef<Call *> lanes) { multiply(lanes); });
  }

  Adder adderOf(const Habits &habits) const {
    Adder adder =
        reader.bytes == 1 && habits.f8Adder.products ? habits.f8Adder : habits.narrowAdder;
    // It adds as many bytes of operands at a time, whatever their type.
    adder.products = std::min(habits.narrowAdder.products * 2 / reader.bytes, depth);
    return adder;
  }

  /// After C come a word of scales for each operand, which byte of it is the first, and which of
  /// each quad's lanes give it: two for A's two rows, and one for B's column.
  double scaleOf(ArrayRef<Call *> lanes, unsigned side, unsigned outer, unsigned k) const {
    if (!isScaled)
      return 1;
    unsigned first = 10 + 3 * side;
    auto selector = [&](unsigned number) {
      return read<uint16_t>(lanes[0]->operand(first + number));
    };
    unsigned place = side ? selector(2) : 2 * selector(2) + outer / 8, count = depth / 32;
    if (place > 3 || selector(1) % count || selector(1) > 3)
      throw Fault(lanes[0]->op, "out of bounds: {0} selects scales that no lane has",
                  lanes[0]->thread.name());
    return scaleAt(lanes[outer % 8 * 4 + place]->operand(first) + selector(1) + k / 32);
  }

  void multiply(ArrayRef<Call *> lanes) const {
    bool isPacked = depth == 64;
    unsigned each = std::max(1U, 4 / reader.bytes) << isPacked, halves = rows / 8;
    unsigned ofB = depth / (4 * each), ofA = halves * ofB;
    // No measurement says how scaled terms are aligned, so their sum is exact.
    Product product(rows, 8, depth, reader,
                    isScaled ? Adder{} : adderOf(habitsOf(lanes[0]->thread.machine().chip)));
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0, group = lane / 4, place = lane % 4; i < each; ++i) {
        auto element = [&](unsigned number) {
          return isPacked ? reader.nibble(own->operand(number), i)
                          : reader(own->operand(number), i);
        };
        for (unsigned number = 0; number < ofA; ++number) {
          unsigned row = group + number % halves * 8, k = (place + number / halves * 4) * each + i;
          product.setA(row, k, element(number) * scaleOf(lanes, 0, row, k));
        }
        for (unsigned number = 0; number < ofB; ++number) {
          unsigned k = (place + number * 4) * each + i;
          product.setB(k, group, element(ofA + number) * scaleOf(lanes, 1, group, k));
        }
      }
    unsigned sumBytes = std::max(4U, reader.bytes);
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0; i < 2 * halves; ++i) {
        std::copy_n(own->operand(ofA + ofB + i), sumBytes, own->result() + i * sumBytes);
        product.addTo(own->result(), i, lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2);
      }
  }

  unsigned rows, depth;
  ElementReader reader;
  bool isScaled = false;
};
} // namespace

static Model modelOf(NVVM::MmaOp op) {
  Type sum = op.getOperandC()[0].getType();
  std::optional<NVVM::MMATypes> type = op.getMultiplicandAPtxType();
  Type element = sum.isF64() ? sum
                 : type      ? elementType(op.getContext(), stringifyEnum(*type))
                             : nullptr;
  if (element && type == op.getMultiplicandBPtxType() && sum.isIntOrFloat() &&
      op.getShape().getM() == (sum.isF64() ? 8 : 16) &&
      op.getIntOverflowBehavior() != NVVM::MMAIntOverflow::satfinite)
    return Mma{unsigned(op.getShape().getM()), unsigned(op.getShape().getK()),
               ElementReader(element)};
  return [](Call &call) { requireModelled(call, false, "these types or this shape"); };
}

static Model modelOf(LLVM::CallIntrinsicOp op) {
  static const llvm::Regex form(
      R"(^llvm\.nvvm\.mma\.m16n8k([0-9]+)\.row\.col\.(f64|f32\.(e4m3|e5m2)\.\3\.f32)$)");
  static const llvm::Regex scaledForm(
      R"(^llvm\.nvvm\.mma\.block\.scale\.m16n8k(32\.row\.col\.mxf8f6f4\.scale\.1x|64\.row\.col\.mxf4\.scale\.2x))"
      R"(\.f32\.(e4m3|e5m2|e2m1)\.\2\.f32\.ue8m0$)");
  SmallVector<StringRef> parts;
  if (scaledForm.match(op.getIntrin(), &parts) &&
      parts[1].starts_with("64") == (parts[2] == "e2m1"))
    return Mma{16, unsigned(std::stoi(parts[1].str())),
               ElementReader(elementType(op.getContext(), parts[2])), /*isScaled=*/true};
  if (!form.match(op.getIntrin(), &parts))
    return nullptr;
  return Mma{16, unsigned(std::stoi(parts[1].str())),
             ElementReader(elementType(op.getContext(), parts[parts[3].empty() ? 2 : 3]))};
}

/// Each of the first lanes gives the address of one row of an 8x8 matrix of 16-bit elements. A lane
/// holds two neighbours from the row of its group, or from that column if it is transposed. `move`
/// gets each element's lane, its matrix, which of the two it is, and its place in memory.
template <typename Op>
static void moveMatrices(Op op, Call &call, unsigned matrices,
                         function_ref<void(Call &, unsigned, unsigned, std::byte *)> move) {
  requireModelled(call, op.getEltType() == NVVM::LdStMatrixEltType::B16, "elements of 8 bits");
  call.thread.together(warpSize, [&](ArrayRef<Call *> lanes) {
    SmallVector<std::byte *, warpSize> rows;
    for (Call *own : lanes.take_front(8 * matrices)) {
      uint64_t address = (*own)[op.getPtr()];
      count(*own, true, address, rowBytes, rowBytes);
      rows.push_back(
          own->thread.touch(true, address, rowBytes, rowBytes, isa<NVVM::StMatrixOp>(op)));
    }
    bool transposed = op.getLayout() == NVVM::MMALayout::col;
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0; i < 2 * matrices; ++i) {
        unsigned row = lane / 4, column = lane % 4 * 2 + i % 2;
        if (transposed)
          std::swap(row, column);
        move(*own, i / 2, i % 2, rows[i / 2 * 8 + row] + 2 * column);
      }
  });
}

static void loadMatrices(NVVM::LdMatrixOp op, Call &call) {
  moveMatrices(op, call, op.getNum(), [](Call &own, unsigned matrix, unsigned half, std::byte *at) {
    write(own.result(), read<uint16_t>(at), 2 * matrix + half);
  });
}

static void storeMatrices(NVVM::StMatrixOp op, Call &call) {
  moveMatrices(op, call, op.getSources().size(),
               [&](Call &own, unsigned matrix, unsigned half, std::byte *at) {
                 write(at, read<uint16_t>(own.operand(op.getSources(), matrix), half));
               });
}

Model findMmaModel(Operation *op) {
  return llvm::TypeSwitch<Operation *, Model>(op)
      .Case<NVVM::MmaOp, LLVM::CallIntrinsicOp>([](auto op) { return modelOf(op); })
      .Default([](Operation *op) { return chooseModel(op, loadMatrices, storeMatrices); });
}

} // namespace mlir::tile::sim
