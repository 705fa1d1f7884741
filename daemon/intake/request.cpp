#include "daemon/intake/request.hpp"

#include "api/body.hpp"

namespace sweepd {

std::string SweepRequest::extent() const {
  if (options.evalsOnly) return "evals-only";
  if (scope.fast) return "agentx-fast";
  if (options.trim) return "trimmed";
  return options.conc.empty() ? "full" : "filtered";
}

SweepRequest parseSweepRequest(const Json& body) {
  SweepRequest request;
  readBody(body, [&](Fields& fields) {
    request = {.keys = fields.texts("keys"),
               .base = fields.text("base"),
               .ref = fields.text("ref"),
               .pr = fields.integer("pr", 0),
               .labels = fields.texts("labels")};
    if (request.keys.empty() == request.base.empty()) {
      fields.error("",
                   "give either `keys`, to name recipes, or `base`, to plan from the changelog");
    }
    collectProblems(fields.problems(), [&] { request.scope = labelScope(request.labels); });
    const LabelScope& scope = request.scope;
    const std::string evals = fields.choice("evals", {"default", "none", "only", "all"}, "default");
    request.options = {.trim = scope.trim,
                       .allEvals = scope.allEvals || evals == "all",
                       .evalsOnly = scope.evalsOnly || evals == "only",
                       .noEvals = evals == "none",
                       .conc = fields.integers("conc")};
    if (request.options.noEvals && (scope.allEvals || scope.evalsOnly)) {
      fields.error("evals", "`none` contradicts the labels all-evals and evals-only");
    }
    const std::string byLabel = scope.canary ? "passed" : "none";
    request.canary = fields.choice("canary", {"ready", "passed", "none"},
                                   scope.primary.empty() ? "ready" : byLabel);
    request.failFast = fields.flag("fail_fast", scope.failFast);
    request.fresh = fields.flag("fresh");
    if (fields.has("priority")) request.priority = readPriority(fields);
    request.dryRun = fields.flag("dry_run");
  });
  return request;
}

ReuseRequest parseReuseRequest(const Json& body) {
  ReuseRequest request;
  readBody(body, [&](Fields& fields) {
    fields.require({"pr", "ref"});
    request = {fields.integer("pr", 0),
               fields.text("ref"),
               fields.integer("run_id", 0, 1, INT64_MAX),
               fields.text("actor"),
               fields.flag("fill"),
               fields.flag("partial"),
               fields.flag("accept_changed")};
    if (request.fill && request.partial) {
      fields.error("partial", "cannot stand beside `fill`: gaps are either run or left out");
    }
  });
  return request;
}

}  // namespace sweepd
