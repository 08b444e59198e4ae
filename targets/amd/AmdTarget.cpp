// AMD's chips, and HSACO. The fragments agree with AMD's matrix instruction calculator.
#include "pipeline/distribute/Words.h"
#include "targets/Targets.h"
#include "targets/amd/Link.h"
#include "targets/llvm/CodeGen.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "llvm/Support/TargetSelect.h"

namespace mlir::tile {
namespace {

/// Each is issued with its operands swapped, which transposes the result: a lane then holds four
/// neighbours in a row, for wide stores, and holds them where the next product's A wants them.
MatrixInstruction mfma(StringRef name, StringRef operand, StringRef accumulator, int64_t size,
                       int64_t k) {
  auto fragment = [&](int64_t columns, int64_t run) {
    Fragment result;
    int64_t column = 1;
    for (; column < run; column *= 2)
      result.elements.push_back({0, column});
    for (int64_t row = 1; row < size; row *= 2)
      result.lanes.push_back({row, 0});
    for (; column < columns; column *= 2)
      result.lanes.size() < 6 ? result.lanes.push_back({0, column})
                              : result.elements.push_back({0, column});
    return result;
  };
  Fragment a = fragment(k, k * size / 64);
  return {name, Issuer::Warp,   operand,          accumulator, size, size, k,
          a,    a.transposed(), fragment(size, 4)};
}

/// Each is named as its op in the ROCDL dialect.
std::vector<MatrixInstruction> cdna3Instructions() {
  return {mfma("mfma.f32.16x16x16f16", "f16", "f32", 16, 16),
          mfma("mfma.f32.16x16x16bf16.1k", "bf16", "f32", 16, 16),
          mfma("mfma.i32.16x16x32.i8", "i8", "i32", 16, 32),
          mfma("mfma.f32.16x16x4f32", "f32", "f32", 16, 4)};
}

std::vector<Chip> chips() {
  // A launch counts threads in 32 bits along each axis, and a block has up to 1024.
  constexpr std::array<int64_t, 3> maxGrid{1 << 21, 65535, 65535};
  return {{.name = "gfx942",
           .description = "AMD CDNA 3 (MI300)",
           .warpSize = 64,
           .sharedBytes = 65536,
           .registers = 131072,
           .sectorBytes = 64,
           .maxGrid = maxGrid,
           .globalImmediates = {-4096, 4095},
           .sharedImmediates = {0, 65535},
           .matrixInstructions = cdna3Instructions()}};
}

class AmdTarget : public Target {
public:
  using Target::Target;

  SmallVector<Value> multiply(ImplicitLocOpBuilder &builder, const MatrixInstruction &instruction,
                              ValueRange lhs, ValueRange rhs, ValueRange acc) const override {
    ArithBuilder b(builder.getLoc(), builder);
    auto joined = [&](ValueRange scalars) {
      Value all =
          LLVM::PoisonOp::create(b, VectorType::get(int64_t(scalars.size()), scalars[0].getType()));
      for (auto [number, scalar] : llvm::enumerate(scalars))
        all = LLVM::InsertElementOp::create(b, all, scalar, b.i32(int64_t(number)));
      return all;
    };
    // The intrinsics take bf16 as i16, and eight i8 as one i64.
    auto operand = [&](ValueRange elements) -> Value {
      Type element = elements[0].getType();
      if (elements.size() == 1)
        return elements[0];
      Type type = element.isInteger() ? Type(b.getI64Type())
                                      : VectorType::get(int64_t(elements.size()),
                                                        element.isF16() ? element : b.getI16Type());
      return LLVM::BitcastOp::create(b, type, joined(toWords(b, elements)));
    };
    Value zero = b.i32(0), sums = joined(acc);
    Operation *op = b.OpBuilder::create(
        b.getLoc(), b.getStringAttr("rocdl." + instruction.name),
        ValueRange{operand(rhs), operand(lhs), sums, zero, zero, zero}, sums.getType());
    return llvm::map_to_vector(llvm::seq<int64_t>(acc.size()), [&](int64_t number) -> Value {
      return LLVM::ExtractElementOp::create(b, op->getResult(0), b.i32(number));
    });
  }

  void loadDialects(MLIRContext &context) const override {
    context.loadDialect<ROCDL::ROCDLDialect>();
  }
  StringRef objectExtension() const override { return "hsaco"; }
  StringRef loweringPass() const override { return "lower-to-rocdl"; }

  runtime::Requirements requirements(ModuleOp) const override {
    return {.api = "hip", .apiVersion = "6.0", .architecture = chip.name.str()};
  }

  FailureOr<std::string> emit(ModuleOp module, const EmitOptions &options) const override {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    FailureOr<std::string> code =
        generateCode(module, {"amdgcn-amd-amdhsa", chip.name, ""}, options);
    return succeeded(code) && options.kind == OutputKind::Object
               ? linkCodeObject(*code, module.getLoc())
               : code;
  }
};
} // namespace

void addAmdTargets(std::vector<std::unique_ptr<Target>> &targets) {
  for (const Chip &chip : chips())
    targets.push_back(std::make_unique<AmdTarget>(chip));
}

void registerAmdDialects(DialectRegistry &registry) { registerROCDLDialectTranslation(registry); }

} // namespace mlir::tile
