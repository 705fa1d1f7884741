#include "daemon/config/secrets_and_urls.hpp"

#include "daemon/config/user_files.hpp"

namespace sweepd {

std::string readSecretPath(Fields& fields, std::string_view key, Config& config) {
  return config.secretFiles.emplace_back(config.resolve(fields.text(key)));
}

std::optional<std::string> readSecretAt(Fields& fields, std::string_view key, Config& config) {
  if (!fields.has(key)) return std::nullopt;
  try {
    return readSecret(readSecretPath(fields, key, config));
  } catch (const InputError& error) {
    fields.error(key, error.what());
    return std::nullopt;
  }
}

std::string readUrl(Fields& fields, std::string_view key, const std::string& fallback) {
  std::string url = fields.text(key, fallback);
  const bool isHttp = url.starts_with("https://") || url.starts_with("http://");
  if (!url.empty() && !isHttp) fields.error(key, "must start with https:// or http://");
  return url;
}

std::string readBaseUrl(Fields& fields, std::string_view key, const std::string& fallback) {
  std::string url = readUrl(fields, key, fallback);
  if (url.ends_with('/')) url.pop_back();
  return url;
}

}  // namespace sweepd
