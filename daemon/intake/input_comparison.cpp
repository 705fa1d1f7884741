#include "daemon/intake/input_comparison.hpp"

#include <algorithm>
#include <set>

#include "daemon/intake/enrol.hpp"
#include "recipes/identity/identity.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

struct IdentityWithInputs {
  Identity identity;
  Manifest inputs;
};

/// Nothing when a blob is damaged.
std::optional<IdentityWithInputs> readIdentity(
    const std::string& digest, const std::function<Json(const std::string&)>& blob) {
  const auto identity = wire::parse<Identity>(dump(blob(digest)));
  if (!identity) return std::nullopt;
  const auto inputs = wire::parse<Manifest>(dump(blob(identity->inputs)));
  if (!inputs) return std::nullopt;
  return IdentityWithInputs{*identity, *inputs};
}

Strings changedFiles(const IdentityWithInputs& a, const IdentityWithInputs& b) {
  Strings files = differingFiles(a.inputs, b.inputs);
  append(files, differingFiles(a.identity.recipeFiles, b.identity.recipeFiles));
  const std::set unique(files.begin(), files.end());
  return {unique.begin(), unique.end()};
}

}  // namespace

InputDifferences InputComparison::compare(const Point& planned, const Point& measured) {
  const auto& measuredAt =
      measured.status.source ? measured.status.source->commit : source_.spec.commit;
  const auto [entry, isNew] = known_.try_emplace(
      planned.spec.identity + measured.measuredIdentity() + measuredAt.value_or(""));
  if (isNew) entry->second = compareIdentities(planned, measured, measuredAt);

  InputDifferences differences = entry->second;
  const Strings objections = objectionsToResult(db_, config_, planned, measured);
  append(differences.names, objections);
  if (!objections.empty()) differences.fromBase = false;
  return differences;
}

InputDifferences InputComparison::compareIdentities(const Point& planned, const Point& measured,
                                                    const Provenance::Commit& measuredAt) {
  if (planned.spec.identity == measured.measuredIdentity()) return {};
  const auto now = readIdentity(planned.spec.identity,
                                [&](const std::string& digest) { return draft_.blobs.at(digest); });
  const auto then = readIdentity(measured.measuredIdentity(), [&](const std::string& digest) {
    return store::blob(db_, digest);
  });
  if (!now || !then) return {.names = {"stored identity"}};

  Strings names = changedFiles(*now, *then);
  const Strings settings = differingSettings(now->identity, then->identity);
  const bool filesCameFromBase = std::ranges::all_of(
      names, [&](const auto& path) { return provenance_.cameFromBase(measuredAt, path); });
  const bool settingsCameFromBase = std::ranges::all_of(settings, [&](const auto& setting) {
    return settingCameFromBase(setting, planned, measuredAt);
  });
  append(names, settings);
  // The digests differ, so something does, even if this release cannot name it.
  if (names.empty()) return {.names = {"identity"}};
  return {.names = std::move(names), .fromBase = filesCameFromBase && settingsCameFromBase};
}

bool InputComparison::settingCameFromBase(const std::string& setting, const Point& planned,
                                          const Provenance::Commit& measuredAt) {
  if (setting == "version" || setting.starts_with("flags")) return false;
  if (setting == "acceptance" &&
      provenance_.allCameFromBase(measuredAt, "*golden_al_distribution/*")) {
    return true;
  }
  // A launch from the daemon's own configuration has no history to ask.
  return planned.spec.plan.launchIsFromRevision &&
         provenance_.allCameFromBase(measuredAt, std::string("*") + kRevisionLaunches);
}

}  // namespace sweepd
