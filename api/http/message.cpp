#include "api/http/message.hpp"

#include <boost/url/parse_query.hpp>

namespace sweepd::http {
namespace {

const char* titleOf(Status status) {
  switch (status) {
    case Status::BadRequest:
      return "Bad Request";
    case Status::Unauthorized:
      return "Unauthorized";
    case Status::Forbidden:
      return "Forbidden";
    case Status::NotFound:
      return "Not Found";
    case Status::MethodNotAllowed:
      return "Method Not Allowed";
    case Status::Conflict:
      return "Conflict";
    case Status::ContentTooLarge:
      return "Content Too Large";
    case Status::RangeNotSatisfiable:
      return "Range Not Satisfiable";
    case Status::Unprocessable:
      return "Unprocessable Content";
    case Status::TooManyRequests:
      return "Too Many Requests";
    case Status::Unavailable:
      return "Service Unavailable";
    default:
      return "Internal Server Error";
  }
}

}  // namespace

Response json(const Json& body, Status status) {
  return {.status = status, .type = "application/json", .body = dump(body) + "\n"};
}

Json extensionsOf(const Refusal& refusal) {
  const Refusal::Details& details = refusal.details();
  Json members = details.coverage ? Json(*details.coverage) : Json::object();
  if (details.source) members.emplace("run_id", *details.source);
  if (details.errors) members.emplace("errors", *details.errors);
  if (!details.sameNumber.empty()) members.emplace("same_number", details.sameNumber);
  return members;
}

Response problem(const Refusal& refusal) {
  const Status status = refusal.status();
  Json body{{"type", "about:blank"},
            {"title", titleOf(status)},
            {"status", codeOf(status)},
            {"detail", refusal.what()}};
  body.update(extensionsOf(refusal));

  Response response{
      .status = status, .type = "application/problem+json", .body = dump(body) + "\n"};
  if (status == Status::Unauthorized) response.headers.emplace("WWW-Authenticate", "Bearer");
  if (status == Status::TooManyRequests || status == Status::Unavailable) {
    response.headers.emplace("Retry-After", "1");
  }
  return response;
}

std::optional<Parameters> parseForm(const std::string& body) {
  const std::string withSpaces = replaceAll(body, "+", "%20");
  const auto parsed = boost::urls::parse_query(withSpaces);
  if (!parsed) return std::nullopt;
  Parameters form;
  for (const auto& parameter : *parsed) form[parameter.key.decode()] = parameter.value.decode();
  return form;
}

}  // namespace sweepd::http
