#pragma once

#include "api/settings.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

namespace sweepd {

/// A request that cannot be carried out. It becomes an RFC 9457 problem.
class Refusal : public std::runtime_error {
 public:
  Refusal(int code, const std::string& detail, Json members = Json::object())
      : std::runtime_error(detail), status(code), extra(std::move(members)) {}
  int status;
  Json extra;
};

template <class Record>
Record findOrRefuse(Database& db, int64_t id) {
  auto record = db.find<Record>(id);
  const std::string_view table = Record::kTable;
  if (!record) {
    throw Refusal(404, "there is no " + std::string(table.substr(0, table.size() - 1)) + " " +
                           std::to_string(id));
  }
  return std::move(*record);
}

struct Caller {
  std::string name;
  std::string requestKey;  ///< a request repeated with the same key makes no second sweep
  Json notify;             ///< where to say that its sweep ended
  std::string
      base;  ///< the base branch's commit, where the caller knows it better than `base-branch` does
  bool atHead = false;  ///< the commit is known to be the pull request's head, even where a push
                        ///< went backwards
  std::string via;      ///< the token of a bot that speaks for `name`

  void speakFor(const std::string& actor) {
    if (via.empty() && actor != name) via = name;
    name = actor;
  }
  [[nodiscard]] std::string audited() const { return via.empty() ? name : name + " via " + via; }
};

struct PoolStatus {
  std::string name;
  std::string cluster;
  std::string sku;
  std::string backend;
  Strings runners;
  int64_t nodes = 0;
  int64_t gpus = 0;
  int64_t gpusUsed = 0;
  int64_t gpusPending = 0;
  int64_t queued = 0;
  int64_t oldestQueuedAt = 0;
  std::string state;  ///< active, paused, draining or drained
  std::string reason;
  std::string clusterError;
  int64_t lastGoodPollAt = 0;
  std::vector<Quarantine> quarantined;
};

struct AttemptFile {
  std::string name;
  int64_t size = -1;  ///< of the whole file; -1 when there is none
  std::string bytes;
};

/// The one way in which the API changes anything, or learns what the store does not hold.
/// Each call returns once its change is committed, and throws Refusal or InputError otherwise.
class Commands {
 public:
  Commands() = default;
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  virtual ~Commands() = default;

  struct Submitted {
    Sweep sweep;  ///< its id is 0 for a dry run, which alone fills `points`
    std::vector<Point> points;
    Strings warnings;
  };
  virtual Submitted submit(const Json& request, const Caller& caller) = 0;
  virtual Json reuse(const Json& request, const Caller& caller) = 0;
  /// A `pointId` of 0 means the whole sweep.
  virtual void cancel(int64_t sweepId, int64_t pointId, const Caller& caller) = 0;
  virtual void retry(int64_t sweepId, int64_t pointId, const Caller& caller) = 0;
  virtual void publish(int64_t sweepId, const Caller& caller) = 0;

  /// `kind` is pool or cluster; `mode` is paused, draining, or empty to resume.
  virtual void hold(const std::string& kind, const std::string& name, const std::string& mode,
                    const std::string& reason, const Caller& caller) = 0;
  virtual void quarantine(Quarantine quarantine, int64_t durationMs, const Caller& caller) = 0;
  virtual void reload(const Caller& caller) = 0;
  /// Gives the file's path.
  virtual std::string backup(const Caller& caller) = 0;
  /// One transaction, for changes that need no decision: tokens, priorities, deliveries, the
  /// outbox.
  virtual void write(const std::function<void(Database&)>& change) = 0;

  virtual std::shared_ptr<const ApiSettings> settings() = 0;
  virtual std::vector<PoolStatus> pools(Database& db) = 0;
  virtual Json recipes(const std::string& ref) = 0;
  virtual std::vector<AttemptFile> listFiles(const Attempt& attempt) = 0;
  virtual AttemptFile readFile(const Attempt& attempt, const std::string& name, int64_t offset,
                               size_t length) = 0;
  /// Why the daemon cannot take work now; empty when it can.
  virtual std::string trouble() = 0;

  /// Fetches a pull request and its base branch. Gives the message of `head` and the commit of
  /// `baseRef`.
  virtual std::pair<std::string, std::string> fetchPull(int64_t number, const std::string& head,
                                                        const std::string& baseBranch,
                                                        const std::string& baseRef) = 0;
};

}  // namespace sweepd
