#include "api/http/message.hpp"

namespace sweepd::http {

Response json(const Json& body, int status) {
  return {status, "application/json", dump(body) + "\n"};
}

Response problem(int status, const std::string& detail, const Json& extra) {
  static const std::map<int, std::string> titles{
      {400, "Bad Request"},       {401, "Unauthorized"},          {403, "Forbidden"},
      {404, "Not Found"},         {405, "Method Not Allowed"},    {409, "Conflict"},
      {413, "Content Too Large"}, {416, "Range Not Satisfiable"}, {422, "Unprocessable Content"},
      {429, "Too Many Requests"}, {503, "Service Unavailable"}};
  Json body{{"type", "about:blank"},
            {"title", titles.contains(status) ? titles.at(status) : "Internal Server Error"},
            {"status", status},
            {"detail", detail}};
  body.update(extra);
  Response response{status, "application/problem+json", dump(body) + "\n"};
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 429 || status == 503) response.headers["Retry-After"] = "1";
  return response;
}

}  // namespace sweepd::http
