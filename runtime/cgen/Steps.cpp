// A program's C function checks its arguments, and calls the function of each step's kernel.
#include "runtime/cgen/Body.h"
#include "runtime/cgen/Library.h"
#include "runtime/launch/Parameters.h"
#include "runtime/metadata/ElementType.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime::c {
namespace {

class StepWriter : Body {
public:
  StepWriter(const Library &library, size_t object, const Program &program)
      : Body(program, library.isOpaque()), library(library), object(object), program(program) {}

  std::string write() {
    line("PREFIX_status status = PREFIX_tilec_done();");
    checkArguments();
    line("(void)stream, (void)undefined;");
    for (auto [written, other] : disjointArguments(program))
      refuseIf(fmt::format("PREFIX_tilec_overlap({}, {})", spanOf(*written), spanOf(*other)),
               overlapMessage(*written, *other));
    if (const Argument *workspace = program.workspace())
      refuseIf(fmt::format("{}.offset % {} != 0", scope.nameOf(workspace->name),
                           workspace->memref.value().alignBytes),
               "the offset of the workspace must be as aligned as its address");
    for (const Step &step : program.steps)
      writeStep(step);
    line("return status;");
    return text;
  }

private:
  std::string spanOf(const Argument &argument) const {
    const std::string &name = scope.nameOf(argument.name);
    size_t rank = argument.memref.value().sizes.size();
    std::string data = fmt::format("(uintptr_t){}.data", name);
    return fmt::format("PREFIX_tilec_span_of({}, (int64_t){}, {}.offset, {}, {}, {})",
                       isOpaque ? data : "0", isOpaque ? "0" : data, name, rank,
                       rank ? fmt::format("{0}.sizes, {0}.strides", name) : "NULL, NULL",
                       ElementType::named(argument.type).bytes());
  }

  /// Declares a memref in the workspace or the constants.
  void declarePart(const std::string &name, const StepArgument &passed, const Argument &taken) {
    std::string memory =
        fmt::format("handle->constants.blocks[PREFIX_tilec_block_of[{}]].pointer", object);
    std::string start = scope.integer(passed.value), sizes;
    if (passed.source == StepSource::Workspace) {
      const std::string &workspace = scope.nameOf(program.workspace()->name);
      memory = workspace + ".data";
      start = fmt::format("({}.offset + {})", workspace, start);
    } else if (library.objects[object].constants.empty()) {
      fail("a step of {} takes constants, and the object has none", program.title());
    }
    for (const Expression &size : passed.sizes)
      sizes += ", " + scope.integer(size);
    line("  {0} {1} = {0}_dense({2}{3});", typeOf(taken), name, memory, sizes);
    line("  {}.offset = {} / {};", name, start, ElementType::named(taken.type).bytes());
  }

  void writeStep(const Step &step) {
    std::vector<const Kernel *> kernels =
        kernelsOf(library.objects[object].metadata, program, step);
    std::string runs = "!status.code";
    if (step.condition)
      runs += fmt::format(" && {} != 0", scope.integer(*step.condition));
    if (&step != program.steps.data())
      line("if ({})\n    status = PREFIX_tilec_order(stream);", runs);
    line("if ({}) {{", runs);
    std::string arguments;
    for (size_t number = 0; number < step.arguments.size(); ++number) {
      const StepArgument &passed = step.arguments[number];
      const Argument &taken = kernels[0]->arguments[number];
      std::string name = fmt::format("part{}", number);
      if (passed.source == StepSource::Argument)
        name = scope.nameOf(passed.argument);
      else if (passed.source == StepSource::Value)
        name = fmt::format("({}){}", typeOf(taken), scope.integer(passed.value));
      else
        declarePart(name, passed, taken);
      arguments += ", " + name;
    }
    for (const Kernel *kernel : kernels) {
      const Entry &entry = library.entryOf(*kernel);
      line("  {}status = PREFIX_{}(handle, stream{}{});",
           kernel == kernels[0]
               ? ""
               : "if (status.code == PREFIX_refused || status.code == PREFIX_unfit)\n      ",
           entry.name, library.bufferBytesOf(entry) ? ", buffer" : "", arguments);
    }
    if (unsigned bytes = library.bufferBytesOf(object, step))
      line("  buffer.mapped = (char *)buffer.mapped + {0}, buffer.address += {0};", bytes);
    line("}}");
  }

  const Library &library;
  size_t object;
  const Program &program;
};

/// Whether every step has a kernel that the device can run.
std::string isLoaded(const Library &library, size_t object, const Program &program) {
  std::set<std::string> conditions{"1"};
  for (const Step &step : program.steps) {
    const Kernel &general = *kernelsOf(library.objects[object].metadata, program, step).back();
    conditions.insert(
        fmt::format("handle->is_loaded[{}]", library.entryOf(general).variants.back()));
  }
  return fmt::format("{}", fmt::join(conditions, " && "));
}

} // namespace

std::string definitionOf(const Library &library, const ProgramEntry &entry) {
  bool takesBuffer = library.bufferBytesOf(entry);
  std::string text, tries, measures;
  for (auto [object, program] : entry.versions) {
    std::string name = fmt::format("PREFIX_tilec_run_{}_{}", object,
                                   program - library.objects[object].metadata.programs.data());
    text += fmt::format(
        "\nstatic PREFIX_status {}(PREFIX_handle handle, PREFIX_stream stream{}{}) {{\n{}{}}}\n",
        name, takesBuffer ? ", PREFIX_buffer buffer" : "", library.parametersOf(*program),
        takesBuffer ? "  (void)buffer;\n" : "",
        concerning(library.objects[object].metadata.object,
                   [&, object = object, program = program] {
                     return StepWriter(library, object, *program).write();
                   }));
    tries += fmt::format("  if ((status.code == PREFIX_unfit || status.code == PREFIX_refused) && "
                         "{})\n    status = {}(handle, stream{}{});\n",
                         isLoaded(library, object, *program), name, takesBuffer ? ", buffer" : "",
                         library.parametersOf(*program, false));
    if (program->workspaceBytes)
      measures +=
          fmt::format("  bytes = {};\n  most = bytes > most ? bytes : most;\n",
                      Scope(*program, library.isOpaque()).integer(*program->workspaceBytes));
  }
  text += fmt::format(
      "\n{} {{\n  PREFIX_status status = PREFIX_tilec_check_handle(handle);\n  if (status.code)\n  "
      "  return status;\n"
      "  status = PREFIX_tilec_say(PREFIX_unfit, {});\n{}  return status;\n}}\n",
      library.signatureOf(entry),
      literalOf(entry.first().name + ": no object has this program for this device"), tries);
  if (!entry.first().workspace())
    return text;
  std::string unused;
  Scope scope(entry.first(), library.isOpaque());
  for (const Argument &argument : entry.first().arguments)
    unused += &argument == entry.first().workspace()
                  ? ""
                  : fmt::format("(void){}, ", scope.nameOf(argument.name));
  return text + fmt::format("\n{} {{\n  int64_t bytes, most = 0;\n  int undefined = 0;\n  "
                            "{}(void)undefined;\n{}  return most;\n}}\n",
                            library.measurerOf(entry), unused, measures);
}

} // namespace tilec::runtime::c
