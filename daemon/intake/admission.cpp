#include "daemon/intake/admission.hpp"

#include "daemon/loop/submission.hpp"
#include "recipes/identity/identity.hpp"
#include "recipes/launch/environment.hpp"
#include "recipes/results/results.hpp"
#include "recipes/review/review.hpp"
#include "recipes/srt/srt.hpp"

namespace sweepd {
namespace {

/// InferenceX's one canary is the lowest concurrency among single-node throughput rows, else among
/// multi-node agentic ones.
void rankCanaries(std::vector<Point>& points, Rules rules) {
  const auto family = [&](const Point& point) {
    if (isMultinode(point.row)) return isAgentic(point.row) && rules == Rules::Latest ? 1 : 2;
    return isAgentic(point.row) && rules != Rules::Latest ? 2 : 0;
  };
  std::vector<Point*> candidates;
  for (auto& point : points) {
    if (point.kind == "throughput" && !isTrue(point.plan, "share-server") && family(point) < 2) {
      candidates.push_back(&point);
    }
  }
  std::ranges::stable_sort(candidates, {}, [&](const Point* point) {
    return std::tuple(family(*point), point->conc, isAgentic(point->row),
                      integerOf(point->row, "isl"));
  });
  for (int64_t rank = 0; rank < std::ssize(candidates); ++rank) {
    candidates[rank]->canaryRank = rank + 1;
  }
}

class Admission {
 public:
  Admission(const Config& config, const Catalog& catalog, const SweepRequest& request)
      : config_(config),
        catalog_(catalog),
        request_(request),
        launches_(launchesFor(config, catalog, problems_)),
        priorities_(catalog, problems_) {
    if (request.scope.fast) flags_["AIPERF_EXPERIMENTAL_FAST"] = "1";
  }

  void add(const Row& row) {
    Point point{.key = row.recipe->key,
                .kind = isEval(row.fields) ? "eval" : "throughput",
                .bucket = planBucket(row.fields),
                .conc = highestConcurrency(row.fields),
                .row = row.fields,
                .gpus = rowGpus(row.fields)};
    if (point.kind == "eval") point.conc = std::ranges::max(evalConcurrencies(row.fields));
    if (!rows_.insert(sha256(canonical(row.fields, {"run-eval", "recipe-fingerprint"}))).second) {
      return;
    }
    point.arm = sha256(point.key + point.kind + topologyKey(row.fields)).substr(0, 16);
    point.priority = request_.priority.value_or(priorities_.score(row.fields, request_.labels));
    reviewRecipeFiles(catalog_, row, problems_);

    const auto found = std::ranges::find_if(
        launches_, [&](const Launch& launch) { return launch.matches(point.key, row.fields); });
    const Launch none;
    const Launch& launch = found == launches_.end() ? none : *found;
    if (found == launches_.end()) {
      problems_.error({}, point.key,
                      "no launch matches it (framework `" + row.recipe->framework +
                          "`); add one under `launches`");
    }
    point.plan = {{"nodes", integerOf(row.fields, "node-count", row.deployment->numNodes)},
                  {"share-server", launch.shareServer}};
    if (point.plan["nodes"] == 0 && isMultinode(row.fields) && launch.submitsJobs) {
      blame(point, [&] { point.plan["nodes"] = nodeCount(catalog_, row); });
    }
    if (!config_.extraFields.empty()) point.plan["extra-fields"] = config_.extraFields;
    if (launches_.end() - found > std::ssize(config_.launches)) point.plan["own-launch"] = true;
    if (!flags_.empty()) point.plan["flags"] = flags_;
    if (point.kind == "eval") {
      point.plan["thresholds"] = evalThresholds(catalog_, row.recipe->modelPrefix, problems_);
    }
    blame(point, [&] { assignLane(config_, launch, point); });
    blame(point, [&] { identify(row, launch, point); });
    draft_.points.push_back(std::move(point));
  }

  Draft finish() {
    if (draft_.points.empty()) {
      problems_.error("the request plans no point; check `conc` and `evals` against the recipes");
    }
    if (draft_.points.size() > kMaxRows) {
      problems_.error("a sweep takes at most " + std::to_string(kMaxRows) + " points");
    }
    problems_.throwIfErrors();
    for (const auto& problem : problems_.all()) draft_.warnings.push_back(problem.text());
    if (request_.canary == "passed") rankCanaries(draft_.points, request_.options.rules);
    draft_.sweep = {.pr = request_.pr,
                    .root = catalog_.root(),
                    .canary = request_.canary,
                    .awaitsCanary = request_.canary == "passed",
                    .failFast = request_.failFast,
                    .scope = request_.extent()};
    return std::move(draft_);
  }

 private:
  void blame(const Point& point, const std::function<void()>& step) {
    try {
      step();
    } catch (const InputError& error) {
      for (const auto& problem : error.problems()) {
        problems_.error(problem.where, point.key, problem.message);
      }
    }
  }

  std::string keep(const Json& value) {
    std::string digest = sha256(canonical(value));
    draft_.blobs.try_emplace(digest, value);
    return digest;
  }

  void identify(const Row& row, const Launch& launch, Point& point) {
    if (launch.definition.is_null()) return;
    if (!frozen_.contains(&launch)) {
      frozen_[&launch] = {keep(launch.definition), keep(launchInputs(catalog_, launch))};
    }
    const double acceptance = goldenAcceptance(catalog_, row.fields, launch);
    if (acceptance > 0) point.plan["acceptance"] = acceptance;
    Json identity =
        pointIdentity(catalog_, row, launch, frozen_[&launch].second, acceptance, flags_);
    point.launch = frozen_[&launch].first;
    point.digest = sha256(canonical(identity));
    identity.erase("row");
    point.identity = keep(identity);
  }

  const Config& config_;
  const Catalog& catalog_;
  const SweepRequest& request_;
  Problems problems_;
  std::vector<Launch> launches_;
  PriorityPolicy priorities_;
  Environment flags_;
  std::set<std::string> rows_;
  std::map<const Launch*, std::pair<std::string, std::string>>
      frozen_;  ///< the digests of its definition and inputs
  Draft draft_;
};

}  // namespace

std::vector<Launch> launchesFor(const Config& config, const Catalog& catalog, Problems& problems) {
  std::vector<Launch> launches;
  auto text = catalog.read(kRevisionLaunches);
  const std::string file = (text ? catalog.root() : "") + kRevisionLaunches;
  if (!text) text = catalog.tree().read(kRevisionLaunches);
  if (auto root = text ? yaml::parse(*text, file, problems) : nullptr;
      root && root->kind != yaml::Kind::Null) {
    if (root->kind == yaml::Kind::List) {
      auto wrapped = std::make_shared<yaml::Node>(*yaml::fromJson({{"launches", nullptr}}));
      wrapped->members.at(0).value = root;
      root = wrapped;
    }
    Fields fields(root, "", problems);
    launches = readLaunches(fields, presets());
    fields.rejectUnknown();
  }
  launches.insert(launches.end(), config.launches.begin(), config.launches.end());
  for (const auto& launch : launches) reviewLaunch(catalog, launch, problems);
  return launches;
}

Draft admit(const Config& config, const Catalog& catalog, const Plan& plan,
            const SweepRequest& request) {
  Admission admission(config, catalog, request);
  for (const Rows* rows : {&plan.throughput, &plan.evals}) {
    for (const auto& row : *rows) admission.add(row);
  }
  return admission.finish();
}

void assignLane(const Config& config, const Launch& launch, Point& point) {
  const std::string runner = textOf(point.row, "runner");
  Strings lane;
  Strings misfits;
  Strings served;
  for (const auto& pool : config.pools) {
    served.insert(served.end(), pool.runners.begin(), pool.runners.end());
    if (!pool.serves(runner)) continue;
    try {
      const Layout layout = layoutOn(pool, launch, point);
      if (layout.nodes > pool.nodes) {
        throw InputError("it needs " + std::to_string(layout.nodes) + " nodes, and the pool has " +
                         std::to_string(pool.nodes));
      }
      if (launch.submitsJobs && pool.runnerNames.empty()) {
        throw InputError("the launch `" + launch.name +
                         "` submits its own jobs, which needs `runner-names` on the pool");
      }
      if (lane.empty()) std::tie(point.sku, point.nodes) = std::pair(pool.sku, layout.nodes);
      lane.push_back(pool.name);
    } catch (const InputError& error) {
      misfits.push_back("does not fit the pool `" + pool.name +
                        "`: " + error.problems().at(0).message);
    }
  }
  if (lane.empty()) {
    throw InputError(misfits.empty()
                         ? "no pool serves the runner `" + runner +
                               "`; add it to a pool's `runners`" + suggestion(runner, served)
                         : join(misfits, "; "));
  }
  point.lane = join(lane, ",");
}

}  // namespace sweepd
