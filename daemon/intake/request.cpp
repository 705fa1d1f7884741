#include "daemon/intake/request.hpp"

#include "api/commands/body.hpp"
#include "daemon/intake/experiment_request.hpp"

namespace sweepd {
namespace {

enum class EvalChoice { Default, None, Only, All };

constexpr auto namesOf(EvalChoice /*tag*/) {
  using enum EvalChoice;
  return std::to_array<Named<EvalChoice>>(
      {{Default, "default"}, {None, "none"}, {Only, "only"}, {All, "all"}});
}

PlanOptions readPlanOptions(Fields& fields, const LabelScope& labels) {
  const auto evals = fields.choice<EvalChoice>("evals");
  PlanOptions options{.trim = labels.trim,
                      .allEvals = labels.allEvals || evals == EvalChoice::All,
                      .evalsOnly = labels.evalsOnly || evals == EvalChoice::Only,
                      .noEvals = evals == EvalChoice::None,
                      .conc = fields.integers("conc")};
  if (options.noEvals && (labels.allEvals || labels.evalsOnly)) {
    fields.error("evals", "`none` contradicts the labels all-evals and evals-only");
  }
  return options;
}

CanaryMode canaryByLabels(const LabelScope& labels) {
  if (!labels.primary) return CanaryMode::Ready;
  return labels.canary ? CanaryMode::Passed : CanaryMode::None;
}

constexpr int64_t kMostRepeats = 100;
constexpr double kMostGpuHours = 1e9;
constexpr Duration kLongestHold = 4h;
constexpr Duration kUsualMaxAge = Days(7);

std::optional<GpuTime> readBudget(Fields& fields) {
  if (!fields.has("max_gpu_hours")) return std::nullopt;
  const double hours = fields.number("max_gpu_hours", 1);
  if (hours > 0 && hours <= kMostGpuHours) return std::chrono::ceil<GpuTime>(hours * Seconds(1h));
  fields.error("max_gpu_hours", "must be above 0, and at most 1000000000");
  return std::nullopt;
}

std::optional<Duration> readHold(Fields& fields) {
  const auto hold = fields.duration("hold");
  if (hold > kLongestHold) fields.error("hold", "may be at most " + describeDuration(kLongestHold));
  return hold;
}

std::optional<Duration> readMaxAge(Fields& fields, const SweepRequest& request) {
  const auto maxAge = fields.duration("max_age");
  if (!fields.flag("if_changed")) {
    if (maxAge) fields.error("max_age", "needs `if_changed`");
    return std::nullopt;
  }
  if (request.fresh || request.experiment.search)
    fields.error("if_changed", "cannot stand beside `fresh` or `search`");
  return maxAge.value_or(kUsualMaxAge);
}

}  // namespace

SweepScope SweepRequest::scope() const {
  if (options.evalsOnly) return SweepScope::EvalsOnly;
  if (isFast) return SweepScope::AgentxFast;
  if (options.trim) return SweepScope::Trimmed;
  return options.conc.empty() && !body.isExperiment() ? SweepScope::Full : SweepScope::Filtered;
}

SweepRequest parseSweepRequest(const Json& body) {
  SweepRequest request;
  Json settings = body;
  if (const Json& rows = field(body, "rows"); !rows.is_null()) request.rows = rows;
  if (settings.is_object()) settings.erase("rows");
  request.body = StoredRequest(settings);
  readBody(settings, [&](Fields& fields) {
    // So that a misspelling of it gets a suggestion.
    fields.get("rows");
    request.keys = fields.texts("keys");
    request.base = unlessEmpty(fields.text("base"));
    request.ref = unlessEmpty(fields.text("ref"));
    request.pr = fields.id<PullNumber>("pr");
    request.labels = fields.texts("labels");
    const std::array sources{!request.keys.empty(), request.base.has_value(),
                             request.rows.has_value()};
    if (std::ranges::count(sources, true) != 1) {
      fields.error("",
                   "give either `keys`, to name recipes, or `base`, to plan from the changelog, or "
                   "`rows` that InferenceX planned");
    }

    LabelScope labels;
    collectProblems(fields.problems(), [&] { labels = labelScope(request.labels); });
    request.isFast = labels.fast;
    request.options = readPlanOptions(fields, labels);
    request.canary = fields.choice<CanaryMode>("canary").value_or(canaryByLabels(labels));
    request.failFast = fields.flag("fail_fast", labels.failFast);
    request.fresh = fields.flag("fresh");
    if (fields.has("priority")) request.priority = readPriority(fields);
    request.isDryRun = fields.flag("dry_run");

    request.repeats = fields.positive("repeats", kMostRepeats).value_or(1);
    request.experiment = readExperiment(fields);
    request.budget = readBudget(fields);
    request.hold = readHold(fields);
    request.maxAge = readMaxAge(fields, request);
    if (request.experiment.search) {
      // A search's first probe is its canary, and a miss is no failure.
      request.canary = CanaryMode::None;
      request.failFast = false;
    }
  });
  return request;
}

ReuseRequest parseReuseRequest(const Json& body) {
  ReuseRequest request;
  readBody(body, [&](Fields& fields) {
    fields.require({"pr", "ref"});
    request.pr = fields.id<PullNumber>("pr").value_or(PullNumber());
    request.ref = fields.text("ref");
    request.source = fields.id<SweepId>("run_id", INT64_MAX);
    request.actor = fields.text("actor");
    request.fill = fields.flag("fill");
    request.partial = fields.flag("partial");
    request.acceptChanged = fields.flag("accept_changed");
    if (request.fill && request.partial) {
      fields.error("partial", "cannot stand beside `fill`: gaps are either run or left out");
    }
  });
  return request;
}

SweepRequest repeatRequest(const StoredRequest& earlier, const Json& rows, PullNumber pr,
                           const std::string& ref, const std::optional<std::string>& base) {
  Json body = earlier.json();
  if (!body.is_object()) throw InputError("the stored request of the sweep is damaged");
  for (const auto* key :
       {"conc", "fresh", "priority", "row_count", "merged_head", "hold", "if_changed", "max_age"})
    body.erase(key);
  if (earlier.isOfRows()) body.update({{"rows", rows}});
  body.update({{"pr", pr}, {"ref", ref}});
  if (earlier.isOfChangelog() && base) body.update({{"base", *base}});
  return parseSweepRequest(body);
}

}  // namespace sweepd
