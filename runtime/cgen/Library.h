// The kernels that one launcher offers, and the C functions that stand for them.
#pragma once

#include "runtime/cgen/Launcher.h"

namespace tilec::runtime::c {

/// What C calls a vendor's things.
struct Api {
  std::string_view name;
  /// The support files that its launchers have, in order.
  std::array<std::string_view, 6> parts;
  std::string_view steps; ///< The one that orders a program's steps.
  std::string_view include, pointer, stream, loadParameters, loadArguments;
};

/// The C function for the kernels of one name.
struct Entry {
  std::string name;
  std::vector<size_t> variants;
  bool isStep = false; ///< Whether it is one object's kernel that only programs launch.
};

/// The C function for the programs of one name, each with the number of its object.
struct ProgramEntry {
  const Program &first() const { return *versions[0].second; }

  std::string name;
  std::vector<std::pair<size_t, const Program *>> versions;
};

struct Variant {
  size_t object;
  const Kernel *kernel;
};

/// All its names start with PREFIX, which is replaced last.
class Library {
public:
  Library(std::span<const Object> objects, const std::string &prefix, bool isOneFile);

  const Kernel &first(const Entry &entry) const { return *variants[entry.variants[0]].kernel; }
  bool isOpaque() const { return api.name == "opencl"; }
  bool needsPreparing(const Entry &entry) const {
    return api.name == "vulkan" && first(entry).takesBlock();
  }

  /// Each after a comma.
  std::string parametersOf(const Routine &routine, bool withTypes = true) const;
  unsigned bufferBytesOf(const Entry &entry) const;
  std::string signatureOf(const Entry &entry) const;
  std::string preparerOf(const Entry &entry) const;
  const Entry &entryOf(const Kernel &kernel) const { return entries[entryNumbers.at(&kernel)]; }
  /// Of a step's part of its program's parameter buffer.
  unsigned bufferBytesOf(size_t object, const Step &step) const;
  unsigned bufferBytesOf(const ProgramEntry &entry) const;
  std::string signatureOf(const ProgramEntry &entry) const;
  /// Of the function that gives the size of its workspace.
  std::string measurerOf(const ProgramEntry &entry) const;

  std::span<const Object> objects;
  const Api &api;
  std::string_view linkage;
  std::vector<Variant> variants;
  std::vector<Entry> entries;
  std::vector<ProgramEntry> programs;
  /// The definitions of the structs that pass memrefs.
  std::string memrefTypes;

private:
  void add(Variant variant, bool isStep);
  void add(size_t object, const Program &program);

  std::map<const Kernel *, size_t> entryNumbers;
};

/// Its type in C.
std::string typeOf(const Argument &argument);

/// What the header declares.
std::string declarationsOf(const Library &library);
/// The objects, and the functions that load and launch them.
std::string definitionsOf(const Library &library);
/// `data` is to follow all code. For each `if` that it checks for misleading indentation, GCC's C
/// compiler may read the file again up to there.
struct ConstantsText {
  std::string code, data;
};
/// The parts of those that only programs need: their constants, and their functions.
ConstantsText constantsOf(const Library &library);
std::string definitionOf(const Library &library, const ProgramEntry &entry);

} // namespace tilec::runtime::c
