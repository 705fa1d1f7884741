#pragma once

#include "api/commands.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// The problems of an input as one refusal, which lists them under `errors`.
Refusal refusalOf(int status, const InputError& error);

/// Reads a request's body as strictly as a configuration file. Throws a Refusal that names every
/// problem.
void readBody(const Json& body, const std::function<void(Fields&)>& read);

double readPriority(Fields& fields);

}  // namespace sweepd
