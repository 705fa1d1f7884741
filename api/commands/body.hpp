#pragma once

#include <functional>

#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// Reads a request's body as strictly as a configuration file. Throws a Refusal that names every
/// problem.
void readBody(const Json& body, const std::function<void(Fields&)>& read);

double readPriority(Fields& fields);

}  // namespace sweepd
