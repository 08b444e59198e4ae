#include "runtime/launch/Arguments.h"

#include "runtime/launch/LoadedProgram.h"
#include "runtime/launch/Memref.h"
#include "runtime/launch/Parameters.h"
#include "runtime/support/Fail.h"
#include "runtime/support/Files.h"

#include <algorithm>

namespace tilec::runtime {
namespace {

bool canBeMade(const Routine &routine, const Argument &argument) {
  const Program *program = routine.asProgram();
  return program && argument.memref &&
         (&argument == program->workspace() ||
          std::ranges::count(program->results, argument.name, &Result::name));
}

/// Its bytes are all ones, so that a float which nothing has written is a NaN.
void makeMemref(const Argument &argument, const std::vector<int64_t> &sizes, Arguments &bound) {
  if (bound.memrefs.contains(argument.name))
    return;
  const ElementType &type = ElementType::named(argument.type);
  View view = fitView(View::dense(sizes), argument.memref.value());
  std::string bytes(multiplyExtents(view.elementCount(), type.bytes()), '\xFF');
  bound.memrefs[argument.name] = {bound.buffers.size(), view};
  bound.buffers.push_back(
      {argument.name, {carrierOf(type), sizes, false, std::move(bytes)}, false, true});
}

/// `array` is how the messages spell a memref's value.
void checkNames(const Routine &routine, std::span<const Assignment> assignments,
                const char *array) {
  auto usageOf = [&](const Argument &argument) {
    return argument.name + "=" + (argument.memref ? array : "NUMBER");
  };
  for (const Assignment &assignment : assignments) {
    if (routine.findArgument(assignment.name))
      continue;
    std::vector<std::string> usages;
    std::ranges::transform(routine.arguments, std::back_inserter(usages), usageOf);
    fail("{} has no argument '{}': it takes {}", routine.title(), assignment.name,
         usages.empty() ? "none" : fmt::format("{}", fmt::join(usages, " ")));
  }
  for (const Argument &argument : routine.arguments) {
    auto count = std::ranges::count(assignments, argument.name, &Assignment::name);
    if (count == 0 && !canBeMade(routine, argument))
      fail("argument '{}' of {} has no value: add {}", argument.name, routine.title(),
           usageOf(argument));
    if (count > 1)
      fail("argument '{}' has {} values: give it one", argument.name, count);
  }
}

/// Where the file's name ends and its view begins, or npos. A file's name may hold colons too.
size_t findViewSeparator(const std::string &text) {
  std::error_code ignored;
  if (std::filesystem::exists(text, ignored))
    return std::string::npos;
  size_t colon = text.rfind(':');
  while (colon != std::string::npos && !std::filesystem::exists(text.substr(0, colon), ignored))
    colon = text.substr(0, colon).rfind(':');
  return colon;
}

size_t findOrLoadBuffer(const std::filesystem::path &path, std::vector<HostBuffer> &buffers) {
  std::error_code ignored;
  for (size_t index = 0; index < buffers.size(); ++index)
    if (std::filesystem::equivalent(buffers[index].path, path, ignored))
      return index;
  std::string file = readFile(path);
  buffers.push_back({path, concerning(path.string(), [&] { return parseNpy(std::move(file)); })});
  return buffers.size() - 1;
}

View parseViewOf(const NpyArray &array, std::string_view text) {
  View view = View::parse(text);
  auto available = static_cast<int64_t>(array.data.size() / array.type.bytes);
  if (view.reach() > available)
    fail("the view needs {} elements, and the file has {}", view.reach(), available);
  return view;
}

BoundMemref bindMemref(const std::string &text, const ElementType &type, const MemrefShape &shape,
                       std::vector<HostBuffer> &buffers) {
  size_t separator = findViewSeparator(text);
  size_t index = findOrLoadBuffer(text.substr(0, separator), buffers);
  HostBuffer &buffer = buffers[index];
  buffer.read |= shape.read;
  buffer.written |= shape.written;
  return concerning(text, [&] {
    const NpyArray &array = buffer.array;
    checkElements(array, type);
    View view = separator == std::string::npos ? View::dense(array.shape, array.columnMajor)
                                               : parseViewOf(array, text.substr(separator + 1));
    return BoundMemref{index, fitView(view, shape), view};
  });
}

} // namespace

Arguments bindArguments(const Routine &routine, std::span<const Assignment> assignments,
                        const ArrayMaker &makeArray) {
  checkNames(routine, assignments, makeArray ? "SHAPE" : "FILE.npy");
  Arguments bound;
  for (const Assignment &assignment : assignments) {
    const Argument &argument = *routine.findArgument(assignment.name);
    const ElementType &type = ElementType::named(argument.type);
    concerning(fmt::format("argument '{}'", argument.name), [&] {
      if (std::optional<NpyArray> made =
              argument.memref && makeArray ? makeArray(argument, assignment.text) : std::nullopt) {
        const MemrefShape &shape = *argument.memref;
        bound.memrefs[argument.name] = {
            bound.buffers.size(), fitView(View::dense(made->shape, made->columnMajor), shape)};
        bound.buffers.push_back(
            {assignment.name + "=" + assignment.text, std::move(*made), shape.read, shape.written});
      } else if (argument.memref)
        bound.memrefs[argument.name] =
            bindMemref(assignment.text, type, *argument.memref, bound.buffers);
      else
        bound.scalars[argument.name] = parseScalar(assignment.text, type);
    });
  }
  if (const Program *program = routine.asProgram()) {
    for (const Result &result : program->results)
      makeMemref(memrefArgument(routine, result.name), sizesOf(result, *program, bound), bound);
    if (const Argument *workspace = program->workspace())
      makeMemref(*workspace, {workspaceBytesOf(*program, bound)}, bound);
  }
  return bound;
}

} // namespace tilec::runtime
