#include "daemon/intake/reuse.hpp"

#include <cmath>

#include "daemon/intake/enrol.hpp"
#include "daemon/intake/provenance.hpp"
#include "daemon/policy/coverage.hpp"
#include "recipes/identity/identity.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

constexpr size_t kNamedDifferences = 50;
constexpr int64_t kCandidates = 20;

/// One source sweep, planned again at the new revision and compared with what it measured.
struct Comparison {
  Sweep source;
  std::vector<Point> measured;
  Planned planned;
  std::vector<Match> matches;
};

std::string whyIneligible(Database& db, const Sweep& sweep) {
  if (sweep.active()) return "is not finished";
  if (sweep.scope == "trimmed" || sweep.scope == "evals-only" || sweep.scope == "agentx-fast") {
    return "is " + sweep.scope + ", and so no full measurement";
  }
  auto counts = store::countPoints(db, sweep.id);
  return counts[state::kSucceeded] + counts[state::kReused] == 0 ? "has no results" : "";
}

Strings namedDifferences(const Match& match) {
  const auto first = match.differences.begin();
  return {first,
          first + static_cast<ptrdiff_t>(std::min(match.differences.size(), kNamedDifferences))};
}

Json describe(const Match& match) {
  const Point& point = match.planned != nullptr ? *match.planned : *match.source;
  return {{"match", match.kind},
          {"key", point.key},
          {"kind", point.kind},
          {"topology", describeTopology(point.row)},
          {"conc", point.conc},
          {"source_point_id", match.source == nullptr ? Json() : Json(match.source->id)},
          {"differences", namedDifferences(match)},
          {"from_base", match.fromBase}};
}

class Reuse {
 public:
  Reuse(Intake& intake, const Json& body, Caller caller)
      : intake_(intake),
        engine_(intake.engine),
        config_(engine_.config()),
        request_(parseReuseRequest(body)),
        caller_(std::move(caller)),
        repository_(repositoryOf(*config_)),
        commit_(repository_.resolve(request_.ref)) {
    if (!request_.actor.empty()) caller_.speakFor(request_.actor);
  }

  Json run() {
    const auto comparison = choose();
    Json reply = summarise(*comparison);
    const Sweep& source = comparison->source;
    const Draft& draft = comparison->planned.draft;
    const bool complete = reply["gaps"].empty();
    if (complete && !source.reuseKey.empty() && source.revision == draft.sweep.revision &&
        source.pr == request_.pr) {
      return replyOf(source);
    }
    const size_t covered = draft.points.size() - reply["gaps"].size();
    if (!complete && !request_.fill && (!request_.partial || covered == 0)) {
      refuseGaps(std::move(reply), covered);
    }
    return create(*comparison, std::move(reply));
  }

 private:
  [[nodiscard]] bool covers(const Match& match) const {
    return isCovered(match, request_.acceptChanged, config_->strictReuse);
  }

  std::unique_ptr<Comparison> choose() {
    if (request_.runId > 0) {
      return compare(engine_.readers.read([&](Database& db) {
        auto sweep = findOrRefuse<Sweep>(db, request_.runId);
        if (const std::string reason = whyIneligible(db, sweep); !reason.empty()) {
          throw Refusal(409, "sweep " + std::to_string(sweep.id) + " " + reason,
                        {{"run_id", sweep.id}});
        }
        return sweep;
      }));
    }
    std::string newest;
    for (const auto& sweep : engine_.readers.read([&](Database& db) {
           return store::withoutSideSweeps(
               store::listSweeps(db, {.pr = request_.pr, .limit = kCandidates * 10}));
         })) {
      std::string reason = sweep.active() ? "is not finished" : "ended as " + sweep.state;
      if (sweep.state == state::kSucceeded) reason = "is " + sweep.scope;
      if (sweep.state == state::kSucceeded && sweep.scope == "full" && ++tried_ <= kCandidates) {
        auto comparison = compare(sweep);
        const bool identical = std::ranges::all_of(
            comparison->matches, [](const Match& match) { return match.kind == "identical"; });
        if (identical || commit_.empty() || repository_.isAncestor(sweep.commit, commit_)) {
          return comparison;
        }
        reason =
            "ran at a commit that is no longer in the pull request, and its points are not all "
            "identical";
      }
      if (newest.empty()) {
        newest = ": the newest, " + std::to_string(sweep.id) + ", " + reason +
                 ". Name a finished sweep with `run_id` to reuse what it did measure";
      }
    }
    throw Refusal(409, "pull request " + std::to_string(request_.pr) +
                           " has no successful full sweep" + newest);
  }

  std::unique_ptr<Comparison> compare(const Sweep& source) {
    Provenance provenance(repository_, commit_,
                          {caller_.base, config_->api.baseBranch,
                           "origin/" + config_->api.baseBranch, textOf(source.request, "base")});
    Json body = source.request;
    for (const auto* key : {"conc", "fresh", "priority"}) body.erase(key);
    body.update({{"pr", request_.pr}, {"ref", commit_.empty() ? request_.ref : commit_}});
    if (body.contains("base") && !provenance.base().empty()) body["base"] = provenance.base();
    auto comparison =
        std::make_unique<Comparison>(Comparison{source, {}, intake_.planner.plan(*config_, body)});
    const Draft& draft = comparison->planned.draft;
    comparison->matches = engine_.readers.read([&](Database& db) {
      comparison->measured = store::listPoints(db, {.sweepId = source.id});
      std::map<std::string, InputDifferences> known;
      return sortPoints(
          draft.points, comparison->measured, [&](const Point& planned, const Point& measured) {
            const std::string at =
                measured.source.is_null() ? source.commit : textOf(measured.source, "commit");
            const auto [entry, isNew] =
                known.try_emplace(planned.identity + measuredIdentity(measured) + at);
            if (isNew) {
              entry->second =
                  compareIdentities(db, draft, planned, measuredIdentity(measured), at, provenance);
            }
            InputDifferences differences = entry->second;
            Strings others =
                hardwareDifferences(*config_, planned, db.get<Attempt>(measured.attemptId));
            if (!meetsThresholds(db, planned, measured)) others.emplace_back("eval threshold");
            differences.fromBase = differences.fromBase && others.empty();
            differences.names.insert(differences.names.end(), others.begin(), others.end());
            return differences;
          });
    });
    return comparison;
  }

  static InputDifferences compareIdentities(Database& db, const Draft& draft, const Point& planned,
                                            const std::string& measured,
                                            const std::string& measuredAt, Provenance& provenance) {
    if (planned.identity == measured) return {};
    Json now = draft.blobs.at(planned.identity);
    Json then = store::blob(db, measured);
    std::set<std::string> files;
    for (const auto& path :
         differingFiles(draft.blobs.at(now["inputs"]), store::blob(db, then["inputs"]))) {
      files.insert(path);
    }
    for (const auto& path : differingFiles(now["recipe-files"], then["recipe-files"])) {
      files.insert(path);
    }
    InputDifferences differences{{files.begin(), files.end()},
                                 std::ranges::all_of(files, [&](const auto& path) {
                                   return provenance.cameFromBase(measuredAt, path);
                                 })};
    for (Json* identity : {&now, &then}) {
      identity->erase("inputs");
      identity->erase("recipe-files");
    }
    for (const auto& setting : differingPaths(now, then)) {
      differences.names.push_back(setting);
      // A launch from the daemon's own configuration has no history to ask.
      const bool ofLaunches =
          isTrue(planned.plan, "own-launch") &&
          provenance.allCameFromBase(measuredAt, std::string("*") + kRevisionLaunches);
      const bool ofTables = setting == "acceptance" &&
                            provenance.allCameFromBase(measuredAt, "*golden_al_distribution/*");
      differences.fromBase =
          differences.fromBase &&
          (ofTables || (ofLaunches && setting != "version" && !setting.starts_with("flags")));
    }
    return differences;
  }

  Json summarise(const Comparison& comparison) const {
    Json reply{{"run_id", comparison.source.id},
               {"pr", request_.pr},
               {"source_pr", comparison.source.pr > 0 ? Json(comparison.source.pr) : Json()},
               {"coverage", Json::object()},
               {"gaps", Json::array()},
               {"differences", Json::array()},
               {"notes", Json::array()}};
    for (const auto* kind :
         {"identical", "inputs_changed", "changed", "missing", "failed", "removed"}) {
      reply["coverage"][kind] = std::ranges::count(comparison.matches, kind, &Match::kind);
    }
    for (const auto& match : comparison.matches) {
      if (match.kind != "identical") {
        reply[match.kind == "removed" || covers(match) ? "differences" : "gaps"].push_back(
            describe(match));
      }
    }
    const std::string source = "sweep " + std::to_string(comparison.source.id);
    if (comparison.source.pr != request_.pr) {
      reply["notes"].push_back(source + (comparison.source.pr > 0
                                             ? " belongs to another pull request, " +
                                                   std::to_string(comparison.source.pr)
                                             : " belongs to no pull request"));
    }
    if (comparison.source.state != state::kSucceeded) {
      reply["notes"].push_back(source + " ended as " + comparison.source.state);
    }
    return reply;
  }

  [[noreturn]] static void refuseGaps(Json reply, size_t covered) {
    Strings ways{"`fill` runs them"};
    if (covered > 0) ways.emplace_back("`partial` leaves them out");
    if (std::any_of(reply["gaps"].begin(), reply["gaps"].end(),
                    [](const Json& gap) { return gap["match"] == "inputs_changed"; })) {
      ways.emplace_back("`accept_changed` takes those whose inputs changed as they are");
    }
    const size_t gaps = reply["gaps"].size();
    throw Refusal(409,
                  "sweep " + textOf(reply, "run_id") + " did not measure " + std::to_string(gaps) +
                      " of the " + std::to_string(covered + gaps) +
                      " points as they are now: " + join(ways, ", "),
                  reply);
  }

  Json create(Comparison& comparison, Json reply) {
    Draft& draft = comparison.planned.draft;
    Sweep& sweep = draft.sweep;
    std::string key = std::to_string(comparison.source.id) + " " + std::to_string(request_.pr) +
                      " " + sweep.revision;
    std::vector<Point> points;
    for (const auto& match : comparison.matches) {
      if (match.planned == nullptr || (request_.partial && !covers(match))) continue;
      Point& point = points.emplace_back(*match.planned);
      if (covers(match)) {
        const Strings changed = namedDifferences(match);
        reuseResult(point, *match.source, comparison.source, caller_.name, changed);
        key += " reuse " + point.digest + join(changed, " ");
      } else {
        key += " run " + point.digest;
      }
    }
    if (points.size() < draft.points.size()) sweep.scope = "partial";
    draft.points = std::move(points);
    sweep.reuseKey = sha256(key);
    sweep.reuse = std::move(reply);
    for (const auto& earlier : engine_.readers.read(
             [&](Database& db) { return store::listSweeps(db, {.pr = request_.pr}); })) {
      if (earlier.reuseKey == sweep.reuseKey && earlier.state != state::kCancelled) {
        return replyOf(earlier);
      }
    }
    return replyOf(intake_.take(comparison.planned, caller_, true));
  }

  static Json replyOf(const Sweep& sweep) {
    Json reply{{"sweep_id", sweep.id},
               {"state", sweep.state},
               {"commit", sweep.commit},
               {"actor", sweep.actor},
               {"partial", sweep.scope == "partial"},
               {"gpu_seconds_saved", static_cast<double>(sweep.savedGpuMs) / 1000},
               {"gpu_hours_saved", static_cast<double>(sweep.savedGpuMs) / 3'600'000}};
    reply.update(sweep.reuse);
    return reply;
  }

  Intake& intake_;
  Engine& engine_;
  std::shared_ptr<const Config> config_;
  ReuseRequest request_;
  Caller caller_;
  Repository repository_;
  std::string commit_;
  int64_t tried_ = 0;
};

}  // namespace

Json reuseSweep(Intake& intake, const Json& body, const Caller& caller) {
  const std::scoped_lock turn(intake.mutex);
  const auto count = [&](const char* outcome) {
    intake.engine.write([&](Ledger& ledger) {
      store::addToTotal(ledger.db, {"reuse_requests", "", outcome, "", 1});
    });
  };
  Json reply;
  try {
    reply = Reuse(intake, body, caller).run();
  } catch (const StoreError&) {
    throw;
  } catch (const std::runtime_error&) {
    count("refused");
    throw;
  }
  count("reused");
  return reply;
}

}  // namespace sweepd
