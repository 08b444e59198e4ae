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

  void multiply(ArrayRef<Call *> lanes) const {
    unsigned each = std::max(1U, 4 / reader.bytes), halves = rows / 8;
    unsigned ofB = depth / (4 * each), ofA = halves * ofB;
    Product product(rows, 8, depth, reader, adderOf(habitsOf(lanes[0]->thread.machine().chip)));
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0, group = lane / 4, place = lane % 4; i < each; ++i) {
        for (unsigned number = 0; number < ofA; ++number)
          product.setA(group + number % halves * 8, (place + number / halves * 4) * each + i,
                       reader(own->operand(number), i));
        for (unsigned number = 0; number < ofB; ++number)
          product.setB((place + number * 4) * each + i, group,
                       reader(own->operand(ofA + number), i));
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
  SmallVector<StringRef> parts;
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
