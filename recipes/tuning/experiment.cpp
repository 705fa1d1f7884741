#include "recipes/tuning/experiment.hpp"

#include <map>

#include <span>
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/row/arm.hpp"

namespace sweepd::tuning {
namespace {

using ArmRows = std::vector<const MatrixRow*>;

/// In the order of the plan, each in ascending concurrency.
std::vector<ArmRows> throughputArmsIn(const Matrix& planned) {
  std::vector<ArmRows> arms;
  std::map<Arm, size_t> positions;
  for (const auto& entry : planned) {
    if (entry.row.isEval() || entry.row.isVideo()) continue;
    const auto [position, isNew] =
        positions.try_emplace(Arm::of(entry.recipe->key, entry.row), arms.size());
    if (isNew) arms.emplace_back();
    arms[position->second].push_back(&entry);
  }
  for (auto& arm : arms) {
    std::ranges::stable_sort(
        arm, {}, [](const MatrixRow* entry) { return entry->row.highestConcurrency(); });
  }
  return arms;
}

/// A recipe may size its server for each concurrency, so this is the first that is large enough.
const MatrixRow* rowToServe(const ArmRows& arm, int64_t conc) {
  const auto found = std::ranges::find_if(
      arm, [&](const MatrixRow* entry) { return entry->row.highestConcurrency() >= conc; });
  return found == arm.end() ? arm.back() : *found;
}

Variation atConcurrency(const ArmRows& arm, int64_t conc) {
  const MatrixRow* planned = rowToServe(arm, conc);
  return {.planned = planned, .row = withConcurrency(planned->row, conc), .setsConcurrency = true};
}

Variation searchOf(const ArmRows& arm, const SearchRequest& request) {
  int64_t lowestOfArm = INT64_MAX;
  for (const MatrixRow* entry : arm)
    lowestOfArm = std::min(lowestOfArm, entry->row.lowestConcurrency());
  const SearchPlan plan{request.targets, request.lowest.value_or(lowestOfArm),
                        request.highest.value_or(arm.back()->row.highestConcurrency())};
  if (plan.lowest > plan.highest) {
    throw InputError(fmt::format("search.range: from {} to {} holds no concurrency of `{}`",
                                 plan.lowest, plan.highest, arm.back()->recipe->key));
  }
  Variation variation = atConcurrency(arm, plan.highest);
  variation.search = plan;
  return variation;
}

void requireAtMost(size_t mostPoints, double points) {
  if (points <= static_cast<double>(mostPoints)) return;
  throw InputError(fmt::format(
      "`vary` and `override` give {:.0f} points, past a sweep's limit of {}", points, mostPoints));
}

/// The points of one combination of settings.
std::vector<Variation> loadsOf(const Matrix& planned, const Experiment& experiment,
                               size_t mostPoints) {
  std::vector<Variation> loads;
  const auto arms = throughputArmsIn(planned);
  requireAtMost(mostPoints, static_cast<double>(arms.size() * experiment.concurrencies.size()));
  for (const auto& arm : arms) {
    if (experiment.search) loads.push_back(searchOf(arm, *experiment.search));
    for (const int64_t conc : experiment.concurrencies) loads.push_back(atConcurrency(arm, conc));
  }
  if (experiment.search) return loads;
  for (const auto& entry : planned) {
    if (entry.row.isEval() || experiment.concurrencies.empty())
      loads.push_back({&entry, entry.row});
  }
  return loads;
}

std::vector<Settings> combinationsOf(const std::vector<Axis>& axes) {
  std::vector<Settings> combinations(1);
  for (const auto& axis : axes) {
    std::vector<Settings> longer;
    for (const auto& combination : combinations) {
      for (const auto& value : axis.values) longer.emplace_back(combination).set(axis.name, value);
    }
    combinations = std::move(longer);
  }
  return combinations;
}

/// Text from a command line becomes the number or switch that it spells.
Json typedArgument(const Json& value) {
  const Json parsed = Json::parse(textOf(value), nullptr, /*allow_exceptions=*/false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : value;
}

/// Recipes write one flag with `-` or with `_`.
std::string keyAsWritten(const Json& args, const std::string& key) {
  for (const auto& [written, value] : args.items()) {
    if (replaceAll(written, "_", "-") == replaceAll(key, "_", "-")) return written;
  }
  return key;
}

void setArgument(Json& place, std::span<const std::string> path, const Json& value) {
  if (path.empty()) {
    place = typedArgument(value);
    return;
  }
  // Recipes often give a nested setting as JSON in a string.
  const bool isText = place.is_string();
  Json members = isText ? Json::parse(textOf(place), nullptr, /*allow_exceptions=*/false) : place;
  if (!members.is_object()) members = Json::object();
  const std::string key = keyAsWritten(members, path.front());
  setArgument(members[key], path.subspan(1), value);
  place = isText ? Json(dump(members)) : members;
}

/// A flag may start with the one role that it is for.
void applyArgument(Json& roles, const std::string& flag, const Json& value) {
  Strings path = split(flag, '.');
  const std::string first = path.front();
  if (path.size() == 1 || !contains(words("prefill decode agg"), first)) {
    for (auto& role : roles) setArgument(role["args"], path, value);
    return;
  }
  if (!roles.contains(first))
    throw InputError(fmt::format("`args.{}`: its recipe has no role `{}`", flag, first));
  path.erase(path.begin());
  setArgument(roles[first]["args"], path, value);
}

/// The job's own variables give way to those that a recipe states.
void replaceVariable(Json& value, const std::string& name, const std::string& text) {
  if (!value.is_structured()) return;
  for (const auto& [key, member] : value.items()) {
    const bool isEnvironment = key == "env" || key == "environment";
    if (isEnvironment && member.contains(name)) member[name] = text;
    replaceVariable(member, name, text);
  }
}

}  // namespace

std::vector<Variation> variationsOf(const Matrix& planned, const Experiment& experiment,
                                    size_t mostPoints) {
  const auto loads = loadsOf(planned, experiment, mostPoints);
  if (loads.empty()) return {};
  auto points = static_cast<double>(loads.size());
  for (const auto& axis : experiment.axes) points *= static_cast<double>(axis.values.size());
  requireAtMost(mostPoints, points);

  std::vector<Variation> variations;
  for (const auto& settings : combinationsOf(experiment.axes)) {
    for (Variation variation : loads) {
      variation.settings = settings;
      if (const auto image = settings.image()) variation.row.set("image", *image);
      // The committed recipe's fingerprint would claim that this is the same recipe.
      if (const std::string committed = variation.row.text("recipe-fingerprint");
          !committed.empty() && !settings.empty()) {
        variation.row.set("recipe-fingerprint", sha256(committed + settings.key()));
      }
      variations.push_back(std::move(variation));
    }
  }
  return variations;
}

Row withConcurrency(Row row, int64_t conc) {
  const auto tagOf = [](int64_t any) { return fmt::format("_conc{}", any); };
  if (row.json().contains("exp-name")) {
    row.set("exp-name",
            replaceAll(row.text("exp-name"), tagOf(row.concurrencies().front()), tagOf(conc)));
  }
  row.set("conc", field(row.json(), "conc").is_array() ? Json::array({conc}) : Json(conc));
  return row;
}

void applyToRecipe(const Variation& variation, Json& recipe) {
  const Json arguments = variation.settings.arguments();
  for (const auto& [flag, value] : arguments.items())
    applyArgument(recipe.at("roles"), flag, value);
  for (const auto& [name, text] : variation.settings.environment())
    replaceVariable(recipe, name, text);
  if (!variation.setsConcurrency || !field(recipe, "benchmark").is_object()) return;

  // The client then takes the row's.
  Json& benchmark = recipe["benchmark"];
  benchmark.erase("concurrencies");
  if (!field(benchmark, "env").is_object()) return;
  for (const auto* name : {"CONC", "CONC_LIST"}) benchmark["env"].erase(name);
}

}  // namespace sweepd::tuning
