#include "daemon/intake/admission.hpp"

#include <algorithm>

#include <unordered_set>
#include "daemon/config/reading.hpp"
#include "daemon/policy/recipe_on_pool.hpp"
#include "daemon/policy/routing.hpp"
#include "recipes/base/format.hpp"
#include "recipes/changelog/given_rows.hpp"
#include "recipes/changelog/priority.hpp"
#include "recipes/compile/binding.hpp"
#include "recipes/identity/identity.hpp"
#include "recipes/launch/acceptance.hpp"
#include "recipes/launch/reading.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/results/eval.hpp"
#include "recipes/review/review.hpp"
#include "recipes/srt/node_count.hpp"
#include "recipes/srt/reference.hpp"
#include "recipes/tuning/experiment.hpp"

namespace sweepd {
namespace {

bool mayBeSweepCanary(const PointSpec& point, Rules rules) {
  if (point.kind != PointKind::Throughput || point.plan.sharesServer) return false;
  if (point.row.isAgentic()) return rules != Rules::August2026;
  return !point.row.isMultinode();
}

/// InferenceX's one canary is the lowest concurrency among single-node throughput rows, else among
/// multi-node agentic ones. The rank depends on no other point, so a staged point can have it.
int64_t canaryRankOf(const PointSpec& point) {
  constexpr int64_t kNumberRange = int64_t{1} << 30U;
  int64_t rank = point.row.isMultinode() ? 2 : 1;
  rank = rank * kNumberRange + std::min(point.conc, kNumberRange - 1);
  rank = rank * 2 + (point.row.isAgentic() ? 1 : 0);
  return rank * kNumberRange + std::min(point.row.inputLength(), kNumberRange - 1);
}

void numberCanariesFromOne(std::vector<Point>& points) {
  std::vector<PointSpec*> candidates;
  for (auto& point : points) {
    if (point.spec.canaryRank) candidates.push_back(&point.spec);
  }
  std::ranges::stable_sort(candidates, {}, &PointSpec::canaryRank);
  int64_t rank = 0;
  for (PointSpec* candidate : candidates) candidate->canaryRank = ++rank;
}

/// The file may also be the bare list.
yaml::NodePtr underLaunchesKey(const yaml::NodePtr& root) {
  if (root->kind != yaml::Kind::List) return root;
  auto wrapped = std::make_shared<yaml::Node>(*yaml::fromJson({{"launches", nullptr}}));
  wrapped->members.at(0).value = root;
  return wrapped;
}

std::vector<Launch> launchesOfRevision(const Catalog& catalog, Problems& problems) {
  // In the project's folder, or else at the top of the repository.
  for (const std::string& file :
       {catalog.root() + kRevisionLaunches, std::string(kRevisionLaunches)}) {
    const auto text = catalog.tree().read(file);
    if (!text) continue;
    const auto root = yaml::parse(*text, file, problems);
    if (!root || root->kind == yaml::Kind::Null) return {};
    Fields fields(underLaunchesKey(root), "", problems);
    auto launches = readLaunches(fields, presets());
    fields.rejectUnknown();
    return launches;
  }
  return {};
}

class Admission {
 public:
  Admission(const Config& config, const Catalog& catalog, const SweepRequest& request,
            Overflow overflow)
      : config_(config),
        catalog_(catalog),
        request_(request),
        overflow_(std::move(overflow)),
        launches_(launchesFor(config, catalog, problems_)),
        priorities_(catalog, problems_) {}

  /// `variation` is null for a row as it was planned.
  void add(const MatrixRow& entry, const tuning::Variation* variation = nullptr) {
    const Row& row = entry.row;
    const tuning::Settings settings =
        variation == nullptr ? tuning::Settings() : variation->settings;
    const std::string measurementKey = row.measurementKey();
    const bool isNew = measurements_.insert(sha256(measurementKey + settings.key())).second;
    if (!isNew) return;

    if (!request_.options.conc.empty())
      noteConcurrencies(variation == nullptr ? row : variation->planned->row);

    const std::string& key = entry.recipe->key;
    if (row.isVideo()) {
      return problems_.warn({}, key,
                            "sweepd plans video rows but cannot run them, so it is left out");
    }
    Point point{.spec = {.key = key,
                         .kind = row.kind(),
                         .arm = Arm::of(key, row, settings.key()),
                         .bucket = planBucket(row),
                         .conc = row.isEval() ? std::ranges::max(row.evalConcurrencies())
                                              : row.highestConcurrency(),
                         .row = row,
                         .gpus = row.gpus()},
                .status = {.priority = request_.priority.value_or(
                               priorities_.score(row, request_.labels))}};
    reviewRecipeFiles(catalog_, variation == nullptr ? entry : *variation->planned,
                      request_.options.rules, problems_);

    // Without a launch the point is checked all the same, so that one refusal names every cause.
    const srt::LaunchChoice choice =
        variation == nullptr ? chooseLaunchFor(entry) : chooseLaunchFor(entry, *variation);
    const Launch none;
    const Launch& listed = choice.launch == nullptr ? none : *choice.launch;
    const auto bound =
        choice.recipe ? std::optional(withRecipe(listed, *choice.recipe)) : std::nullopt;
    const Launch& launch = bound ? *bound : listed;
    point.spec.plan = planFor(entry, listed);
    point.spec.plan.settings = settings;
    if (variation != nullptr) point.spec.plan.search = variation->search;
    reportUnder(key, [&] { point.routing = routePoint(config_, launch, point.spec); });
    if (choice.launch != nullptr) {
      reportUnder(key, [&] {
        point.spec.digest = identify(entry, listed, launch, point.spec).digestWith(measurementKey);
      });
    }
    if (const BoundRecipe* recipe = launch.recipeToCompile()) warnOfDoubts(point, *recipe);
    if (hasSweepCanary() && mayBeSweepCanary(point.spec, request_.options.rules)) {
      point.spec.canaryRank = canaryRankOf(point.spec);
    }
    if (draft_.points.size() == overflow_.batchSize) handOverBatch();
    draft_.points.push_back(std::move(point));
    ++pointCount_;
  }

  Draft finish() && {
    if (draft_.points.empty()) {
      problems_.error(
          "the request plans no point; check `conc` and `evals` against the recipes, and that they "
          "are not for video");
    }
    if (pointCount_ > kMaxRows) {
      problems_.error(fmt::format("a sweep takes at most {} points", kMaxRows));
    }
    problems_.throwIfErrors();
    const bool isExperiment = request_.body.isExperiment();
    if (isExperiment && request_.pr)
      problems_.warn({}, "pr", "an experiment belongs to no pull request, so this is ignored");
    warnOfUnusedConcurrencies();
    for (const auto& label : request_.labels) {
      if (const auto slip = describeMisspeltLabel(label)) problems_.warn({}, "labels", *slip);
    }
    draft_.warnings = problems_.all();

    const bool hasAllPoints = draft_.points.size() == pointCount_;
    if (hasAllPoints) numberCanariesFromOne(draft_.points);
    draft_.sweep.spec = {.pr = isExperiment ? std::nullopt : request_.pr,
                         .root = catalog_.root(),
                         .request = request_.body,
                         .canary = request_.canary,
                         .failFast = request_.failFast,
                         .budget = request_.budget,
                         .hold = request_.hold,
                         .scope = request_.scope()};
    draft_.sweep.status.awaitsCanary = hasSweepCanary();
    draft_.sweep.status.priority = request_.priority;
    return std::move(draft_);
  }

 private:
  struct LaunchDigests {
    std::string definition;
    std::string inputs;
  };

  /// An identity with what decides it, where no recipe is bound.
  struct LastIdentity {
    std::tuple<const Launch*, const Deployment*, PointKind> source;
    std::string blob;
    IdentityHasher hasher;
  };

  [[nodiscard]] bool hasSweepCanary() const { return request_.canary == CanaryMode::Passed; }

  void noteConcurrencies(const Row& row) {
    for (const int64_t conc : row.concurrencies()) concurrencies_.insert(conc);
  }

  void warnOfUnusedConcurrencies() {
    for (const int64_t conc : request_.options.conc) {
      if (!concurrencies_.contains(conc))
        problems_.warn({}, "conc", fmt::format("no point has the concurrency {}", conc));
    }
  }

  void noteInputs(const Manifest& manifest) {
    for (const auto& [path, hash] : manifest) draft_.inputFiles.insert(path);
  }

  void handOverBatch() {
    auto batch = std::exchange(draft_.points, {});
    if (problems_.errors() == 0) overflow_.take(std::move(batch));
  }

  void reportUnder(const std::string& key, const std::function<void()>& step) {
    try {
      step();
    } catch (const InputError& error) {
      for (const auto& problem : error.problems()) {
        problems_.error(problem.where, key, problem.message);
      }
    }
  }

  srt::LaunchChoice chooseLaunchFor(const MatrixRow& entry) {
    const std::string& key = entry.recipe->key;
    srt::LaunchChoice choice;
    const bool isSound = collectProblems(problems_, [&] {
      choice = srt::chooseLaunch(launches_, catalog_, entry, request_.options.rules);
    });
    if (!isSound || choice.launch != nullptr) return choice;
    if (choice.missingFeatures.empty()) {
      problems_.error({}, key,
                      "no launch matches it (framework `" + entry.recipe->framework +
                          "`); add one under `launches`");
    } else {
      problems_.error(
          {}, key,
          fmt::format("no launch matches it: sweepd cannot compile its recipe, which uses {}; add "
                      "a launch after `srt-recipe`, such as `preset: inferencex-launcher`",
                      fmt::join(choice.missingFeatures, ", ")));
    }
    return choice;
  }

  /// A recipe's variant fits the row as it was planned, and is changed afterwards.
  srt::LaunchChoice chooseLaunchFor(const MatrixRow& entry, const tuning::Variation& variation) {
    const std::string& key = entry.recipe->key;
    srt::LaunchChoice choice = chooseLaunchFor(*variation.planned);
    if (choice.launch == nullptr) return choice;
    if (choice.launch->compilesRecipe() && choice.recipe) {
      reportUnder(key, [&] { tuning::applyToRecipe(variation, choice.recipe->content); });
      return choice;
    }
    if (choice.launch->submitsJobs && recipeToRun(entry.row)) {
      problems_.error({}, key,
                      "its launch hands its recipe to srtctl as it is, so nothing can be changed; "
                      "use `preset: srt-recipe`");
      return choice;
    }
    for (const auto& name : config_.extraFields) {
      if (entry.row.json().contains(name) &&
          variation.settings.environment().contains(variableName(name))) {
        problems_.error({}, key,
                        fmt::format("its row states `{}`, so `env.{}` would mislabel the result",
                                    name, variableName(name)));
      }
    }
    if (!variation.settings.arguments().empty()) {
      problems_.error(
          {}, key,
          "`args` are engine flags of an srt-recipe, and its launch compiles none; use `env`");
    }
    return chooseLaunchFor(entry);
  }

  void warnOfDoubts(const Point& point, const BoundRecipe& recipe) {
    for (const auto& name : point.routing.pools.names()) {
      for (const auto& doubt : doubtsOn(*config_.pool(name), recipe, point.spec.row)) {
        problems_.warn({}, point.spec.key, doubt);
      }
    }
  }

  [[nodiscard]] bool isFromRevision(const Launch& launch) const {
    const auto isIt = [&](const Launch& any) { return &any == &launch; };
    return std::any_of(launches_.begin(), launches_.end() - std::ssize(config_.launches), isIt);
  }

  PointPlan planFor(const MatrixRow& entry, const Launch& launch) {
    const Row& row = entry.row;
    PointPlan plan{.statedNodes = row.nodeCount() ? row.nodeCount() : entry.deployment->numNodes,
                   .sharesServer = launch.shareServer,
                   .extraFields = config_.extraFields,
                   .launchIsFromRevision = isFromRevision(launch),
                   .repeats = request_.repeats};
    if (request_.rows) append(plan.extraFields, unknownFields(row, config_.extraFields));
    if (!plan.statedNodes && row.isMultinode() && launch.submitsJobs) {
      reportUnder(entry.recipe->key,
                  [&] { plan.statedNodes = nodeCount(catalog_, entry, request_.options.rules); });
    }
    if (request_.isFast) plan.flags.emplace("AIPERF_EXPERIMENTAL_FAST", "1");
    if (row.isEval()) {
      plan.thresholds = evalThresholds(catalog_, entry.recipe->modelPrefix, problems_);
    }
    return plan;
  }

  /// Gives the digest.
  std::string addBlob(const Json& value) {
    std::string digest = sha256(canonical(value));
    draft_.blobs.try_emplace(digest, value);
    return digest;
  }

  /// `launch` is the `listed` one, with the point's recipe where it takes one.
  const IdentityHasher& identify(const MatrixRow& entry, const Launch& listed, const Launch& launch,
                                 PointSpec& point) {
    if (!digests_.contains(&listed)) {
      const Manifest inputs = launchInputs(catalog_, listed);
      digests_[&listed] = {addBlob(listed.definition), addBlob(inputs)};
      noteInputs(inputs);
    }
    const LaunchDigests& digests = digests_.at(&listed);
    point.plan.acceptanceLength = launch.recipe ? launch.recipe->acceptanceLength
                                                : goldenAcceptance(catalog_, entry.row, launch);

    point.launch = launch.recipe ? addBlob(launch.definition) : digests.definition;

    const std::tuple source{&listed, entry.deployment, point.kind};
    // Given rows may share a deployment and differ in anything.
    const bool isAsBefore = last_ && last_->source == source && !launch.recipe && !request_.rows &&
                            point.plan.settings.empty();
    if (!last_ || !isAsBefore) {
      Identity identity = identityOf(catalog_, entry, launch);
      identity.flags = point.plan.flags;
      noteInputs(identity.recipeFiles);
      for (const auto& [name, value] : point.plan.settings.json().items())
        identity.flags[name] = textOf(value);
      identity.acceptance = point.plan.acceptanceLength.value_or(0);
      identity.inputs = digests.inputs;
      last_ = {source, addBlob(identity), IdentityHasher(identity)};
    }
    point.identity = last_->blob;
    return last_->hasher;
  }

  const Config& config_;
  const Catalog& catalog_;
  const SweepRequest& request_;
  Overflow overflow_;
  Problems problems_;
  std::vector<Launch> launches_;
  PriorityPolicy priorities_;
  size_t pointCount_ = 0;
  std::set<int64_t> concurrencies_;
  std::optional<LastIdentity> last_;
  std::unordered_set<std::string> measurements_;
  std::map<const Launch*, LaunchDigests> digests_;
  Draft draft_;
};

}  // namespace

Strings Draft::warningTexts() const {
  Strings texts;
  for (const auto& warning : warnings) texts.push_back(warning.text());
  return texts;
}

std::vector<Launch> launchesFor(const Config& config, const Catalog& catalog, Problems& problems) {
  std::vector<Launch> launches = launchesOfRevision(catalog, problems);
  append(launches, config.launches);
  for (const auto& launch : launches) reviewLaunch(catalog, launch, problems);
  return launches;
}

Draft admit(const Config& config, const Catalog& catalog, const Plan& plan,
            const SweepRequest& request, const Overflow& overflow) {
  const RowSource rows = [&](const MatrixSink& sink) {
    sink(plan.throughput);
    sink(plan.evals);
  };
  return admit(config, catalog, rows, request, overflow);
}

Draft admit(const Config& config, const Catalog& catalog, const RowSource& rows,
            const SweepRequest& request, const Overflow& overflow) {
  Admission admission(config, catalog, request, overflow);
  if (request.experiment.empty()) {
    rows([&](const Matrix& piece) {
      for (const auto& entry : piece) admission.add(entry);
    });
    return std::move(admission).finish();
  }

  Matrix planned;
  rows([&](const Matrix& piece) { append(planned, piece); });
  for (const auto& variation : tuning::variationsOf(planned, request.experiment, kMaxRows)) {
    MatrixRow entry = *variation.planned;
    entry.row = variation.row;
    admission.add(entry, &variation);
  }
  return std::move(admission).finish();
}

}  // namespace sweepd
