#include "daemon/intake/experiment_request.hpp"

#include <set>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

using tuning::Experiment;
using tuning::Settings;

/// A flag may be written with its dashes.
std::string settingName(const std::string& written) {
  const std::string dashed = std::string(Settings::kArgsPrefix) + "--";
  return written.starts_with(dashed)
             ? std::string(Settings::kArgsPrefix) + written.substr(dashed.size())
             : written;
}

/// `key` is where the request has it.
void addAxis(Fields& fields, const std::string& key, const std::vector<yaml::NodePtr>& nodes,
             Experiment& experiment) {
  tuning::Axis axis{settingName(key)};
  if (std::ranges::count(experiment.axes, axis.name, &tuning::Axis::name) > 0)
    return fields.error(key, "is given twice");
  if (nodes.empty()) return fields.error(key, "needs a list of at least one value");
  std::set<std::string> seen;
  for (const auto& node : nodes) {
    Json value = yaml::toJson(*node);
    if (const auto objection = tuning::objectionToSetting(axis.name, value))
      return fields.error(key, *objection);
    if (seen.insert(textOf(value)).second) axis.values.push_back(std::move(value));
  }
  experiment.axes.push_back(std::move(axis));
}

void addConcurrencies(Fields& fields, Experiment& experiment) {
  const auto node = fields.get("conc");
  if (!node) return;
  if (!experiment.concurrencies.empty()) return fields.error("conc", "is given twice");
  const auto values =
      node->isScalar() ? std::vector{fields.integer("conc", 1)} : fields.integers("conc");
  if (!node->isScalar() && node->items.empty()) fields.error("conc", "needs at least one value");
  const std::set ascending(values.begin(), values.end());
  experiment.concurrencies.assign(ascending.begin(), ascending.end());
}

void readOverride(Fields fields, Experiment& experiment) {
  if (const auto image = fields.get(Settings::kImage))
    addAxis(fields, Settings::kImage, {image}, experiment);
  for (const std::string group : {"env", "args"}) {
    for (const auto& [name, value] : fields.members(group))
      addAxis(fields, group + "." + name->text, {value}, experiment);
  }
  addConcurrencies(fields, experiment);
  fields.rejectUnknown();
}

void readGrid(Fields fields, Experiment& experiment) {
  addConcurrencies(fields, experiment);
  for (const auto& member : fields.node()->members) {
    const std::string& name = member.key->text;
    if (name != "conc") addAxis(fields, name, member.value->items, experiment);
  }
}

std::optional<tuning::Target> readTarget(Fields& targets, const std::string& metric) {
  if (!contains(tuning::targetMetrics(), metric)) {
    targets.error(
        metric,
        "is no latency of a result row, such as `p99_ttft`, `median_tpot` or `median_intvty`" +
            suggestion(metric, tuning::targetMetrics()));
    return std::nullopt;
  }
  Fields limits = targets.child(metric);
  const tuning::Bound bound = tuning::boundOf(metric);
  const double limit = limits.number(nameOf(bound), 0);
  if (limit > 0 && limits.node()->members.size() == 1) return tuning::Target{metric, bound, limit};
  targets.error(
      metric,
      fmt::format("gets worse as concurrency rises, so it takes only a `{}`, above 0", bound));
  return std::nullopt;
}

/// `[4, 256]`, or `min` and `max`, either of which may be left out.
void readRange(Fields& search, tuning::SearchRequest& request) {
  const auto node = search.get("range");
  if (!node) return;
  if (node->kind == yaml::Kind::Map) {
    Fields range = search.child("range");
    request.lowest = range.positive("min");
    request.highest = range.positive("max");
    return range.rejectUnknown();
  }
  const auto ends = search.integers("range");
  if (ends.size() != 2)
    return search.error("range", "takes the lowest and the highest concurrency, such as 4 and 256");
  request.lowest = ends.front();
  request.highest = ends.back();
}

tuning::SearchRequest readSearch(Fields search) {
  tuning::SearchRequest request;
  Fields targets = search.child("targets");
  for (const auto& member : targets.node()->members) {
    if (auto target = readTarget(targets, member.key->text))
      request.targets.push_back(std::move(*target));
  }
  if (targets.node()->members.empty())
    search.error("targets", R"(needs at least one, such as {"p99_ttft": {"max": 1}})");
  readRange(search, request);
  search.rejectUnknown();
  return request;
}

}  // namespace

tuning::Experiment readExperiment(Fields& body) {
  Experiment experiment;
  if (body.has("override")) readOverride(body.child("override"), experiment);
  if (body.has("vary")) readGrid(body.child("vary"), experiment);
  if (body.has("search")) experiment.search = readSearch(body.child("search"));
  if (experiment.search && !experiment.concurrencies.empty()) {
    body.error("search", "chooses the concurrencies itself; give it a `range` in place of `conc`");
  }
  return experiment;
}

}  // namespace sweepd
