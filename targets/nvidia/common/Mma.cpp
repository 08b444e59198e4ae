// mma.sync, and the ldmatrix and stmatrix that move its fragments.
#include "pipeline/analysis/LayoutRules.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/nvidia/common/Rules.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::nvidia {

static Type structOf(Type member, size_t count) {
  return LLVM::LLVMStructType::getLiteral(member.getContext(), SmallVector<Type>(count, member));
}

static SmallVector<Value> membersOf(ImplicitLocOpBuilder &b, Value value) {
  auto type = dyn_cast<LLVM::LLVMStructType>(value.getType());
  if (!type)
    return {value};
  return llvm::map_to_vector(llvm::seq(type.getBody().size()), [&](int64_t member) -> Value {
    return LLVM::ExtractValueOp::create(b, value, member);
  });
}

StringRef ptxTypeOf(Type element) {
  return llvm::TypeSwitch<Type, StringRef>(element)
      .Case([](IntegerType) { return "s8"; })
      .Case([](Float8E4M3FNType) { return "e4m3"; })
      .Case([](Float8E5M2Type) { return "e5m2"; })
      .Case([](Float16Type) { return "f16"; })
      .Case([](BFloat16Type) { return "bf16"; })
      .Case([](Float32Type) { return "tf32"; })
      .Default([](Type) { return "f64"; });
}

static SmallVector<Value> mmaOperand(ArithBuilder &b, ValueRange elements) {
  Type element = elements[0].getType();
  if (element.isF64())
    return elements;
  return llvm::map_to_vector(toWords(b, elements), [&](Value word) -> Value {
    return element.isF16() ? LLVM::BitcastOp::create(b, VectorType::get(2, element), word) : word;
  });
}

/// An operand's scales are the first bytes of a word, in the first lanes of each quad.
static void addScaleOperands(ArithBuilder &b, ValueRange scales, SmallVectorImpl<Value> &operands) {
  constexpr int64_t ones = 0x7F7F;
  Value word =
      scales.empty() ? b.i32(ones) : b.convertUnsigned(toWords(b, scales)[0], b.getI32Type());
  Value first = b.constant(b.getI16Type(), 0);
  llvm::append_values(operands, word, first, first);
}

static std::string scaledIntrinsicOf(const MatrixInstruction &instruction, StringRef type) {
  return llvm::formatv("llvm.nvvm.mma.block.scale.{0}.f32.{1}.{1}.f32.ue8m0",
                       instruction.isPacked ? "m16n8k64.row.col.mxf4.scale.2x"
                                            : "m16n8k32.row.col.mxf8f6f4.scale.1x",
                       instruction.isPacked ? "e2m1" : type);
}

SmallVector<Value> issueMma(ImplicitLocOpBuilder &builder, const MatrixInstruction &instruction,
                            const Fragments &operands) {
  auto [lhs, rhs, acc, lhsScales, rhsScales] = operands;
  if (instruction.isSwapped)
    return issueMma(builder, instruction.swapped(), {rhs, lhs, acc, rhsScales, lhsScales});
  using NVVM::MMALayout;
  ArithBuilder b(builder.getLoc(), builder);
  Type element = lhs[0].getType(), result = structOf(acc[0].getType(), acc.size());
  StringRef name = ptxTypeOf(element);
  SmallVector<Value> a = mmaOperand(b, lhs), others = mmaOperand(b, rhs);
  auto call = [&](const std::string &intrinsic) {
    llvm::append_range(a, others), llvm::append_range(a, acc);
    if (instruction.scaleStretch)
      addScaleOperands(b, lhsScales, a), addScaleOperands(b, rhsScales, a);
    return membersOf(
        b, LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr(intrinsic), a).getResults());
  };
  if (instruction.scaleStretch)
    return call(scaledIntrinsicOf(instruction, name));
  // NVVM's op refuses f8, and f64 in 16 rows.
  if (name.starts_with("e") || (element.isF64() && instruction.m == 16))
    return call(
        llvm::formatv("llvm.nvvm.mma.m16n8k{0}.row.col.{1}", instruction.k,
                      element.isF64() ? name.str() : ("f32." + name + "." + name + ".f32").str()));
  NVVM::MMATypes type = *NVVM::symbolizeMMATypes(name);
  auto overflow = element.isInteger() ? std::optional(NVVM::MMAIntOverflow::wrapped) : std::nullopt;
  return membersOf(b, NVVM::MmaOp::create(b, result, a, others, acc,
                                          {instruction.m, instruction.n, instruction.k},
                                          std::nullopt, overflow, std::array{type, type},
                                          std::array{MMALayout::row, MMALayout::col}));
}

namespace {
/// ldmatrix reads 8 rows of 16 bytes, whose addresses 8 lanes give, and hands each lane a word.
struct MatrixLoad {
  SmallVector<Bits> word; ///< The register bits within that word.
  SmallVector<Bits> rows; ///< The index bits that number the rows.
  SmallVector<Bits>
      matrices; ///< Up to two register bits that number the matrices of one instruction.
  bool transposed = false;
};
} // namespace

/// Whether these index bits, in order and alone, make up the low 16 bytes of the offset.
static bool spanRow(ArrayRef<Bits> bits, const LinearMap &offsets, unsigned elementBytes) {
  Bits inRow = maxAccessBytes / elementBytes - 1;
  LinearMap row(bits);
  return row.then(offsets) == LinearMap(splitBits(inRow)) &&
         llvm::none_of(splitBits(((Bits{1} << offsets.inputBits()) - 1) & ~row.reach()),
                       [&](Bits other) { return offsets(other) & inRow; });
}

/// If a lane holds both bytes of each 16 bits in memory, a transposing read moves them as one.
static bool transposePairsOfBytes(MatrixLoad &plan, const Layout &layout, const LinearMap &offsets,
                                  Bits free) {
  ArrayRef<Bits> quad = layout.lanes().take_front(2), quads = layout.lanes().drop_front(2);
  Bits neighbour = quads[0] / 2, nextRow = plan.word[0];
  if (!(neighbour & free) || !spanRow({neighbour, quads[0], quads[1], quads[2]}, offsets, 1))
    return false;
  plan = {.word = {neighbour, nextRow}, .rows = {nextRow, quad[0], quad[1]}, .transposed = true};
  return true;
}

/// Whether `tile` becomes what mma itself takes as its left operand.
static bool feedsLeftOperand(Value tile, const Target &target) {
  return llvm::any_of(tile.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<MmaOp>(user)
               ? use.getOperandNumber() == unsigned(instructionOf(user, target)->leadingSide())
               : isa<vector::TransposeOp>(user) && feedsLeftOperand(user->getResult(0), target);
  });
}

static std::optional<MatrixLoad> planMatrixLoad(BufferType buffer, const Layout &layout,
                                                BlockShape block, bool isLeftOperand) {
  unsigned bytes = storageBytes(buffer.getTile());
  LinearMap offsets = buffer.getOffsets();
  Bits free = layout.registerBits() & layout.shape().evenBits();
  if (bytes > 4 || layout.hasIdleThreads(block))
    return std::nullopt;

  ArrayRef<Bits> quad = layout.lanes().take_front(2), quads = layout.lanes().drop_front(2);
  MatrixLoad plan;
  for (Bits bit = quad[0] / (4 / bytes); bit && bit < quad[0]; bit *= 2)
    plan.word.push_back(bit);
  if (LinearMap(plan.word).reach() & ~free || plan.word.size() != llvm::Log2_32(4 / bytes))
    return std::nullopt;
  auto wordsOfQuad = llvm::to_vector(llvm::concat<const Bits>(ArrayRef(plan.word), quad));
  if (spanRow(wordsOfQuad, offsets, bytes))
    plan.rows.assign(quads.begin(), quads.end());
  else if (plan.transposed = bytes == 2 && spanRow(quads, offsets, bytes); plan.transposed)
    plan.rows = wordsOfQuad;
  else if (bytes != 1 || !transposePairsOfBytes(plan, layout, offsets, free))
    return std::nullopt;

  // mma takes its operand in consecutive registers, so load those together and in their order.
  free &= ~LinearMap(plan.word).reach();
  SmallVector<Bits> wanted{quad[1] * 2};
  if (isLeftOperand)
    wanted.insert(wanted.begin(), quads[2] * 2);
  llvm::append_range(wanted, splitBits(free));
  for (Bits bit : wanted)
    if (plan.matrices.size() < 2 && bit & free)
      plan.matrices.push_back(bit), free &= ~bit;
  return plan;
}

static SharedAddressing rowsOf(Distributor &d, SharedBuffer buffer, const MatrixLoad &plan,
                               const Layout &layout) {
  SmallVector<Bits> addressed = plan.rows;
  llvm::append_range(addressed, plan.matrices);
  addressed.resize(d.block.laneBits);
  llvm::append_range(addressed, layout.warps());
  return {d, buffer, buffer.type.getOffsets(), LinearMap(addressed)};
}

void storeMatrices(Distributor &d, SharedBuffer buffer, const Registers &tile) {
  std::optional<MatrixLoad> plan =
      planMatrixLoad(buffer.type, tile.layout, d.block, /*isLeftOperand=*/false);
  if (!plan || tile.layout.threads().ignored())
    return SharedTransfer{buffer, buffer.type.getOffsets()}.store(d, tile);
  SharedAddressing addressing = rowsOf(d, buffer, *plan, tile.layout);
  LinearMap stored(llvm::to_vector(llvm::concat<Bits>(plan->word, plan->matrices)));
  for (Bits first : tile.layout.registers(stored.reach())) {
    Value address = addressing.address(first);
    NVVM::StMatrixOp::create(d.b, address, toWords(d.b, tile.gather(first, stored)),
                             plan->transposed ? NVVM::MMALayout::col : NVVM::MMALayout::row,
                             NVVM::LdStMatrixShapeAttr::get(d.b.getContext(), 8, 8),
                             NVVM::LdStMatrixEltType::B16);
  }
}

bool loadMatrices(LoadSharedOp op, Distributor &d) {
  Registers &tile = d[op];
  std::optional<MatrixLoad> plan = planMatrixLoad(op.getBuffer().getType(), tile.layout, d.block,
                                                  feedsLeftOperand(op, d.target));
  if (!plan)
    return false;
  SharedAddressing addressing = rowsOf(d, d.bufferOf(op.getBuffer()), *plan, tile.layout);
  ArithBuilder &b = d.b;
  LinearMap loaded(llvm::to_vector(llvm::concat<Bits>(plan->word, plan->matrices)));
  unsigned count = 1U << plan->matrices.size();
  for (Bits first : tile.layout.registers(loaded.reach())) {
    Value words = NVVM::LdMatrixOp::create(
        b, count == 1 ? b.getI32Type() : structOf(b.getI32Type(), count), addressing.address(first),
        count, plan->transposed ? NVVM::MMALayout::col : NVVM::MMALayout::row,
        NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8), NVVM::LdStMatrixEltType::B16);
    tile.scatter(first, loaded, fromWords(b, membersOf(b, words), op.getType().getElementType()));
  }
  return true;
}

} // namespace mlir::tile::nvidia
