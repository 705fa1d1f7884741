#pragma once

#include "store/model/reuse.hpp"
#include "store/model/states.hpp"

namespace sweepd {

enum class CanaryMode {
  /// Each arm waits until the server of one of its points has come up.
  Ready,
  /// The whole sweep also waits until one point has a result.
  Passed,
  None,
};

constexpr auto namesOf(CanaryMode /*tag*/) {
  using enum CanaryMode;
  return std::to_array<Named<CanaryMode>>({{Ready, "ready"}, {Passed, "passed"}, {None, "none"}});
}

/// How much of its recipes a sweep measures, which decides whether it may be reused.
enum class SweepScope { Full, Filtered, Partial, Trimmed, EvalsOnly, AgentxFast };

constexpr auto namesOf(SweepScope /*tag*/) {
  using enum SweepScope;
  return std::to_array<Named<SweepScope>>({
      {Full, "full"},
      {Filtered, "filtered"},
      {Partial, "partial"},
      {Trimmed, "trimmed"},
      {EvalsOnly, "evals-only"},
      {AgentxFast, "agentx-fast"},
  });
}

/// The body of the request that made a sweep, as it was sent.
class StoredRequest {
 public:
  StoredRequest() = default;
  explicit StoredRequest(Json body) : body_(std::move(body)) {}

  [[nodiscard]] const Json& json() const { return body_; }
  /// As when the request was read, null and "" are the same as no key.
  [[nodiscard]] std::optional<std::string> base() const {
    return unlessEmpty(textOf(body_, "base"));
  }
  [[nodiscard]] std::optional<std::string> ref() const { return unlessEmpty(textOf(body_, "ref")); }
  [[nodiscard]] Strings labels() const;
  [[nodiscard]] bool isOfChangelog() const { return base().has_value(); }
  /// The rows themselves are kept in the sweep's points.
  [[nodiscard]] bool isOfRows() const { return body_.contains("row_count"); }
  /// It changes what the commit says, or only adds runs to another sweep.
  [[nodiscard]] bool isExperiment() const;
  [[nodiscard]] bool isSearch() const { return !field(body_, "search").empty(); }

  /// Of a sweep at a merge commit: the pull request's head, whose changelog entries it runs.
  [[nodiscard]] std::optional<std::string> mergedHead() const {
    return unlessEmpty(textOf(body_, "merged_head"));
  }
  void setMergedHead(const std::string& head) { body_["merged_head"] = head; }

  void setRepeats(int64_t repeats) { body_["repeats"] = repeats; }
  void setRowCount(size_t count) { body_["row_count"] = count; }

 private:
  Json body_;
};

struct SlackAddress {
  std::string channel;
  std::string responseUrl;
  std::string user;
  std::optional<Time> askedAt;

  static void fields(auto& self, auto&& field) {
    field("channel", self.channel);
    field("response_url", self.responseUrl);
    field("user", self.user);
    field("asked_at", self.askedAt);
  }
};

/// What is to happen when a sweep ends.
struct FollowUp {
  std::optional<SlackAddress> slack;
  bool publish = false;
};

void to_json(Json& json, const FollowUp& followUp);
void from_json(const Json& json, FollowUp& followUp);

/// Fixed when the sweep is accepted.
struct SweepSpec {
  std::optional<PullNumber> pr;
  std::optional<std::string> commit;  ///< absent for a plain folder
  std::optional<std::string> baseCommit;
  std::string revision;  ///< the name of its frozen copy
  std::string root;      ///< the project's folder inside the revision
  StoredRequest request;
  std::string actor;
  TeamName team;
  std::optional<std::string> requestKey;
  CanaryMode canary = CanaryMode::Ready;
  bool failFast = false;
  std::optional<GpuTime> budget;
  /// For how long its first failed attempt keeps its allocation.
  std::optional<Duration> hold;
  SweepScope scope = SweepScope::Full;
  /// Equal for two requests to reuse that would make the same sweep.
  std::optional<std::string> reuseKey;
  std::optional<ReuseSummary> reuse;
};

struct SweepStatus {
  SweepState state = SweepState::Queued;
  std::string reason;
  bool awaitsCanary = false;
  /// Of all its points. Absent where each has its own score.
  std::optional<double> priority;
  std::optional<SweepId> supersededBy;
  FollowUp followUp;
  bool simulated = false;
  GpuTime gpuTime{};
  GpuTime wastedGpuTime{};
  GpuTime savedGpuTime{};
  std::optional<Time> createdAt;  ///< absent for a dry run
  std::optional<Time> startedAt;
  std::optional<Time> endedAt;
  std::optional<Time> publishedAt;
};

/// One request's points, at one revision of the repository.
struct Sweep {
  SweepId id;
  SweepSpec spec;
  SweepStatus status;
  DamagedColumns damaged;

  [[nodiscard]] bool is(SweepState state) const { return status.state == state; }
  [[nodiscard]] bool isActive() const { return is(SweepState::Queued) || is(SweepState::Running); }
  [[nodiscard]] bool isOfChangelog() const { return spec.request.isOfChangelog(); }
};

/// A pull request's sweeps that speak for it: those of its changelog, or all where it has none.
std::vector<Sweep> withoutSideSweeps(std::vector<Sweep> sweeps);

}  // namespace sweepd
