// gpu.printf, which vector.print becomes.
#include "simulator/models/Models.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/Format.h"

namespace mlir::tile::sim {

/// `flags` is a conversion up to its length and its letter, which come from the argument's type.
static void printOne(Call &call, StringRef flags, char letter, Value argument) {
  Type type = argument.getType();
  bool wantsFloat = StringRef("aAeEfFgG").contains(letter);
  requireModelled(call,
                  wantsFloat ? type.isF32() || type.isF64()
                             : type.isIntOrIndex() && StringRef("diouxX").contains(letter),
                  "this conversion of this type");
  std::string format = flags.str() + (wantsFloat ? "" : "ll") + letter;
  const std::byte *place = call.operand(argument);
  if (wantsFloat)
    llvm::outs() << llvm::format(format.c_str(),
                                 type.isF32() ? read<float>(place) : read<double>(place));
  else
    llvm::outs() << llvm::format(format.c_str(),
                                 letter == 'd' || letter == 'i'
                                     ? llvm::SignExtend64(call[argument], 8 * sizeOf(type))
                                     : int64_t(call[argument]));
}

static void print(gpu::PrintfOp op, Call &call) {
  ValueRange arguments = op.getArgs();
  for (StringRef rest = op.getFormat(); !rest.empty();) {
    if (rest[0] != '%' || rest.starts_with("%%")) {
      llvm::outs() << rest[0];
      rest = rest.drop_front(rest[0] == '%' ? 2 : 1);
      continue;
    }
    StringRef flags = rest.take_front(rest.find_first_not_of("-+ #.0123456789", 1));
    rest = rest.drop_front(flags.size()).ltrim("hlzjt");
    requireModelled(call, !rest.empty() && !arguments.empty(), "a conversion that has no argument");
    printOne(call, flags, rest[0], arguments[0]);
    rest = rest.drop_front();
    arguments = arguments.drop_front();
  }
}

Model findPrintModel(Operation *op) { return chooseModel(op, print); }

} // namespace mlir::tile::sim
