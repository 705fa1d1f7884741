#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/launch/launch.hpp"

/// Speculative agentic rows run with a fixed acceptance length, from InferenceX's golden tables.
namespace sweepd {

/// Nothing for any other row. Throws InputError when the repository's tables do not give one.
std::optional<double> goldenAcceptance(const Catalog& catalog, const Row& row,
                                       const Launch& launch);

/// Sets the acceptance length in the form that the row's engine reads. For an eval row it removes
/// every such setting.
void applyAcceptance(Environment& env, const Row& row, const Launch& launch,
                     std::optional<double> length);

/// Nothing when the file has no possible value for that mode and draft length.
std::optional<double> acceptanceIn(const Json& tables, const std::string& mode,
                                   int64_t draftLength);

bool isAcceptanceVariable(const std::string& name);

}  // namespace sweepd
