#include "daemon/config/user_files.hpp"

#include <system_error>

#include "cluster/process/files.hpp"
#include "recipes/base/text.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxSecretBytes = size_t{64} << 10U;

std::string readOrRefuse(const fs::path& file, size_t limit, const std::string& description) {
  auto reason = std::make_error_code(std::errc::no_such_file_or_directory);
  try {
    if (auto content = readFile(file, limit)) return std::move(*content);
  } catch (const std::system_error& error) {
    reason = error.code();
  }
  throw InputError("cannot read " + description + ": " + reason.message());
}

}  // namespace

std::string readUserFile(const fs::path& file) {
  return readOrRefuse(file, yaml::kMaxBytes + 1, file);
}

std::string readSecret(const fs::path& file) {
  const std::string description = "the secret " + file.string();
  const std::string bytes = readOrRefuse(file, kMaxSecretBytes, description);
  std::string secret(trim(yaml::normalise(bytes, Where::in(file, 1))));
  if (secret.empty()) throw InputError(description + " is empty");
  return secret;
}

}  // namespace sweepd
