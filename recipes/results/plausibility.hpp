#pragma once

#include "recipes/results/judgement.hpp"

/// Tells a measurement from what no run can have measured.
namespace sweepd {

/// Its own counts, rates and times are numbers in a possible range. Throws InvalidResult, as the
/// next two do.
void requireSoundFigures(const Json& result);
/// `raw` is a client's result under InferenceX's names.
void requirePossibleRaw(const Json& raw, int64_t conc);
/// The same for a row that a client or a processor made. `file` is its name.
void requirePossibleRow(const Json& published, int64_t conc, const std::string& file);

/// What is possible, but not what `row` asked for. `result` is a raw result or an agentic row.
Strings doubtsAbout(const Json& result, const Row& row, int64_t conc);

/// The same for the row that the revision's processor made of it.
Strings doubtsAboutProcessed(const Json& processed, const Json& fromRaw, const Row& row);

}  // namespace sweepd
