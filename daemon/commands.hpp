#pragma once

#include "daemon/intake/intake.hpp"

namespace sweepd {

/// Carries out the API's commands.
class DaemonCommands final : public Commands {
 public:
  /// `adopt` is shown a new configuration before it takes effect, and may refuse it by throwing
  /// InputError.
  DaemonCommands(Engine& engine, std::function<void(const Config&)> adopt)
      : engine_(engine), intake_(engine), adopt_(std::move(adopt)) {}

  Submitted submit(const Json& request, const Caller& caller) override {
    return intake_.submit(request, caller);
  }
  Json reuse(const Json& request, const Caller& caller) override;
  void cancel(int64_t sweepId, int64_t pointId, const Caller& caller) override;
  void retry(int64_t sweepId, int64_t pointId, const Caller& caller) override {
    intake_.retry(sweepId, pointId, caller);
  }
  void publish(int64_t sweepId, const Caller& caller) override;
  void hold(const std::string& kind, const std::string& name, const std::string& mode,
            const std::string& reason, const Caller& caller) override;
  void quarantine(Quarantine quarantine, int64_t durationMs, const Caller& caller) override;
  void reload(const Caller& caller) override;
  std::string backup(const Caller& caller) override;
  void write(const std::function<void(Database&)>& change) override;

  std::shared_ptr<const ApiSettings> settings() override;
  std::vector<PoolStatus> pools(Database& db) override { return engine_.pools(db); }
  Json recipes(const std::string& ref) override;
  std::vector<AttemptFile> listFiles(const Attempt& attempt) override;
  AttemptFile readFile(const Attempt& attempt, const std::string& name, int64_t offset,
                       size_t length) override;
  std::string trouble() override { return engine_.trouble(); }
  std::pair<std::string, std::string> fetchPull(int64_t number, const std::string& head,
                                                const std::string& baseBranch,
                                                const std::string& baseRef) override;

  void expire();

 private:
  /// One transaction with its entry in the audit log. Wakes the schedulers.
  void audited(const Caller& caller, const std::string& action, const std::string& target,
               const std::string& detail, const std::function<void(Ledger&)>& change);

  Engine& engine_;
  Intake intake_;
  std::function<void(const Config&)> adopt_;
  std::mutex reloading_;
};

}  // namespace sweepd
