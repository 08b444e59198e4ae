// AMD's matrix instructions, from the CDNA 3 ISA guide's "Matrix Arithmetic Instructions".
#include "simulator/models/Habits.h"
#include "simulator/models/Models.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile::sim {
namespace {
constexpr unsigned mfmaLanes = 64;

/// One square product. A lane holds a run of k from one row of A and from one column of B. Of the
/// result it holds runs of four rows, or of f64 single rows, in one column.
struct Mfma {
  void operator()(Call &call) const {
    for (unsigned modifier = 3; modifier < call.op->getNumOperands(); ++modifier)
      requireModelled(call, !read<uint64_t>(call.operand(modifier)), "broadcasts");
    call.thread.together(mfmaLanes, [&](ArrayRef<Call *> lanes) { multiply(lanes); });
  }

  void multiply(ArrayRef<Call *> lanes) const {
    unsigned groups = mfmaLanes / size, run = depth / groups;
    const Habits &habits = habitsOf(lanes[0]->thread.machine().chip);
    Product product(size, size, depth, reader, reader.bytes == 2 ? habits.narrowAdder : Adder());
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0; i < run; ++i) {
        product.setA(lane % size, lane / size * run + i, reader(own->operand(0U), i));
        product.setB(lane / size * run + i, lane % size, reader(own->operand(1U), i));
      }
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0; i < size / groups; ++i) {
        unsigned sumBytes = std::max(4U, reader.bytes), rows = reader.bytes == 8 ? 1 : 4;
        std::copy_n(own->operand(2U) + i * sumBytes, sumBytes, own->result() + i * sumBytes);
        product.addTo(own->result(), i, (i / rows * groups + lane / size) * rows + i % rows,
                      lane % size);
      }
  }

  unsigned size, depth;
  ElementReader reader;
};

/// gfx950's product of 16 x 128 by 128 x 16, as AMD's emulator rocjitsu has it. The four lanes of a
/// row take turns at 16 bytes of it, and each has the scale of one quarter of it.
class ScaledMfma {
public:
  explicit ScaledMfma(Builder b)
      : readers{ElementReader(b.getType<Float8E4M3FNType>()),
                ElementReader(b.getType<Float8E5M2Type>()),
                ElementReader(b.getType<Float4E2M1FNType>())} {}

  void operator()(Call &call) const {
    for (unsigned side : {0, 1})
      requireModelled(call, llvm::is_contained({0, 1, fp4}, formatOf(call, side)),
                      "floats of 6 bits");
    call.thread.together(mfmaLanes, [&](ArrayRef<Call *> lanes) { multiply(lanes); });
  }

private:
  static constexpr unsigned size = 16, depth = 128, stretch = 32;
  static constexpr int fp4 = 4;

  static int formatOf(const Call &call, unsigned side) { return read<int>(call.operand(3 + side)); }

  double elementOf(ArrayRef<Call *> lanes, unsigned side, unsigned row, unsigned k) const {
    int format = formatOf(*lanes[0], side);
    unsigned run = format == fp4 ? 32 : 16, runs = mfmaLanes / size;
    const std::byte *words = lanes[k / run % runs * size + row]->operand(side);
    unsigned place = k / run / runs * run + k % run;
    double value = format == fp4 ? readers[2].nibble(words, place) : readers[format](words, place);
    const Call &holder = *lanes[k / stretch * size + row];
    return value *
           scaleAt(holder.operand(6 + 2 * side) + read<unsigned>(holder.operand(5 + 2 * side)));
  }

  void multiply(ArrayRef<Call *> lanes) const {
    Product product(size, size, depth, readers[0], Adder());
    for (unsigned row = 0; row < size; ++row)
      for (unsigned k = 0; k < depth; ++k) {
        product.setA(row, k, elementOf(lanes, 0, row, k));
        product.setB(k, row, elementOf(lanes, 1, row, k));
      }
    for (auto [lane, own] : llvm::enumerate(lanes))
      for (unsigned i = 0; i < 4; ++i)
        write(own->result(),
              product.addTo(read<uint32_t>(own->operand(2U), i), lane / size * 4 + i, lane % size),
              i);
  }

  std::array<ElementReader, 3> readers;
};
} // namespace

Model findMfmaModel(Operation *op) {
  if (isa<ROCDL::mfma_scale_f32_16x16x128_f8f6f4>(op))
    return ScaledMfma(Builder(op));
  static const llvm::Regex form(
      R"(^rocdl\.mfma\.[fi][36][24]\.(16x16|32x32)x([0-9]+)\.?(f16|bf16|bf16\.1k|x?f32|f64|i8|fp8\.fp8|bf8\.bf8)$)");
  SmallVector<StringRef> parts;
  if (!form.match(op->getName().getStringRef(), &parts))
    return nullptr;
  Builder b(op);
  bool isFnuz = habitsOf(targetOf(op)->chip).hasFnuz;
  Type element = llvm::StringSwitch<Type>(parts[3])
                     .Case("f16", b.getF16Type())
                     .Case("f32", b.getF32Type())
                     .Case("xf32", b.getTF32Type())
                     .Case("f64", b.getF64Type())
                     .Case("i8", b.getI8Type())
                     .Case("fp8.fp8", isFnuz ? Type(b.getType<Float8E4M3FNUZType>())
                                             : b.getType<Float8E4M3FNType>())
                     .Case("bf8.bf8", isFnuz ? Type(b.getType<Float8E5M2FNUZType>())
                                             : b.getType<Float8E5M2Type>())
                     .Default(b.getBF16Type());
  Mfma mfma{parts[1] == "16x16" ? 16U : 32U, unsigned(std::stoi(parts[2].str())),
            ElementReader(element)};
  // The forms that multiply several blocks at once hold more than this.
  bool isSingle =
      sizeOf(op->getOperand(0).getType()) * mfmaLanes == mfma.size * mfma.depth * mfma.reader.bytes;
  return isSingle ? Model(mfma) : nullptr;
}

} // namespace mlir::tile::sim
