// AMD's matrix instructions, from the CDNA 3 ISA guide's "Matrix Arithmetic Instructions".
#include "simulator/models/Habits.h"
#include "simulator/models/Models.h"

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
} // namespace

Model findMfmaModel(Operation *op) {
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
