#pragma once

#include "api/routes/route.hpp"

/// What api/openapi.yaml says of the routes.
namespace sweepd {

const Json& openApiDocument();

/// Adds a warning for each parameter of the query that the route does not take.
void warnOfUnknownParameters(const Route& route, const http::Parameters& query,
                             http::Response& response);

}  // namespace sweepd
