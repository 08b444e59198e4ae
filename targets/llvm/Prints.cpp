#include "targets/llvm/Prints.h"

#include "pipeline/ir/Builder.h"
#include "pipeline/transforms/math/NarrowFloats.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

PrintConversion PrintConversion::consume(StringRef &format) {
  size_t start = format.find('%');
  while (format.substr(start).starts_with("%%"))
    start = format.find('%', start + 2);
  auto take = [&](size_t count) {
    StringRef part = format.take_front(count);
    format = format.drop_front(part.size());
    return part;
  };
  StringRef before = take(start), flags = take(format.find_first_not_of("-+ #.*0123456789", 1));
  StringRef length = take(format.find_first_not_of("hlzjt")), letter = take(1);
  return {before, flags, length, letter.empty() ? '\0' : letter[0]};
}

/// An integer is printed whole, unless its conversion is a character's or asks for fewer bits.
static Value promoted(ArithBuilder &b, Value x, PrintConversion &conversion) {
  if (conversion.takesFloat())
    return b.convert(x.getType().getIntOrFloatBitWidth() <= 8 ? widen(b, x) : x, b.getF64Type());
  bool isSigned = StringRef("di").contains(conversion.letter) && !x.getType().isInteger(1);
  auto withBits = [&](Value from, unsigned bits) {
    Type type = b.getIntegerType(bits);
    return isSigned ? b.convert(from, type) : b.convertUnsigned(from, type);
  };
  // CUDA's printf knows no hh, so the bits are dropped here.
  if (conversion.length.starts_with("h"))
    x = withBits(x, conversion.length == "h" ? 16 : 8);
  conversion.length = conversion.letter == 'c' ? "" : "ll";
  return withBits(x, conversion.letter == 'c' ? 32 : 64);
}

static LogicalResult matchToFormat(gpu::PrintfOp op) {
  ArithBuilder b(op);
  std::string format;
  SmallVector<Value> arguments;
  ValueRange given = op.getArgs();
  for (StringRef rest = op.getFormat(); !rest.empty();) {
    PrintConversion conversion = PrintConversion::consume(rest);
    format += conversion.before;
    if (conversion.flags.empty())
      break;
    if (conversion.flags.contains(".*"))
      return op.emitError("a GPU cannot take a precision from an argument; write it in the format");
    // A * takes the width from an argument, before the number itself.
    size_t stars = conversion.flags.count('*');
    ValueRange own = given.drop_front(arguments.size()).take_front(stars + 1);
    auto isInteger = [](Value x) { return x.getType().isIntOrIndex(); };
    if (own.size() <= stars || !llvm::all_of(own.drop_back(), isInteger) ||
        !(isInteger(own.back()) ? conversion.takesInteger()
                                : conversion.takesFloat() && isa<FloatType>(own.back().getType())))
      return op.emitError() << "argument " << arguments.size() + 1
                            << " is missing, or does not fit its conversion; print an integer "
                               "with %d, %u, %x, %o or %c, and a float with %f, %e, %g or %a";
    for (Value star : own.drop_back())
      arguments.push_back(b.convert(star, b.getI32Type()));
    arguments.push_back(promoted(b, own.back(), conversion));
    format += (conversion.flags + conversion.length + Twine(conversion.letter)).str();
  }
  constexpr size_t mostArguments = 32; // CUDA's printf drops any more.
  if (arguments.size() > mostArguments)
    return op.emitError() << "this prints " << arguments.size() << " arguments, and a GPU prints "
                          << mostArguments << " at a time; split it";
  op.setFormat(format);
  op.getArgsMutable().assign(arguments);
  return success();
}

LogicalResult matchPrintsToFormats(ModuleOp module) {
  return failure(
      module.walk([](gpu::PrintfOp op) { return WalkResult(matchToFormat(op)); }).wasInterrupted());
}

} // namespace mlir::tile
