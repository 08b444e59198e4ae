// The simt dialect in SPIR-V.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "targets/spirv/Lowering.h"

namespace mlir::tile::spv {

using Builder = ImplicitLocOpBuilder;
using Results = SmallVector<Value>;
constexpr auto relaxed = spirv::MemorySemantics::None;

Value recast(Builder &b, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    return spirv::BitcastOp::create(b, type, value);
  Value bits = recast(b, value, b.getIntegerType(from.getIntOrFloatBitWidth()));
  return recast(
      b, spirv::UConvertOp::create(b, b.getIntegerType(type.getIntOrFloatBitWidth()), bits), type);
}

Value joinHalves(ImplicitLocOpBuilder &b, Value low, Value high) {
  Value halves = spirv::CompositeConstructOp::create(b, VectorType::get(2, low.getType()),
                                                     ValueRange{low, high});
  return spirv::BitcastOp::create(b, b.getI64Type(), halves);
}

static Value globalPointer(Builder &b, Value address, Type type) {
  using enum spirv::StorageClass;
  return spirv::ConvertUToPtrOp::create(
      b, spirv::PointerType::get(type, isOpenCl(b) ? CrossWorkgroup : PhysicalStorageBuffer),
      address);
}

/// The pointer for a load or a store. Only a member of a block can be decorated as coherent.
static Value accessPointer(Builder &b, Operation *access, Value address, Type type) {
  if (!access->hasAttr(coherentAttribute) || isProfile(b))
    return globalPointer(b, address, type);
  spirv::StructType::MemberDecorationInfo coherent(0, spirv::Decoration::Coherent, b.getUnitAttr());
  Value block = globalPointer(b, address, spirv::StructType::get(type, 0, coherent));
  return spirv::AccessChainOp::create(b, block, constant(b, b.getI32Type(), 0));
}

static Value arrayOf(Builder &b, Value pointer) {
  auto kernel = b.getInsertionBlock()->getParent()->getParentOfType<spirv::FuncOp>();
  return *llvm::find_if(kernel.getOps<spirv::VariableOp>(), [&](Operation *variable) {
    return getInteger(variable, spaceAttribute) == simt::spaceOf(pointer);
  });
}

/// Outside global memory, the word that is `skipped` after the one at `pointer`, which is now
/// `address`.
static Value wordPointer(Builder &b, Value pointer, Value address, int64_t skipped = 0) {
  Type i32 = b.getI32Type();
  Value word = spirv::ShiftRightLogicalOp::create(b, address, constant(b, i32, 2));
  word = b.createOrFold<spirv::IAddOp>(word, constant(b, i32, skipped));
  return simt::isShared(pointer) ? sharedPointer(b, i32, word)
                                 : spirv::AccessChainOp::create(b, arrayOf(b, pointer), word);
}

static Value bitsWithinWord(Builder &b, Value address) {
  Value bytes = spirv::BitwiseAndOp::create(b, address, constant(b, b.getI32Type(), 3));
  return spirv::IMulOp::create(b, bytes, constant(b, b.getI32Type(), 8));
}

static Type joinedType(TypeRange words) {
  return words.size() == 1 ? words[0] : VectorType::get(int64_t(words.size()), words[0]);
}

template <typename Op>
static Op aligned(Op op, TypeRange words) {
  op.setMemoryAccess(spirv::MemoryAccess::Aligned);
  op.setAlignment(words.size() * words[0].getIntOrFloatBitWidth() / 8);
  return op;
}

/// Whether one instruction makes the access, whatever its width.
static bool isWhole(Builder &b, Value pointer) {
  return simt::isGlobal(pointer) || (simt::isShared(pointer) && isProfile(b));
}

/// Makes such an access, by `build` from its pointer.
static auto accessWhole(Builder &b, Operation *op, Value address, TypeRange words, auto build) {
  Type type = joinedType(words);
  if (simt::isGlobal(op->getOperand(0))) {
    auto access = aligned(build(accessPointer(b, op, address, type)), words);
    return op->hasAttr(coherentAttribute) ? sharedWithOthers(access) : access;
  }
  Value shift = constant(b, b.getI32Type(), llvm::Log2_32(words.size() * storageBytes(words[0])));
  Value index = spirv::ShiftRightLogicalOp::create(b, address, shift);
  return sharedWithOthers(build(sharedPointer(b, type, index)));
}

Value loadWord(Builder &b, Value address) {
  Type i32 = b.getI32Type();
  return aligned(spirv::LoadOp::create(b, globalPointer(b, address, i32)), i32);
}

static Results sharedMemory(simt::SharedMemoryOp, simt::SharedMemoryOp::Adaptor, Builder &b) {
  return {constant(b, b.getI32Type(), 0)};
}

static Results address(simt::AddressOp op, simt::AddressOp::Adaptor operands, Builder &b) {
  Value sum = operands.getBase();
  for (Value offset :
       {operands.getUniform(), operands.getLane(), constant(b, sum.getType(), op.getImmediate())})
    sum = b.createOrFold<spirv::IAddOp>(sum, offset);
  return {sum};
}

static Results lowBits(simt::LowBitsOp op, simt::LowBitsOp::Adaptor operands, Builder &b) {
  return {recast(b, operands.getAddress(), op.getType())};
}

static Results load(simt::LoadOp op, simt::LoadOp::Adaptor operands, Builder &b) {
  TypeRange types = op.getResultTypes();
  Value address = operands.getAddress();
  Results words;
  if (isWhole(b, op.getAddress())) {
    Value all = accessWhole(b, op, address, types,
                            [&](Value pointer) { return spirv::LoadOp::create(b, pointer); });
    for (int32_t number = 0; number < int32_t(types.size()); ++number)
      words.push_back(types.size() == 1 ? all : spirv::CompositeExtractOp::create(b, all, number));
    return words;
  }
  for (auto [number, type] : llvm::enumerate(types)) {
    Value word =
        spirv::LoadOp::create(b, wordPointer(b, op.getAddress(), address, int64_t(number)));
    if (type != word.getType())
      word =
          recast(b, spirv::ShiftRightLogicalOp::create(b, word, bitsWithinWord(b, address)), type);
    words.push_back(word);
  }
  return words;
}

static Results store(simt::StoreOp op, simt::StoreOp::Adaptor operands, Builder &b) {
  ValueRange words = operands.getWords();
  Value address = operands.getAddress();
  Type i32 = b.getI32Type(), type = joinedType(words.getTypes());
  if (isWhole(b, op.getAddress())) {
    Value all = words.size() == 1 ? words[0] : spirv::CompositeConstructOp::create(b, type, words);
    accessWhole(b, op, address, words.getTypes(),
                [&](Value pointer) { return spirv::StoreOp::create(b, pointer, all); });
  } else if (words[0].getType() == i32) {
    for (auto [number, word] : llvm::enumerate(words))
      spirv::StoreOp::create(b, wordPointer(b, op.getAddress(), address, int64_t(number)), word);
  } else {
    Value pointer = wordPointer(b, op.getAddress(), address), shift = bitsWithinWord(b, address);
    auto placed = [&](Value x) {
      return spirv::ShiftLeftLogicalOp::create(b, recast(b, x, i32), shift);
    };
    Value others = spirv::NotOp::create(b, placed(constant(b, type, -1)));
    if (!simt::isShared(op.getAddress())) {
      Value kept = spirv::BitwiseAndOp::create(b, spirv::LoadOp::create(b, pointer), others);
      spirv::StoreOp::create(b, pointer, spirv::BitwiseOrOp::create(b, kept, placed(words[0])));
      return {};
    }
    // Another thread may be writing the rest of the word.
    spirv::AtomicAndOp::create(b, i32, pointer, spirv::Scope::Workgroup, relaxed, others);
    spirv::AtomicOrOp::create(b, i32, pointer, spirv::Scope::Workgroup, relaxed, placed(words[0]));
  }
  return {};
}

static Value atomicPointer(Builder &b, Value pointer, Value address, Type type) {
  return simt::isGlobal(pointer) ? globalPointer(b, address, type)
                                 : wordPointer(b, pointer, address);
}

template <typename Op>
static Value update(Builder &b, Value pointer, Value value) {
  return Op::create(b, value.getType(), pointer, spirv::Scope::Device, relaxed, value);
}

static Results atomic(simt::AtomicOp op, simt::AtomicOp::Adaptor operands, Builder &b) {
  using enum arith::AtomicRMWKind;
  using namespace spirv;
  static const DenseMap<arith::AtomicRMWKind, Value (*)(Builder &, Value, Value)> instructions{
      {addi, update<AtomicIAddOp>}, {assign, update<AtomicExchangeOp>},
      {andi, update<AtomicAndOp>},  {ori, update<AtomicOrOp>},
      {xori, update<AtomicXorOp>},  {maxs, update<AtomicSMaxOp>},
      {maxu, update<AtomicUMaxOp>}, {mins, update<AtomicSMinOp>},
      {minu, update<AtomicUMinOp>}};
  return {instructions.at(op.getKind())(
      b, atomicPointer(b, op.getAddress(), operands.getAddress(), op.getType()),
      operands.getValue())};
}

static Results compareExchange(simt::CompareExchangeOp op,
                               simt::CompareExchangeOp::Adaptor operands, Builder &b) {
  return {spirv::AtomicCompareExchangeOp::create(
      b, op.getType(), atomicPointer(b, op.getAddress(), operands.getAddress(), op.getType()),
      spirv::Scope::Device, relaxed, relaxed, operands.getValue(), operands.getExpected())};
}

/// Two f16 stay a vector, which the driver can give to a matrix instruction as it is.
static VectorType pairOf(Builder &b, TypeRange parts) {
  return isProfile(b) && parts.size() == 2 && parts[0].isF16() && parts[1].isF16()
             ? VectorType::get(2, parts[0])
             : nullptr;
}

static Results pack(simt::PackOp op, simt::PackOp::Adaptor operands, Builder &b) {
  Type type = op.getType();
  if (VectorType pair = pairOf(b, operands.getParts().getTypes()))
    return {spirv::BitcastOp::create(
        b, type, spirv::CompositeConstructOp::create(b, pair, operands.getParts()))};
  Value whole = recast(b, operands.getParts()[0], type);
  for (auto [number, part] : llvm::drop_begin(llvm::enumerate(operands.getParts()))) {
    Value shift = constant(b, type, int64_t(number * part.getType().getIntOrFloatBitWidth()));
    whole = spirv::BitwiseOrOp::create(
        b, whole, spirv::ShiftLeftLogicalOp::create(b, recast(b, part, type), shift));
  }
  return {whole};
}

static Results unpack(simt::UnpackOp op, simt::UnpackOp::Adaptor operands, Builder &b) {
  Value whole = operands.getWhole();
  if (VectorType pair = pairOf(b, op.getResultTypes())) {
    Value both = spirv::BitcastOp::create(b, pair, whole);
    return {spirv::CompositeExtractOp::create(b, both, 0),
            spirv::CompositeExtractOp::create(b, both, 1)};
  }
  Results parts;
  for (auto [number, type] : llvm::enumerate(op.getResultTypes())) {
    Value shift = constant(b, whole.getType(), int64_t(number * type.getIntOrFloatBitWidth()));
    parts.push_back(recast(b, b.createOrFold<spirv::ShiftRightLogicalOp>(whole, shift), type));
  }
  return parts;
}

void populateMemoryPatterns(const SPIRVTypeConverter &types, RewritePatternSet &patterns) {
  [&](auto... lowerings) {
    (addLowering(types, patterns, lowerings), ...);
  }(sharedMemory, address, lowBits, load, store, atomic, compareExchange, pack, unpack);
}

} // namespace mlir::tile::spv
