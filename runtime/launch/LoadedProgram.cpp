#include "runtime/launch/LoadedProgram.h"

#include "runtime/launch/Leaves.h"
#include "runtime/launch/Memref.h"
#include "runtime/launch/Parameters.h"
#include "runtime/launch/Rules.h"
#include "runtime/support/Fail.h"

namespace tilec::runtime {

/// A size that would be negative fails a precondition, which will say so.
static int64_t sizeFrom(const Expression &size, const Program &program,
                        const Arguments &arguments) {
  auto leafValue = [&](const Expression &leaf) {
    return argumentLeaf(program, arguments, {}, leaf);
  };
  return std::max<int64_t>(evaluateInteger(size, leafValue), 0);
}

int64_t workspaceBytesOf(const Program &program, const Arguments &arguments) {
  return sizeFrom(program.workspaceBytes.value_or(Expression()), program, arguments);
}

std::vector<int64_t> sizesOf(const Result &result, const Program &program,
                             const Arguments &arguments) {
  std::vector<int64_t> sizes;
  sizes.reserve(result.sizes.size());
  for (const Expression &size : result.sizes)
    sizes.push_back(sizeFrom(size, program, arguments));
  return sizes;
}

LoadedProgram::LoadedProgram(Device &device, const Object &object, const Program &program)
    : device(device), object(object), program(program) {
  for (const Step &step : program.steps)
    for (const Kernel *kernel : choices.emplace_back(kernelsOf(object.metadata, program, step)))
      kernels.try_emplace(kernel, device, object, *kernel);
}

void LoadedProgram::checkOverlaps(const Arguments &arguments,
                                  std::span<const DeviceAddress> addresses) const {
  auto spanOf = [&](const Argument &argument) {
    const auto &[buffer, view, given] = arguments.memrefs.at(argument.name);
    return PREFIX_tilec_span_of(0, int64_t(addresses[buffer]), view.offset, view.sizes.size(),
                                view.sizes.data(), view.strides.data(),
                                ElementType::named(argument.type).bytes());
  };
  for (auto [written, other] : disjointArguments(program))
    if (PREFIX_tilec_overlap(spanOf(*written), spanOf(*other)))
      throw Refusal(fmt::format("{} refuses these arguments: {}", program.title(),
                                overlapMessage(*written, *other)));
}

Arguments LoadedProgram::argumentsOf(const Step &step, const Kernel &kernel, const Arguments &given,
                                     size_t constants, const LeafEvaluator &leafValue) const {
  Arguments own;
  for (size_t number = 0; const StepArgument &passed : step.arguments) {
    const Argument &taken = kernel.arguments[number++];
    const ElementType &type = ElementType::named(taken.type);
    if (!taken.memref) {
      own.scalars[taken.name] =
          passed.source == StepSource::Value
              ? parseScalar(std::to_string(evaluateInteger(passed.value, leafValue)), type)
              : given.scalars.at(passed.argument);
      continue;
    }
    BoundMemref memref;
    if (passed.source == StepSource::Argument) {
      memref = given.memrefs.at(passed.argument);
    } else {
      std::vector<int64_t> sizes;
      sizes.reserve(passed.sizes.size());
      for (const Expression &size : passed.sizes)
        sizes.push_back(evaluateInteger(size, leafValue));
      BoundMemref whole =
          passed.source == StepSource::Workspace
              ? given.memrefs.at(program.workspace()->name)
              : BoundMemref{constants, View::dense({int64_t(object.constants.size())})};
      int64_t start = whole.view.offset + evaluateInteger(passed.value, leafValue);
      memref = {whole.buffer, View::dense(std::move(sizes))};
      memref.view.offset = start / type.bytes();
      if (start < 0 || start % type.bytes() ||
          multiplyExtents(memref.view.reach(), type.bytes()) > std::max(whole.view.reach(), start))
        fail("a step of {} reaches outside its workspace or its constants", program.title());
    }
    own.memrefs[taken.name] = {memref.buffer,
                               fitView(memref.view, *taken.memref, /*isFile=*/false)};
  }
  return own;
}

PreparedCall LoadedProgram::prepare(const Arguments &arguments,
                                    std::span<const DeviceAddress> given) {
  auto leafValue = [&](const Expression &leaf) {
    return argumentLeaf(program, arguments, given, leaf);
  };
  checkPreconditions(program, leafValue);
  checkOverlaps(arguments, given);
  if (!arguments.grid.empty() || !arguments.block.empty())
    throw Refusal(program.title() + " computes its own grids and blocks");
  std::vector<DeviceAddress> addresses(given.begin(), given.end());
  addresses.push_back(device.constantsOf(object));

  PreparedCall call;
  for (size_t number = 0; const Step &step : program.steps) {
    const std::vector<const Kernel *> &ownChoices = choices[number++];
    if (step.condition && !evaluateInteger(*step.condition, leafValue))
      continue;
    for (const Kernel *kernel : ownChoices) {
      Arguments own = argumentsOf(step, *kernel, arguments, given.size(), leafValue);
      LoadedKernel &loaded = kernels.at(kernel);
      if (loaded.accepts(own, addresses) || kernel == ownChoices.back()) {
        call.launches.push_back(loaded.prepareAccepted(own));
        break;
      }
    }
  }
  return call;
}

} // namespace tilec::runtime
