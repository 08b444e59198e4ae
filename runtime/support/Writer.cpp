#include "runtime/support/Writer.h"

#include "runtime/support/InterruptGuard.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <random>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace tilec::runtime {
namespace fs = std::filesystem;
namespace {

std::string shownName(const std::string &path) { return path == "-" ? "<stdout>" : path; }

std::string reasonFor(std::error_code code) {
  return code.message() +
         (code == std::errc::no_such_file_or_directory ? "; create its folder first" : "");
}

/// Throws the error of a system call that gave `result`, if it failed.
template <typename Result>
Result checked(Result result, const std::string &path) {
  if (result < 0)
    throw WriteError(path, {errno, std::generic_category()});
  return result;
}

/// The file that writing to `path` would make or change. A link's target need not exist yet.
fs::path destinationOf(const std::string &path) {
  std::error_code error, ignored;
  fs::path place = fs::weakly_canonical(fs::absolute(path, ignored), error);
  constexpr int mostLinks = 40; // As many as Linux follows.
  for (int links = 0; !error && fs::is_symlink(place, ignored); ++links) {
    if (links == mostLinks)
      throw WriteError(path, make_error_code(std::errc::too_many_symbolic_link_levels));
    place = fs::weakly_canonical(place.parent_path() / fs::read_symlink(place, ignored), error);
  }
  if (error)
    throw WriteError(path, error);
  return place;
}

bool areOneFile(const std::string &first, const std::string &second) {
  if (isStream(first) || isStream(second))
    return first == second;
  std::error_code ignored;
  return fs::equivalent(first, second, ignored) || destinationOf(first) == destinationOf(second);
}

void writeAll(int descriptor, std::string_view bytes, const std::string &path) {
  while (!bytes.empty())
    if (ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        count >= 0 || errno != EINTR)
      bytes.remove_prefix(checked(count, path));
}

class OpenFile {
public:
  /// Errors name `output`, whichever file is opened for it.
  OpenFile(const Output &output, const std::string &path, int flags, mode_t mode = 0)
      : output(output),
        descriptor(checked(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode), output.path)) {}
  OpenFile(const OpenFile &) = delete;
  OpenFile &operator=(const OpenFile &) = delete;
  ~OpenFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  /// The old group's rights do not pass to another group.
  void takeRightsOf(const struct stat &old) const {
    bool keepsGroup =
        !fchown(descriptor, old.st_uid, old.st_gid) || !fchown(descriptor, uid_t(-1), old.st_gid);
    mode_t kept = S_IRWXU | S_IRWXO | (keepsGroup ? S_IRWXG : (old.st_mode & S_IRWXO) << 3);
    checked(fchmod(descriptor, old.st_mode & kept), output.path);
  }

  /// Some file systems report a full disk only as the file is closed.
  void fillAndClose() {
    writeAll(descriptor, output.bytes, output.path);
    checked(close(std::exchange(descriptor, -1)), output.path);
  }

private:
  const Output &output;
  int descriptor;
};

/// An output that is filled under a temporary name, beside its destination.
struct Replacement {
  explicit Replacement(const Output &output)
      : output(output), destination(destinationOf(output.path)),
        temporary(destination.parent_path() /
                  fmt::format(".tilec-{:08x}", std::random_device()())) {}

  void fill() const {
    struct stat old{};
    bool exists = !stat(destination.c_str(), &old);
    if (exists && S_ISDIR(old.st_mode))
      throw WriteError(output.path, make_error_code(std::errc::is_a_directory));
    OpenFile file(output, temporary, O_CREAT | O_EXCL, exists ? 0600 : 0666);
    if (exists)
      file.takeRightsOf(old);
    file.fillAndClose();
  }

  void commit() const { checked(::rename(temporary.c_str(), destination.c_str()), output.path); }

  const Output &output;
  fs::path destination, temporary;
};

} // namespace

WriteError::WriteError(const std::string &output, std::error_code code)
    : Error(fmt::format("cannot write {}: {}", shownName(output), reasonFor(code))),
      path(shownName(output)), reason(reasonFor(code)) {}

void Writer::addInput(const std::string &path, const std::string &role) {
  inputs.push_back({path == "-" ? "/dev/stdin" : path, role});
}

void Writer::addOutput(const std::string &path, const std::string &role) {
  std::error_code ignored;
  for (const File &input : inputs)
    if (path != "-" && fs::is_regular_file(path, ignored) &&
        fs::equivalent(path, input.path, ignored))
      throw PathClash(fmt::format("{} is {}, and would be overwritten; choose another output", path,
                                  input.role));
  for (const File &other : outputs)
    if (areOneFile(path, other.path))
      throw PathClash(fmt::format("{} and {} would both be {}; give each its own file", other.role,
                                  role, path));
  outputs.push_back({path, role});
}

void Writer::write(const std::vector<Output> &contents) const {
  std::vector<Replacement> replacements;
  std::vector<std::string> temporaries;
  for (const Output &output : contents) {
    if (!std::ranges::count(outputs, output.path, &File::path))
      throw std::logic_error(output.path + " has not been added as an output");
    if (!isStream(output.path))
      temporaries.push_back(replacements.emplace_back(output).temporary);
  }
  InterruptGuard guard(std::move(temporaries));
  for (const Replacement &replacement : replacements)
    replacement.fill();
  for (const Output &output : contents)
    if (output.path == "-")
      print(output.bytes);
    else if (isStream(output.path))
      OpenFile(output, output.path, O_APPEND).fillAndClose();
  guard.postponeInterrupts();
  for (const Replacement &replacement : replacements)
    replacement.commit();
}

bool isStream(const std::string &path) {
  // These lead to a regular file if the shell has redirected them, and it holds that file open.
  bool isDescriptor =
      path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
  std::error_code ignored;
  return path == "-" || isDescriptor || fs::is_other(path, ignored);
}

void print(std::string_view text) { writeAll(STDOUT_FILENO, text, "-"); }

void reportLostOutput() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The next file to be opened would otherwise take the place of a closed standard output.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
    dup2(open("/dev/null", O_RDONLY), STDOUT_FILENO);
}

} // namespace tilec::runtime
