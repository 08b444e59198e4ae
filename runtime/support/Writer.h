// How every command writes: whole or not at all, and never over what it has read.
//
// A path may be "-", for standard input or output.
#pragma once

#include "runtime/support/Error.h"

#include <string>
#include <system_error>
#include <vector>

namespace tilec::runtime {

/// An output's path names an input or another output, which is bad usage.
class PathClash : public Error {
public:
  using Error::Error;
};

class WriteError : public Error {
public:
  WriteError(const std::string &output, std::error_code code);

  std::string path, reason;
};

struct Output {
  std::string path, bytes;
};

/// A command names its inputs, then its outputs, and then writes them all at once. Each has a role
/// for the messages, such as "the source".
class Writer {
public:
  void addInput(const std::string &path, const std::string &role);
  /// Throws a PathClash if an input or another output is the same file, by any name.
  void addOutput(const std::string &path, const std::string &role);

  /// Replaces the files in order, once all are complete and the streams have taken their bytes. A
  /// file keeps its mode, and a symbolic link its target. Throws a WriteError.
  void write(const std::vector<Output> &contents) const;

private:
  struct File {
    std::string path, role;
  };
  std::vector<File> inputs, outputs;
};

/// Whether `path` is standard output, a pipe or a device, which can only be written in place.
bool isStream(const std::string &path);

/// Writes to standard output at once. Throws a WriteError.
void print(std::string_view text);

/// Makes a closed pipe or standard output, and a limit on the size of files, errors of the write
/// that meets them. Every command starts with this.
void reportLostOutput();

} // namespace tilec::runtime
