#include "api/routes/description.hpp"

#include "recipes/yaml/yaml.hpp"

namespace sweepd {
namespace embedded {
std::string_view openApi();
}  // namespace embedded

namespace {

constexpr size_t kMostWarnings = 5;
constexpr size_t kMaxNameBytes = 50;

Json readDescription() {
  Problems problems;
  const auto root = yaml::parse(embedded::openApi(), "openapi.yaml", problems);
  problems.throwIfErrors();
  Json document = yaml::toJson(*root);
  // It only holds the YAML anchors that the rest refers to.
  document.erase("x-replies");
  document.at("info").update({{"version", SWEEPD_VERSION}});
  return document;
}

Strings queryNamesOf(const Route& route) {
  const Json& operation =
      field(field(field(openApiDocument(), "paths"), route.path), lowercase(route.method));
  Strings names;
  for (const auto& parameter : field(operation, "parameters")) {
    if (textOf(parameter, "in") == "query") names.push_back(textOf(parameter, "name"));
  }
  return names;
}

}  // namespace

const Json& openApiDocument() {
  static const Json document = readDescription();
  return document;
}

void warnOfUnknownParameters(const Route& route, const http::Parameters& query,
                             http::Response& response) {
  if (query.empty()) return;
  const Strings known = queryNamesOf(route);
  Strings warnings;
  for (const auto& [name, value] : query) {
    if (name.empty() || contains(known, name) || warnings.size() == kMostWarnings) continue;
    // It goes into a header.
    const std::string shown = replaceUnless(name.substr(0, kMaxNameBytes), "_-.", '?');
    warnings.push_back("the query parameter `" + shown + "` is unknown and was ignored" +
                       suggestion(shown, known));
  }
  if (warnings.empty()) return;

  response.headers["Warning"] = R"(299 sweepd ")" + join(warnings, R"(", 299 sweepd ")") + '"';
  if (response.type != "application/json" || !response.body.starts_with('{')) return;
  Json body = Json::parse(response.body);
  for (const auto& warning : warnings) body["warnings"].push_back("warning: " + warning);
  response.body = http::json(body).body;
}

}  // namespace sweepd
