#include "daemon/intake/reuse.hpp"

#include <algorithm>

#include "daemon/intake/enrol.hpp"
#include "daemon/intake/input_comparison.hpp"
#include "daemon/intake/reuse_summary.hpp"
#include "recipes/changelog/labels.hpp"
#include "recipes/identity/identity.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kSweepsToList = 200;
/// Each costs a planning of the whole sweep.
constexpr int64_t kSweepsToCompare = 20;

/// One source sweep, planned again at the new revision and compared with what it measured.
struct Candidate {
  Sweep source;
  std::vector<Point> measured;
  PlannedSweep planned;
  /// They point into the two lists of points, which stay in place when a Candidate is moved.
  std::vector<Match> matches;

  [[nodiscard]] bool isIdentical() const {
    return std::ranges::all_of(
        matches, [](const Match& match) { return match.kind == MatchKind::Identical; });
  }
};

/// The files from which InferenceX makes rows.
Manifest plannerInputs(const Tree& tree) {
  Manifest inputs = tree.files();
  std::erase_if(inputs, [](const auto& file) {
    constexpr std::array kPatterns{"*configs/*-master.yaml", "*configs/runners.yaml",
                                   "*infx/matrix/*", "*utils/matrix_logic/*"};
    return std::ranges::none_of(
        kPatterns, [&](const char* pattern) { return globMatch(pattern, file.first); });
  });
  return inputs;
}

class ReusePlanner {
 public:
  ReusePlanner(DaemonState& state, SweepPlanner& planner, const ReuseRequest& request,
               const Caller& caller)
      : state_(state),
        planner_(planner),
        request_(request),
        caller_(caller),
        config_(state.config()),
        repository_(repositoryOf(*config_)),
        commit_(repository_.resolve(unlessEmpty(request.ref))),
        pull_(state.read([&](Database& db) { return store::pullRequest(db, request.pr); })) {}

  std::variant<Sweep, PlannedSweep> run() {
    Candidate candidate = request_.source ? compareNamed(*request_.source) : chooseNewest();
    const SweepSpec& source = candidate.source.spec;
    const Draft& draft = candidate.planned.draft;
    ReuseSummary summary =
        summariseReuse(candidate.source, candidate.matches, request_, config_->reuse);

    const bool isComplete = summary.gaps.empty();
    const bool sourceIsTheAnswer =
        source.reuseKey && source.revision == draft.sweep.spec.revision && source.pr == request_.pr;
    // A merge that changes nothing of a sweep's points publishes that very sweep.
    const bool standsForMerge =
        caller_.mergedHead && source.pr == request_.pr && candidate.isIdentical();
    if ((isComplete && sourceIsTheAnswer) || standsForMerge) return std::move(candidate.source);
    const bool mayLeaveOut = request_.partial && summary.gaps.size() < draft.points.size();
    if (!isComplete && !request_.fill && !mayLeaveOut) {
      throw refusalForGaps(summary, draft.points.size());
    }

    giveResults(candidate, std::move(summary));
    if (auto earlier = findSameReuse(draft.sweep)) return std::move(*earlier);
    return std::move(candidate.planned);
  }

 private:
  Candidate compareNamed(SweepId id) {
    return compare(state_.read([&](Database& db) {
      Sweep sweep = findOrRefuse(db, id);
      if (const auto reason = whyNotReusable(sweep, store::countPoints(db, id))) {
        throw Refusal(Status::Conflict, fmt::format("sweep {} {}", id, *reason), {.source = id});
      }
      return sweep;
    }));
  }

  Candidate chooseNewest() {
    const auto sweeps = state_.read([&](Database& db) {
      return withoutSideSweeps(
          store::listSweeps(db, {.pr = request_.pr, .page = {.limit = kSweepsToList}}));
    });
    int64_t compared = 0;
    for (const auto& sweep : sweeps) {
      if (whyNotChosen(sweep)) continue;
      if (++compared > kSweepsToCompare) break;
      Candidate candidate = compare(sweep);
      if (candidate.isIdentical() || isInPullRequest(sweep)) return candidate;
    }

    std::string message = fmt::format("pull request {} has no successful full sweep", request_.pr);
    if (!sweeps.empty()) {
      const std::string reason = whyNotChosen(sweeps.front())
                                     .value_or(
                                         "ran at a commit that is no longer in the pull request, "
                                         "and its points are not all identical");
      message += fmt::format(
          ": the newest, {}, {}. Name a finished sweep with `run_id` to reuse what it did measure",
          sweeps.front().id, reason);
    }
    throw Refusal(Status::Conflict, message);
  }

  [[nodiscard]] bool isInPullRequest(const Sweep& sweep) const {
    return !commit_ || repository_.isAncestor(sweep.spec.commit.value_or(""), *commit_);
  }

  [[nodiscard]] Strings baseRefsFor(const Sweep& source) const {
    Strings refs;
    if (caller_.baseCommit) refs.push_back(*caller_.baseCommit);
    // After a merge, the branch holds the pull request's own commits too.
    if (caller_.baseCommit && caller_.mergedHead) return refs;
    append(refs, {config_->api.baseBranch, "origin/" + config_->api.baseBranch});
    if (const auto base = source.spec.request.base()) refs.push_back(*base);
    return refs;
  }

  /// They hold at the new revision only if it has the files that they were planned from.
  [[nodiscard]] Json givenRowsOf(const Candidate& candidate) const {
    const Sweep& source = candidate.source;
    Json rows = Json::array();
    if (!source.spec.request.isOfRows()) return rows;
    const auto revision = repository_.open(commit_);
    const auto& commit = source.spec.commit;
    const bool isPlannedAlike =
        revision->name() == source.spec.revision ||
        (commit && repository_.has(*commit) &&
         plannerInputs(*repository_.open(commit)) == plannerInputs(*revision));
    if (!isPlannedAlike) {
      throw Refusal(Status::Conflict,
                    fmt::format("sweep {} was given its rows, and the files that they were planned "
                                "from have changed since; submit the rows of `{}` for this pull "
                                "request, which takes over what is identical",
                                source.id, request_.ref),
                    {.source = source.id});
    }
    for (const auto& point : candidate.measured) rows.push_back(point.spec.row.json());
    return rows;
  }

  /// A pull request that GitHub has told of is held to its own changelog and present labels, and
  /// the source only supplies results. Of any other, only what the source asked for is known.
  [[nodiscard]] SweepRequest requestFor(const Candidate& candidate,
                                        const std::optional<std::string>& base) const {
    const std::string ref = commit_.value_or(request_.ref);
    const bool plansChangelog =
        pull_.head && base && (caller_.mergedHead || changesChangelog(repository_, *base, ref));
    if (!plansChangelog)
      return repeatRequest(candidate.source.spec.request, givenRowsOf(candidate), request_.pr, ref,
                           base);

    Strings labels = pull_.labels;
    std::erase_if(labels, [](const std::string& label) { return labelScope({label}).trim; });
    SweepRequest request =
        parseSweepRequest({{"base", *base}, {"ref", ref}, {"pr", request_.pr}, {"labels", labels}});
    if (request.scope() != SweepScope::Full) {
      throw Refusal(Status::Conflict,
                    fmt::format("pull request {} has the label {}, and so no full measurement",
                                request_.pr, request.scope()));
    }
    request.repeats = integerOf(candidate.source.spec.request.json(), "repeats", 1);
    if (request.repeats > 1) request.body.setRepeats(request.repeats);
    if (caller_.mergedHead) request.body.setMergedHead(*caller_.mergedHead);
    return request;
  }

  Candidate compare(const Sweep& source) {
    Provenance provenance(repository_, commit_, baseRefsFor(source));
    Candidate candidate{.source = source};
    candidate.measured =
        state_.read([&](Database& db) { return store::listPoints(db, {.sweep = source.id}); });
    candidate.planned = planner_.plan(*config_, requestFor(candidate, provenance.base()));
    const bool isOfMergedPull =
        caller_.mergedHead && source.spec.pr == request_.pr &&
        (source.spec.commit == caller_.mergedHead || source.spec.commit == commit_);
    const Draft& draft = candidate.planned.draft;
    candidate.matches = state_.read([&](Database& db) {
      InputComparison inputs(
          db, *config_, draft, source, provenance,
          isOfMergedPull ? EarlierAcceptance::Stands : EarlierAcceptance::Lapses);
      return matchPoints(draft.points, candidate.measured,
                         [&](const Point& planned, const Point& measured) {
                           return inputs.compare(planned, measured);
                         });
    });
    return candidate;
  }

  /// Turns the candidate's draft into the sweep that reuses its source.
  void giveResults(Candidate& candidate, ReuseSummary summary) const {
    Draft& draft = candidate.planned.draft;
    SweepSpec& spec = draft.sweep.spec;
    std::string description =
        fmt::format("{} {} {}", candidate.source.id, request_.pr, spec.revision);
    std::vector<Point> points;
    for (const auto& match : candidate.matches) {
      const bool isReused = isCovered(match, request_, config_->reuse);
      if (match.planned == nullptr || (request_.partial && !isReused)) continue;
      Point& point = points.emplace_back(*match.planned);
      if (!isReused) {
        description += " run " + point.spec.digest;
        continue;
      }
      const Strings changed = namedDifferences(match);
      const auto& earlier = match.source->status.source;
      reuseResult(point, *match.source, candidate.source,
                  match.isAccepted && earlier ? earlier->actor : caller_.name, changed);
      // Under the strict rule, a person accepted also what came from the base branch.
      if (point.status.source)
        point.status.source->fromBase = match.fromBase && config_->reuse == ReuseRule::Merged;
      description += " reuse " + point.spec.digest + join(changed, " ");
    }

    candidate.matches.clear();
    if (points.size() < draft.points.size()) spec.scope = SweepScope::Partial;
    draft.points = std::move(points);
    spec.reuseKey = sha256(description);
    spec.reuse = std::move(summary);
  }

  std::optional<Sweep> findSameReuse(const Sweep& planned) {
    for (auto& earlier :
         state_.read([&](Database& db) { return store::listSweeps(db, {.pr = request_.pr}); })) {
      if (earlier.spec.reuseKey == planned.spec.reuseKey && !earlier.is(SweepState::Cancelled)) {
        return std::move(earlier);
      }
    }
    return std::nullopt;
  }

  DaemonState& state_;
  SweepPlanner& planner_;
  const ReuseRequest& request_;
  const Caller& caller_;
  std::shared_ptr<const Config> config_;
  Repository repository_;
  std::optional<std::string> commit_;
  PullRequest pull_;
};

}  // namespace

std::variant<Sweep, PlannedSweep> planReuse(DaemonState& state, SweepPlanner& planner,
                                            const ReuseRequest& request, const Caller& caller) {
  return ReusePlanner(state, planner, request, caller).run();
}

}  // namespace sweepd
