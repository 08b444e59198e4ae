// The launch metadata: all that a host needs to launch an object. docs/metadata.md has its JSON.
#pragma once

#include "runtime/metadata/Expression.h"

#include <array>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::runtime {

/// A size, stride or offset of a memref's type: empty where it is dynamic.
using Extent = std::optional<int64_t>;

struct MemrefShape {
  std::vector<Extent> sizes;
  /// Whether the type has no layout: rows follow one another with no gaps.
  bool contiguous = true;
  std::vector<Extent> strides; ///< In elements.
  Extent offset = 0;           ///< In elements.
  unsigned alignBytes = 1;     ///< `tile.align`.
  bool read = false;
  bool written = false;
  /// Of a program's argument: the caller promises that it overlaps no other, and is not checked.
  bool noAlias = false;
  /// Whether the caller gives only an address, and the kernel may reach anything from there.
  bool isPointer = false;
};

enum class Origin : uint8_t { State, Source, Hidden };

/// What the caller gives: an argument of the source kernel, a field of the state or a hidden
/// argument.
struct Argument {
  std::string name;
  std::string type; ///< The scalar's or the element's, as MLIR spells it: "f16", "index".
  std::optional<MemrefShape> memref;
  Origin origin = Origin::Source;
};

/// How to encode a tiled CUDA tensor map. Dimensions are listed outermost first, as in a memref.
struct TensorMapRecipe {
  Expression elementOffset; ///< From the argument's pointer.
  std::vector<Expression> sizes;
  std::vector<Expression> strides; ///< In elements. The last is 1.
  std::vector<unsigned> box;
  unsigned swizzleBytes = 0; ///< 0, 32, 64 or 128.
  bool roundsToTf32 = false;

  bool operator==(const TensorMapRecipe &) const = default;
};

enum class ParameterKind : uint8_t {
  Pointer,
  Size,
  Stride,
  Offset,
  Scalar,
  TensorMap,
  State,
  Grid
};

/// What the entry point really takes. Values are little-endian.
struct Parameter {
  ParameterKind kind = ParameterKind::Scalar;
  unsigned byteOffset = 0;
  unsigned byteSize = 0;
  std::string argument;
  unsigned dimension = 0; ///< Of a size or a stride, or the axis of the grid.
  std::optional<TensorMapRecipe> tensorMap;
  std::vector<Parameter>
      fields; ///< Of the state, which is first, so their offsets count from 0 too.
};

struct Precondition {
  Expression condition;
  std::string message;
};

struct PipelinedLoop {
  unsigned line = 0;
  unsigned buffers = 0;
};

/// What each thread of a kernel takes, where the object says.
struct Resources {
  unsigned vectorRegisters = 0, scalarRegisters = 0;
  unsigned scratchBytes = 0;
  unsigned sharedBytes = 0; ///< Of the whole block.
};

struct Program;

/// What a caller sees of a kernel or a program.
struct Routine {
  std::string name; ///< As in the source.
  std::vector<Argument> arguments;
  std::vector<Precondition> preconditions;
  bool isProgram = false;

  /// Null if it has no such argument.
  const Argument *findArgument(std::string_view argumentName) const;
  /// Null if it is a kernel.
  const Program *asProgram() const;
  /// "kernel 'matmul'", for messages.
  std::string title() const;
};

struct Kernel : Routine {
  std::string symbol;                     ///< The entry point's name in the object.
  std::array<unsigned, 3> block{1, 1, 1}; ///< Zeros if the caller gives it.
  std::array<unsigned, 3> cluster{1, 1, 1};
  /// Of a variant whose object leaves its cluster to the launch: the blocks along the first axis.
  std::optional<Expression> dynamicCluster;
  /// Whether it may be launched while the kernel ahead of it in the stream is still running.
  bool startsEarly = false;
  unsigned sharedBytes =
      0; ///< All that a block needs, but for memory whose length the caller gives.
  Expression dynamicSharedBytes; ///< What a launch asks for, beyond what the object declares.
  std::array<Expression, 3> grid;
  std::vector<Parameter> parameters;
  /// If not 0, the parameters lie in a buffer of this size, and the kernel takes only its address.
  unsigned parameterBufferBytes = 0;
  std::vector<PipelinedLoop> loops;
  std::optional<Resources> resources;
  /// Other entry points for the same arguments. Each is right, and faster, where its own
  /// preconditions hold.
  std::vector<Kernel> variants;

  /// Its variants and then itself. A launch takes the first that fits the device and does not
  /// refuse the arguments, and the last one's refusal is the launch's.
  std::vector<const Kernel *> entryPoints() const;
  /// The parameters, with the state's fields in its place.
  std::vector<Parameter> leafParameters() const;
  /// Where the last parameter ends.
  size_t parameterBytes() const;
  bool takesBlock() const { return block[0] == 0; }
  /// A thread kernel does, and so does one that was Triton's.
  bool takesGrid() const { return grid[0].op == Operator::Grid || passesGrid(); }
  /// Whether the caller's grid is among the parameters, and need not be the one that is launched.
  bool passesGrid() const {
    return !parameters.empty() && parameters.back().kind == ParameterKind::Grid;
  }
};

enum class StepSource : uint8_t { Argument, Value, Workspace, Constants };

/// What a step gives one argument of its kernel.
struct StepArgument {
  StepSource source = StepSource::Argument;
  std::string argument; ///< The program's, as it is.
  Expression value;     ///< An integer. Of a memref, where it starts in its memory, in bytes.
  std::vector<Expression> sizes; ///< Of a memref in the workspace or the constants. It is dense.
};

struct Step {
  /// They take the same arguments, and the first that does not refuse them runs.
  std::vector<std::string> kernels;
  std::vector<StepArgument> arguments;
  std::optional<Expression> condition; ///< The step is skipped where this is zero.
};

/// An argument that a program only writes, and whose sizes follow from the others'.
struct Result {
  std::string name;
  std::vector<Expression> sizes;
};

/// Its steps run in order. A memref that it writes may overlap no other.
struct Program : Routine {
  static constexpr std::string_view workspaceName = "workspace";
  /// Each part of the workspace, and each constant, starts at a multiple of this many bytes.
  static constexpr int64_t partAlignment = 256;

  Program() { isProgram = true; }
  /// Its last argument, or null if it has no intermediates.
  const Argument *workspace() const { return workspaceBytes ? &arguments.back() : nullptr; }

  std::vector<Result> results;
  std::optional<Expression> workspaceBytes;
  std::vector<Step> steps;
};

/// What the device and its driver must offer.
/// A product of Vulkan's cooperative matrices. The types are named as in MLIR.
struct MatrixShape {
  bool operator==(const MatrixShape &) const = default;

  unsigned m = 0, n = 0, k = 0;
  std::string operandType, sumType;
};

struct Requirements {
  std::string api;          ///< "cuda", "hip", "vulkan" or "opencl".
  std::string apiVersion;   ///< The oldest that loads the object: "12.0", "1.2".
  std::string architecture; ///< "sm_90a", "gfx942"; empty for SPIR-V.
  /// Vulkan's features, named as their members are: "shaderInt64". OpenCL's extensions.
  std::vector<std::string> features;
  /// Vulkan's properties that must be true, named likewise: "shaderRoundingModeRTEFloat16".
  std::vector<std::string> floatControls;
  /// The rest is for a Vulkan profile, and is otherwise zero or empty.
  std::vector<std::string> extensions;
  unsigned vendorId = 0, subgroupSize = 0;
  std::vector<MatrixShape> matrices;
};

struct Metadata {
  static constexpr int latestSchema = 2;
  /// The oldest whose hosts launch all of this rightly.
  int schema() const;

  std::string version; ///< tilec's.
  std::string target;
  Requirements requirements;
  std::map<std::string, std::string> defines;
  std::string object; ///< Relative to the metadata's folder.
  std::string objectSha256;
  std::string cubin,
      cubinSha256; ///< Likewise, for the same code assembled. Empty if there is none.
  std::string constants, constantsSha256; ///< Likewise, for the constants of its programs.
  std::vector<Kernel> kernels;
  std::vector<Program> programs;

  /// Null if there is none of that name.
  const Kernel *findKernel(std::string_view name) const;
  /// What a user calls: the programs, and the kernels that no program launches.
  std::vector<const Routine *> routines() const;
};

/// Whether one call can pass the same arguments to both. Only their alignments may differ.
bool takesSameArguments(const Routine &one, const Routine &other);

/// The conditions that the language puts on every memref argument: sizes and strides below 2^31,
/// and its alignment.
std::vector<Precondition> impliedPreconditions(const Argument &argument);

// Reading throws an Error that names the field at fault.
nlohmann::ordered_json toJson(const Expression &expression);
nlohmann::ordered_json toJson(const Kernel &kernel);
nlohmann::ordered_json toJson(const Program &program);
nlohmann::ordered_json toJson(const std::vector<Argument> &arguments);
nlohmann::ordered_json toJson(const Metadata &metadata);
Expression expressionFromJson(const nlohmann::ordered_json &json);
Kernel kernelFromJson(const nlohmann::ordered_json &json);
Program programFromJson(const nlohmann::ordered_json &json);
Metadata metadataFromJson(const nlohmann::ordered_json &json);

} // namespace tilec::runtime
