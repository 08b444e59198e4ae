#include "runtime/metadata/Object.h"

#include "runtime/support/Fail.h"
#include "runtime/support/Files.h"
#include "runtime/support/Sha256.h"

#include <nlohmann/json.hpp>

namespace tilec::runtime {
namespace {

using Json = nlohmann::ordered_json;

Json parseJson(const std::string &text) {
  // Reading and evaluating an expression recurse.
  constexpr int deepest = 1024;
  auto limitDepth = [](int depth, Json::parse_event_t, Json &) {
    if (depth > deepest)
      fail("it nests more than {} levels deep", int{deepest});
    return true;
  };
  try {
    return Json::parse(text, limitDepth);
  } catch (const Json::parse_error &error) {
    fail("it is not JSON, from byte {} on: give the .json file that tilec wrote beside the object",
         error.byte);
  } catch (const Json::out_of_range &) {
    fail("it holds a number that is out of range");
  }
}

} // namespace

Metadata readMetadata(const std::filesystem::path &path) {
  std::string text = readFile(path);
  return concerning(path.string(), [&] { return metadataFromJson(parseJson(text)); });
}

std::filesystem::path objectPathOf(const Metadata &metadata,
                                   const std::filesystem::path &metadataPath) {
  return metadataPath.parent_path() / metadata.object;
}

std::string readObject(const Metadata &metadata, const std::filesystem::path &metadataPath) {
  std::filesystem::path path = objectPathOf(metadata, metadataPath);
  std::string object = concerning(metadataPath.string(), [&] { return readFile(path); });
  if (std::string digest = sha256Hex(object); digest != metadata.objectSha256)
    fail("{} is not the object that {} describes: its SHA-256 is {}, not {}; compile it again",
         path.string(), metadataPath.string(), digest, metadata.objectSha256);
  return object;
}

const Kernel &selectKernel(const Metadata &metadata, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Kernel &kernel : metadata.kernels) {
    if (kernel.name == name || (name.empty() && metadata.kernels.size() == 1))
      return kernel;
    names.push_back(kernel.name);
  }
  if (names.empty())
    fail("{} has no kernels", metadata.object);
  if (name.empty())
    fail("{} has {} kernels: choose among {} with --kernel", metadata.object, names.size(),
         fmt::join(names, ", "));
  fail("{} has no kernel '{}': it has {}", metadata.object, name, fmt::join(names, ", "));
}

} // namespace tilec::runtime
