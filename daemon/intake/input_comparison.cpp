#include "daemon/intake/input_comparison.hpp"

#include <algorithm>
#include <set>

#include "daemon/intake/enrol.hpp"
#include "recipes/identity/definition.hpp"
#include "recipes/identity/identity.hpp"
#include "recipes/launch/environment.hpp"
#include "recipes/launch/reading.hpp"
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
  const auto& origin = measured.status.source;
  InputDifferences differences = compareWith(planned, measured.measuredIdentity(),
                                             origin ? origin->commit : source_.spec.commit);
  if (origin && acceptance_ == EarlierAcceptance::Stands) {
    const InputDifferences sinceThen =
        compareWith(planned, measured.spec.identity, source_.spec.commit);
    const bool wasAccepted = !origin->changedInputs.empty() && !origin->fromBase;
    const bool onlyBaseMoved = sinceThen.fromBase && config_.reuse == ReuseRule::Merged;
    differences.isAccepted = wasAccepted && (sinceThen.names.empty() || onlyBaseMoved);
  }
  const Strings objections = objectionsToResult(db_, config_, planned, measured);
  append(differences.names, objections);
  return objections.empty() ? differences : InputDifferences{differences.names};
}

InputDifferences InputComparison::compareWith(const Point& planned, const std::string& identity,
                                              const Provenance::Commit& commit) {
  if (planned.spec.identity == identity) return {};
  const auto [entry, isNew] =
      known_.try_emplace(planned.spec.identity + identity + commit.value_or(""));
  if (isNew) entry->second = findChanges(planned.spec.identity, identity, commit);
  const Changes& changes = entry->second;
  InputDifferences differences{
      changes.files, changes.allCameFromBase && !changesDefinition(planned, changes.files)};
  append(differences.names, changes.settings);
  return differences;
}

InputComparison::Changes InputComparison::findChanges(const std::string& planned,
                                                      const std::string& earlier,
                                                      const Provenance::Commit& commit) {
  const auto now =
      readIdentity(planned, [&](const std::string& digest) { return draft_.blobs.at(digest); });
  const auto then =
      readIdentity(earlier, [&](const std::string& digest) { return store::blob(db_, digest); });
  if (!now || !then) return {.settings = {"stored identity"}, .allCameFromBase = false};

  Changes changes{changedFiles(*now, *then), differingSettings(now->identity, then->identity)};
  // The digests differ, so something does, even if this release cannot name it.
  if (changes.files.empty() && changes.settings.empty())
    return {.settings = {"identity"}, .allCameFromBase = false};
  // Any other setting is part of its launch or recipe.
  const bool onlyTablesChanged = changes.settings == Strings{"acceptance"} &&
                                 provenance_.allCameFromBase(commit, "*golden_al_distribution/*");
  const bool hasSameRecipe = now->identity.recipeFiles == then->identity.recipeFiles &&
                             (changes.settings.empty() || onlyTablesChanged);
  changes.allCameFromBase =
      hasSameRecipe && std::ranges::all_of(changes.files, [&](const auto& path) {
        return provenance_.cameFromBase(commit, path);
      });
  return changes;
}

bool InputComparison::changesDefinition(const Point& planned, const Strings& files) {
  const PointSpec& point = planned.spec;
  if (!launches_.contains(point.launch))
    launches_.emplace(point.launch, readStoredLaunch(draft_.blobs.at(point.launch)));
  Environment variables = rowEnvironment(point.row, point.plan.extraFields);
  variables.insert({{"RECIPE_KEY", point.key}, {"POOL_SKU", planned.routing.sku}});
  const Definition definition(launches_.at(point.launch), point.row, variables);
  const std::string& root = draft_.sweep.spec.root;
  return std::ranges::any_of(files, [&](const std::string& path) {
    return definition.includes(path.starts_with(root) ? path.substr(root.size()) : path);
  });
}

}  // namespace sweepd
