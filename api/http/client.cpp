#include "api/http/client.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include "api/http/curl.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::http {
namespace {

constexpr size_t kMaxReplyBytes = size_t{512} << 20U;
constexpr long kMostRedirects = 5;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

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

/// Taking fewer bytes than it is given ends the transfer.
size_t takeBody(char* bytes, size_t /*one*/, size_t count, Transfer* transfer) {
  Reply& reply = transfer->reply;
  reply.status = statusOf(transfer->curl);
  if (transfer->call.sink && reply.ok()) {
    transfer->call.sink({bytes, count});
  } else {
    reply.body.append(bytes, count);
  }
  return reply.body.size() > kMaxReplyBytes ? 0 : count;
}

size_t takeHeader(char* bytes, size_t /*one*/, size_t count, Transfer* transfer) {
  const std::string_view line(bytes, count);
  // Those of a redirect or of a proxy come first.
  if (line.starts_with("HTTP/")) transfer->reply.headers.clear();
  const size_t colon = line.find(':');
  if (colon != std::string::npos) {
    transfer->reply.headers[lowercase(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return count;
}

int checkAbandoned(Transfer* transfer, curl_off_t /*toGet*/, curl_off_t /*got*/,
                   curl_off_t /*toSend*/, curl_off_t /*sent*/) {
  const auto& isAbandoned = transfer->call.isAbandoned;
  return isAbandoned && isAbandoned() ? 1 : 0;
}

HeaderList headerListOf(const Call& call) {
  // An empty `Expect` keeps libcurl from waiting for leave to send a body.
  HeaderList list(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const auto& header : call.headers) {
    list.reset(curl_slist_append(list.release(), header.c_str()));
  }
  return list;
}

void describeRequest(CURL* curl, const Call& call) {
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMostRedirects);
  curl_easy_setopt(curl, CURLOPT_POSTREDIR, static_cast<long>(CURL_REDIR_POST_ALL));
  if (call.timeout) {
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(call.timeout->count()));
  }
  if (call.method == "GET") return;
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body.data());
}

void setCallbacks(Transfer& transfer) {
  CURL* curl = transfer.curl;
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, takeBody);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, takeHeader);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, checkAbandoned);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  for (const auto option : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(curl, option, &transfer);
  }
}

}  // namespace

Reply send(const Call& call) {
  const CurlHandle handle = curlFor(call.url);
  if (!handle) return {.error = "libcurl cannot start"};

  const HeaderList headers = headerListOf(call);
  Transfer transfer{call, handle.get(), {}};
  describeRequest(handle.get(), call);
  curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  setCallbacks(transfer);

  const CURLcode code = curl_easy_perform(handle.get());
  if (code != CURLE_OK) return {.error = curl_easy_strerror(code)};
  transfer.reply.status = statusOf(handle.get());
  return std::move(transfer.reply);
}

std::string escape(std::string_view text) {
  // To libcurl, a length of 0 means that the text ends at a NUL.
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

std::string Reply::describe() const {
  constexpr size_t kLongestMessage = 300;
  if (!status) return error;
  const std::string message = error.empty() ? textOf(json(), "message") : error;
  return fmt::format("HTTP {}{}{}", *status, message.empty() ? "" : ": ",
                     truncateUtf8(message, kLongestMessage));
}

}  // namespace sweepd::http
