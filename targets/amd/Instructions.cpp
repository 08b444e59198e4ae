#include "targets/amd/Instructions.h"

#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "pipeline/layout/SharedLayout.h"
#include "pipeline/lowering/distribute/Addressing.h"
#include "targets/amd/CopyWaits.h"
#include "targets/amd/Descriptors.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::amd {

void accessBuffer(Operation *access, const NearAddress &address, const BufferFormat &format) {
  // A lane that is masked off asks for the first byte past the buffer. The other offsets cannot
  // make that wrap, so it is out of bounds whether or not the check counts the uniform one.
  constexpr int64_t bufferBytes = int64_t{1} << 31;
  ArithBuilder b(access);
  Value mask = simt::maskOf(access);
  Value lane = mask ? b.select(mask, address.lane, bufferBytes) : address.lane;
  int64_t bytes = !mask && address.startsAtTile ? unboundedBytes : bufferBytes;
  Value descriptor = ROCDL::MakeBufferRsrcOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), 8), address.base, b.constant(b.getI16Type(), 0),
      b.constant(b.getI64Type(), bytes), b.i32(format.descriptorFlags));
  Value cache = b.i32(format.cacheBits.at(getInteger(access, attr::cache).value_or(0)));
  if (auto copy = dyn_cast<simt::CopyOp>(access)) {
    // An immediate would move the target too.
    ROCDL::RawPtrBufferLoadLdsOp::create(b, descriptor, copy.getTarget(), b.i32(copy.getBytes()),
                                         lane, b.add(address.uniform, address.immediate), b.i32(0),
                                         cache, {}, {}, {})
        ->setAttr(countedCopy, b.getUnitAttr());
    return access->erase();
  }
  // LLVM takes the outermost addition that cannot wrap for the immediate.
  lane = b.addExactly(lane, address.immediate);
  auto load = dyn_cast<simt::LoadOp>(access);
  if (!load) {
    ROCDL::RawPtrBufferStoreOp::create(
        b, bundle(b, b.getLoc(), cast<simt::StoreOp>(access).getWords()), descriptor, lane,
        address.uniform, cache, {}, {}, {});
    return access->erase();
  }
  Type type = load.getNumResults() == 1 ? load.getType(0)
                                        : VectorType::get(load.getNumResults(), load.getType(0));
  SmallVector<Value> words =
      unbundle(b, b.getLoc(),
               ROCDL::RawPtrBufferLoadOp::create(b, type, descriptor, lane, address.uniform, cache,
                                                 {}, {}, {}));
  auto isZero = [](Value word) {
    auto isZeroPart = [](Value x) {
      return matchPattern(x, m_Zero()) || matchPattern(x, m_PosZeroFloat());
    };
    auto pack = word.getDefiningOp<simt::PackOp>();
    return pack ? llvm::all_of(pack.getParts(), isZeroPart) : isZeroPart(word);
  };
  for (auto [word, other] : llvm::zip(words, load.getOthers()))
    word = isZero(other) ? word : b.select(mask, word, other);
  load->replaceAllUsesWith(words);
  load.erase();
}

Value swapLanes(ArithBuilder &b, Value x, unsigned bit) {
  // From the ISA guides' tables of DPP_CTRL, and of DS_SWIZZLE_B32's masks.
  constexpr uint32_t swapNeighbours = 0xB1, swapPairs = 0x4E, rowShiftLeft = 0x100,
                     rowShiftRight = 0x110, rowRotate = 0x120;
  constexpr uint32_t all = 0xF, evenQuads = 0x5, oddQuads = 0xA, keepLane = 0x1F, xorShift = 10;
  if (!llvm::is_contained({1U, 2U, 4U, 8U, 16U}, bit))
    return {};
  auto move = [&](Value old, uint32_t control, uint32_t quads) -> Value {
    return ROCDL::DPPUpdateOp::create(b, x.getType(), old, x, control, all, quads,
                                      /*boundCtrl=*/true);
  };
  if (bit == 16)
    return ROCDL::DsSwizzleOp::create(b, x.getType(), x, b.i32(keepLane | bit << xorShift));
  if (bit == 4)
    return move(move(x, rowShiftLeft + 4, evenQuads), rowShiftRight + 4, oddQuads);
  return move(b.i32(0), bit == 1 ? swapNeighbours : bit == 2 ? swapPairs : rowRotate + 8, all);
}

bool loadTransposed(LoadSharedOp op, Distributor &d) {
  Registers &tile = d[op];
  BufferType buffer = op.getBuffer().getType();
  std::optional<Layout> read =
      layoutBeforeTransposing(tile.layout, buffer.getOffsets(), storageBytes(op.getType()));
  if (!read)
    return false;
  // The two bits that the lanes have taken over were those of a lane's four elements.
  LinearMap group(read->lanes().slice(2, 2));
  SharedAddressing addressing(d, d.bufferOf(op.getBuffer()), buffer.getOffsets(), read->threads());
  ArithBuilder &b = d.b;
  for (Bits first : tile.layout.registers(group.reach())) {
    Value four = ROCDL::ds_read_tr16_b64::create(b, VectorType::get(4, b.getI16Type()),
                                                 addressing.address(first), {}, {}, {});
    Value words = LLVM::BitcastOp::create(b, VectorType::get(2, b.getI32Type()), four);
    tile.scatter(first, group,
                 fromWords(b, unbundle(b, b.getLoc(), words), op.getType().getElementType()));
  }
  return true;
}

/// Whether a thread's neighbours in a row of `tile` are in neighbouring registers.
static bool liesAsSums(Value tile, Distributor &d) {
  const Layout &layout = d.layoutOf(tile);
  const TileShape &shape = layout.shape();
  return shape.rank() >= 2 &&
         layout.registerBits() & shape.evenBits() & shape.mask(shape.rank() - 1) & 1 &&
         llvm::any_of(d.target.chip.matrixInstructions, [&](const MatrixInstruction &one) {
           return one.c.laneMap(shape).getImages() == layout.lanes();
         });
}

bool computeInPairs(Operation *op, Distributor &d) {
  // These instructions take no literal, and a pair could not fuse with ops on single elements.
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF32() ||
      bitEnumContainsAny(cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
                         arith::FastMathFlags::contract) ||
      llvm::any_of(op->getOperands(), [](Value x) { return matchPattern(x, m_Constant()); }) ||
      !liesAsSums(op->getResult(0), d))
    return false;
  ArithBuilder &b = d.b;
  Registers &result = d[op->getResult(0)];
  LinearMap pair(Bits{1});
  for (Bits first : result.layout.registers(pair.reach())) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value tile) {
      return bundle(b, b.getLoc(), d[tile].gather(first, pair));
    });
    Value both = isa<arith::MulFOp>(op)   ? Value(LLVM::FMulOp::create(b, operands[0], operands[1]))
                 : isa<arith::AddFOp>(op) ? Value(LLVM::FAddOp::create(b, operands[0], operands[1]))
                                          : LLVM::FSubOp::create(b, operands[0], operands[1]);
    result.scatter(first, pair, unbundle(b, b.getLoc(), both));
  }
  return true;
}

} // namespace mlir::tile::amd
