#include <arpa/inet.h>

#include "daemon/config/chat_sections.hpp"
#include "daemon/config/secrets_and_urls.hpp"
#include "daemon/config/sections.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd {
namespace {

bool isNumericAddress(const std::string& address) {
  in6_addr parsed{};
  return inet_pton(AF_INET, address.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, address.c_str(), &parsed) == 1;
}

void readListen(Fields& top, ApiSettings& api) {
  const std::string listen = top.text("listen", "127.0.0.1:8470");
  const size_t colon = listen.rfind(':');
  api.address = replaceAll(listen.substr(0, colon), "localhost", "127.0.0.1");
  std::erase(api.address, '[');
  std::erase(api.address, ']');

  const auto port =
      colon == std::string::npos ? std::nullopt : parseInteger(listen.substr(colon + 1));
  if (!isNumericAddress(api.address) || !port || *port < 0 || *port > UINT16_MAX) {
    top.error("listen", "write an address and a port, such as 127.0.0.1:8470");
    return;
  }
  api.port = static_cast<int>(*port);
}

TlsFiles readTls(Fields fields, Config& config) {
  fields.require({"certificate", "key"});
  TlsFiles tls{.certificate = config.resolve(fields.text("certificate")),
               .key = readSecretPath(fields, "key", config)};
  fields.rejectUnknown();
  return tls;
}

void refuseExposedTokens(Fields& top, const ApiSettings& api) {
  const bool isAllowed = top.flag("allow-plain-http");
  const bool isLoopback = api.address.starts_with("127.") || api.address == "::1";
  if (isAllowed || isLoopback || api.tls || !isNumericAddress(api.address)) return;
  top.error("listen",
            "beyond loopback, tokens would cross the network in the clear; set `tls`, or "
            "`allow-plain-http: true` behind a proxy");
}

HttpLimits readLimits(Fields fields) {
  HttpLimits limits;
  limits.bodyBytes = fields.size("body-size", limits.bodyBytes);
  limits.headerTime = fields.duration("header-time", limits.headerTime);
  limits.connections = fields.integer("connections", limits.connections);
  limits.requestsPerSecond = fields.integer("requests-per-second", limits.requestsPerSecond);
  fields.rejectUnknown();
  return limits;
}

}  // namespace

void readApiSettings(Fields& top, Config& config) {
  ApiSettings& api = config.api;
  readListen(top, api);
  if (top.has("tls")) api.tls = readTls(top.child("tls"), config);
  refuseExposedTokens(top, api);
  api.publicUrl = unlessEmpty(readBaseUrl(top, "public-url"));
  api.baseBranch = top.text("base-branch", "main");
  api.limits = readLimits(top.child("limits"));
  readChatSettings(top, config);
}

}  // namespace sweepd
