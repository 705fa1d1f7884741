#include "api/http/curl.hpp"

#include <algorithm>
#include <array>

#include "recipes/base/text.hpp"

namespace sweepd::http {
namespace {

constexpr long kConnectSeconds = 15;

bool isLoopbackUrl(const std::string& url) {
  constexpr std::array kPatterns{"http*://127.*", "http*://localhost[:/]*", "http*://[[]::1]*"};
  return std::ranges::any_of(kPatterns,
                             [&](const char* pattern) { return globMatch(pattern, url); });
}

}  // namespace

CurlHandle curlFor(const std::string& url) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CurlHandle handle(initialised == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  CURL* curl = handle.get();
  if (curl == nullptr) return handle;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sweepd/" SWEEPD_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  // Login nodes often have a proxy set, which cannot reach this host's loopback.
  if (isLoopbackUrl(url)) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (const char* authorities = std::getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
  return handle;
}

}  // namespace sweepd::http
