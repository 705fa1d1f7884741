#include "api/http/client.hpp"

#include <curl/curl.h>

#include <cstdlib>
#include <memory>

namespace sweepd::http {
namespace {

constexpr size_t kMaxReplyBytes = size_t{512} << 20U;

struct Transfer {
  const Call& call;
  CURL* curl;
  Reply reply;
};

int statusOf(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

size_t takeBody(char* bytes, size_t /*one*/, size_t count, Transfer* transfer) {
  if (transfer->call.sink && statusOf(transfer->curl) < 300) {
    transfer->call.sink({bytes, count});
  } else {
    transfer->reply.body.append(bytes, count);
  }
  return transfer->reply.body.size() > kMaxReplyBytes ? 0 : count;
}

size_t takeHeader(char* bytes, size_t /*one*/, size_t count, Transfer* transfer) {
  const std::string_view line(bytes, count);
  if (const size_t colon = line.find(':'); colon != std::string::npos) {
    transfer->reply.headers[lowercase(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return count;
}

int giveUp(Transfer* transfer, curl_off_t /*toGet*/, curl_off_t /*got*/, curl_off_t /*toSend*/,
           curl_off_t /*sent*/) {
  return transfer->call.abandoned && transfer->call.abandoned() ? 1 : 0;
}

}  // namespace

Reply send(const Call& call) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owned(
      initialised == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  CURL* curl = owned.get();
  if (curl == nullptr) return {.error = "libcurl cannot start"};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const auto& header : call.headers) {
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  Transfer transfer{call, curl, {}};
  curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sweepd/" SWEEPD_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 15L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(call.timeoutMs));
  // Login nodes often have a proxy set, which cannot reach this host's loopback.
  if (globMatch("http*://127.*", call.url) || globMatch("http*://localhost[:/]*", call.url) ||
      globMatch("http*://[[]::1]*", call.url)) {
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  }
  if (const char* authorities = std::getenv("SSL_CERT_FILE")) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
  }
  if (call.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body.data());
  }
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, takeBody);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, takeHeader);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, giveUp);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  for (const auto option : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(curl, option, &transfer);
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return {.error = curl_easy_strerror(code)};
  }
  transfer.reply.status = statusOf(curl);
  return transfer.reply;
}

std::string escape(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped && !text.empty() ? escaped.get() : "";
}

}  // namespace sweepd::http
