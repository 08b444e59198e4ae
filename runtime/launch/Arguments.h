// A kernel's arguments on the host: read from a command line, and checked against their types.
#pragma once

#include "runtime/launch/Npy.h"
#include "runtime/launch/Scalar.h"
#include "runtime/launch/View.h"
#include "runtime/metadata/Metadata.h"

#include <filesystem>
#include <map>
#include <span>

namespace tilec::runtime {

/// "NAME=TEXT" on a command line.
struct Assignment {
  std::string name;
  std::string text;
};

/// One file's memory. Several arguments may view it.
struct HostBuffer {
  std::filesystem::path path;
  NpyArray array;
  bool read = false;
  bool written = false;
};

struct BoundMemref {
  size_t buffer = 0; ///< An index into `Arguments::buffers`.
  View view;
  std::optional<View>
      given; ///< What the user passed, of which a bare pointer keeps only the reach.
};

struct Arguments {
  std::vector<HostBuffer> buffers;
  std::map<std::string, BoundMemref> memrefs;
  std::map<std::string, Scalar> scalars;
  /// Of a thread kernel. An axis that is left out has 1.
  std::vector<unsigned> grid, block;
  /// Whether the launch says which of the kernel's entry points it takes.
  bool printsEntryPoint = false;
};

/// Makes the array that a memref's text stands for, or nothing if the text names a file.
using ArrayMaker =
    std::function<std::optional<NpyArray>(const Argument &, const std::string &text)>;

/// Gives each argument its one value: a number, FILE or FILE:OFFSET:SIZES:STRIDES. A program's
/// results and workspace are made if they have none.
Arguments bindArguments(const Routine &routine, std::span<const Assignment> assignments,
                        const ArrayMaker &makeArray = {});

} // namespace tilec::runtime
