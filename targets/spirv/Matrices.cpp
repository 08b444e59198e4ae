// Products on cooperative matrices.
//
// The rest of the compiler must know which lane holds which element, and Vulkan leaves that to the
// driver. So a kernel starts by loading one matrix of each kind, to see whether its elements lie as
// the profile expects. If they do, matrices are built from registers, at no cost. If not, a second
// copy of the kernel runs, in which each matrix passes through shared memory.
#include "pipeline/ir/Annotations.h"
#include "pipeline/ir/Simt.h"
#include "pipeline/ir/Words.h"
#include "targets/spirv/Lowering.h"
#include "targets/spirv/Profiles.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::spv {
namespace {

using Use = spirv::CooperativeMatrixUseKHR;
using Values = SmallVector<Value>;

/// One of an instruction's three matrices.
struct Kind {
  Kind(const MatrixInstruction &one, Use use, Builder b) {
    bool isSum = use == Use::MatrixAcc, isFloat = one.accumulatorType == "f32";
    element =
        isFloat ? Type(isSum ? b.getF32Type() : b.getF16Type()) : b.getIntegerType(isSum ? 32 : 8);
    const Fragment &fragment = use == Use::MatrixA ? one.a : isSum ? one.c : one.b;
    TileShape shape({use == Use::MatrixB ? one.k : one.m, use == Use::MatrixA ? one.k : one.n});
    elements = fragment.elementMap(shape), lanes = fragment.laneMap(shape);
    type = spirv::CooperativeMatrixType::get(element, shape.size(0), shape.size(1),
                                             spirv::Scope::Subgroup, use);
  }

  auto numbers() const { return llvm::seq(1 << elements.inputBits()); }

  Type element;
  spirv::CooperativeMatrixType type;
  /// To an element's place, row by row.
  LinearMap elements, lanes;
};

Value buildFromRegisters(ArithBuilder &b, const Kind &kind, ValueRange elements) {
  Value matrix = spirv::CompositeConstructOp::create(b, kind.type, elements[0]);
  for (int number : llvm::drop_begin(kind.numbers()))
    matrix = spirv::CompositeInsertOp::create(b, elements[number], matrix, number);
  return matrix;
}

Values takeToRegisters(ArithBuilder &b, const Kind &kind, Value matrix) {
  return llvm::map_to_vector(kind.numbers(), [&](int number) -> Value {
    return spirv::CompositeExtractOp::create(b, matrix, number);
  });
}

void waitForBlock(ArithBuilder &b) {
  gpu::BarrierOp::create(b)->setAttr(onlySharedAttribute, b.getUnitAttr());
}

/// Each subgroup's part of the start of shared memory.
class Scratch {
public:
  Scratch(ArithBuilder &b, const Chip &chip)
      : b(b), chip(chip), lane(builtIn(b, spirv::BuiltIn::SubgroupLocalInvocationId)),
        start(b.mul(builtIn(b, spirv::BuiltIn::SubgroupId), chip.matrixScratchBytes)) {}

  /// The place of a lane's element in its matrix.
  Value placeOf(const Kind &kind, int number) {
    return b.add(b.apply(kind.lanes, lane), kind.elements(number));
  }

  Value build(const Kind &kind, ValueRange elements) {
    // Of the lanes that hold the same elements, the first writes them.
    auto isFirst = scf::IfOp::create(b, b.eq(b.bitAnd(lane, kind.lanes.ignored()), 0));
    b.setInsertionPoint(isFirst.thenYield());
    for (int number : kind.numbers())
      storeShared(b, pointer(kind.element, placeOf(kind, number)), elements[number]);
    b.setInsertionPointAfter(isFirst);
    wait();
    Value matrix = spirv::KHRCooperativeMatrixLoadOp::create(
        b, kind.type, pointer(kind.element, b.i32(0)), rowMajor, b.i32(kind.type.getColumns()),
        nonPrivate(), nullptr);
    return wait(), matrix;
  }

  Values take(const Kind &kind, Value matrix) {
    spirv::KHRCooperativeMatrixStoreOp::create(b, pointer(kind.element, b.i32(0)), matrix, rowMajor,
                                               b.i32(kind.type.getColumns()), nonPrivate(),
                                               nullptr);
    wait();
    Values elements = llvm::map_to_vector(kind.numbers(), [&](int number) {
      return loadShared(b, pointer(kind.element, placeOf(kind, number)));
    });
    return wait(), elements;
  }

  /// Keeps what the kernel has there in registers, until `giveBack`.
  void borrow() {
    waitForBlock(b);
    for (int64_t first = 0; 4 * first < chip.matrixScratchBytes; first += chip.warpSize) {
      Value word = pointer(b.getI32Type(), b.add(lane, first));
      kept.push_back({word, loadShared(b, word)});
    }
    wait();
  }

  void giveBack() {
    for (auto [word, value] : std::exchange(kept, {}))
      storeShared(b, word, value);
    waitForBlock(b);
  }

private:
  static constexpr auto rowMajor = spirv::CooperativeMatrixLayoutKHR::RowMajor;

  spirv::MemoryAccessAttr nonPrivate() {
    return b.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::NonPrivatePointer);
  }
  Value pointer(Type element, Value place) {
    return sharedPointer(b, element, b.add(b.divUnsigned(start, storageBytes(element)), place));
  }
  void wait() {
    spirv::ControlBarrierOp::create(b, spirv::Scope::Subgroup, spirv::Scope::Subgroup,
                                    orderingOf(b, spirv::MemorySemantics::WorkgroupMemory));
  }

  ArithBuilder &b;
  const Chip &chip;
  Value lane, start;
  SmallVector<std::pair<Value, Value>> kept;
};

/// Whether each lane gets back the very elements that it was expected to hold.
Value liesAsExpected(ArithBuilder &b, const Kind &kind, Scratch &scratch) {
  Value length = spirv::KHRCooperativeMatrixLengthOp::create(b, b.getI32Type(), kind.type);
  auto compare = [&] {
    Value agree = b.boolean(true);
    // A byte tells only 256 places apart, so each half of a place has its own trial.
    for (unsigned shift : {0, 5}) {
      Values marks = llvm::map_to_vector(kind.numbers(), [&](int number) -> Value {
        Value mark = b.bitAnd(b.shiftRightUnsigned(scratch.placeOf(kind, number), shift), 0x7F);
        return isa<FloatType>(kind.element) ? arith::SIToFPOp::create(b, kind.element, mark)
                                            : b.convert(mark, kind.element);
      });
      for (auto [held, mark] :
           llvm::zip(takeToRegisters(b, kind, scratch.build(kind, marks)), marks))
        agree = b.bitAnd(agree, b.eq(held, mark));
    }
    return agree;
  };
  return b.branch(b.eq(length, kind.numbers().size()), b.getI1Type(), compare,
                  [&] { return b.boolean(false); });
}

/// Replaces products between which nothing touches memory. Their matrices are made once each.
void expandRun(ArrayRef<simt::MultiplyOp> run, const Target &target, bool throughMemory) {
  ArithBuilder b(run.front());
  std::optional<Scratch> scratch;
  if (throughMemory)
    scratch.emplace(b, target.chip).borrow();
  DenseMap<std::pair<Type, ArrayRef<Value>>, Value> matrices;
  llvm::BumpPtrAllocator keys;
  auto known = [&](const Kind &kind, ValueRange words) -> Value & {
    return matrices[{kind.type, ArrayRef(llvm::to_vector(words)).copy(keys)}];
  };
  auto matrixOf = [&](const Kind &kind, ValueRange words) {
    if (Value matrix = known(kind, words))
      return matrix;
    Values elements =
        storageBytes(kind.element) < 4 ? fromWords(b, words, kind.element) : Values(words);
    return known(kind, words) =
               scratch ? scratch->build(kind, elements) : buildFromRegisters(b, kind, elements);
  };
  DenseSet<Operation *> members(run.begin(), run.end());
  for (simt::MultiplyOp op : run) {
    b.setInsertionPoint(op), b.setLoc(op.getLoc());
    const MatrixInstruction &one = *target.findInstruction(op.getInstruction());
    Kind left(one, Use::MatrixA, b), right(one, Use::MatrixB, b), sums(one, Use::MatrixAcc, b);
    using enum spirv::CooperativeMatrixOperandsKHR;
    auto signs = b.getAttr<spirv::CooperativeMatrixOperandsKHRAttr>(ASigned | BSigned | CSigned |
                                                                    ResultSigned);
    Value a = matrixOf(left, op.getLhs()), other = matrixOf(right, op.getRhs());
    Value result = spirv::KHRCooperativeMatrixMulAddOp::create(
        b, a, other, matrixOf(sums, op.getSums()), sums.element.isInteger() ? signs : nullptr);
    auto onlyAddsOn = [&](Operation *user) {
      return members.contains(user) &&
             llvm::equal(cast<simt::MultiplyOp>(user).getSums(), op.getResults()) &&
             cast<simt::MultiplyOp>(user).getInstruction() == op.getInstruction();
    };
    Values elements = op.getResults();
    if (!llvm::all_of(op->getUsers(), onlyAddsOn)) {
      elements = scratch ? scratch->take(sums, result) : takeToRegisters(b, sums, result);
      op->replaceAllUsesWith(elements);
    }
    known(sums, elements) = result;
  }
  if (scratch)
    scratch->giveBack();
  for (simt::MultiplyOp op : llvm::reverse(run))
    op.erase();
}

void expandProducts(Region &body, const Target &target, bool throughMemory) {
  SmallVector<SmallVector<simt::MultiplyOp>> runs;
  body.walk([&](Block *block) {
    runs.emplace_back();
    for (Operation &op : *block)
      if (auto product = dyn_cast<simt::MultiplyOp>(op))
        runs.back().push_back(product);
      else if (!runs.back().empty() && !isMemoryEffectFree(&op))
        runs.emplace_back();
  });
  for (ArrayRef<simt::MultiplyOp> run : runs)
    if (!run.empty())
      expandRun(run, target, throughMemory);
}

} // namespace

Values issueMatrices(ArithBuilder &b, const MatrixInstruction &native, ValueRange lhs,
                     ValueRange rhs, ValueRange acc) {
  auto lengthOf = [](const Fragment &one) { return size_t{1} << one.elements.size(); };
  size_t left = lengthOf(native.a), right = lengthOf(native.b), each = lengthOf(native.c);
  Values all;
  for (; !acc.empty(); acc = acc.drop_front(each)) {
    ValueRange sums = acc.take_front(each);
    for (size_t first = 0; first < lhs.size(); first += left, rhs = rhs.drop_front(right))
      sums = simt::MultiplyOp::create(b, sums.getTypes(), native.name,
                                      toWords(b, lhs.slice(first, left)),
                                      toWords(b, rhs.take_front(right)), sums)
                 .getResults();
    llvm::append_range(all, sums);
  }
  return all;
}

void expandMatrices(spirv::FuncOp kernel, const Target &target) {
  llvm::SetVector<const MatrixInstruction *> used;
  kernel.walk(
      [&](simt::MultiplyOp op) { used.insert(target.findInstruction(op.getInstruction())); });
  if (used.empty())
    return;
  Block &entry = kernel.front();
  Operation *first = &entry.front();
  for (Operation *variable : entry.getOps<spirv::VariableOp>())
    first = variable->getNextNode();

  ArithBuilder b(first);
  Scratch scratch(b, target.chip);
  Value agree = b.boolean(true);
  for (const MatrixInstruction *one : used)
    for (Use use : {Use::MatrixA, Use::MatrixB, Use::MatrixAcc})
      agree = b.bitAnd(agree, liesAsExpected(b, Kind(*one, use, b), scratch));
  waitForBlock(b);
  agree = spirv::GroupNonUniformAllOp::create(b, b.getI1Type(), spirv::Scope::Subgroup, agree);

  auto choice = scf::IfOp::create(b, agree);
  choice.thenBlock()->getOperations().splice(choice.thenBlock()->begin(), entry.getOperations(),
                                             first->getIterator(),
                                             entry.getTerminator()->getIterator());
  IRMapping copies;
  choice.getThenRegion().cloneInto(&choice.getElseRegion(), copies);
  expandProducts(choice.getThenRegion(), target, /*throughMemory=*/false);
  expandProducts(choice.getElseRegion(), target, /*throughMemory=*/true);
}

} // namespace mlir::tile::spv
