#include "store/changes/fleet.hpp"

#include "store/sqlite/adapters.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

constexpr auto kAddToTotal = R"(
    INSERT INTO totals (name, pool, outcome, cause, value) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET value = value + excluded.value)";

}  // namespace

void FleetChanges::setHold(const Hold& hold) {
  clearHold(hold.scope);
  writer_.insert(hold);
}

void FleetChanges::clearHold(const HoldScope& scope) {
  writer_.run("DELETE FROM holds WHERE scope = ?", adapters::scopeKey(scope));
}

void FleetChanges::addStrike(const Strike& strike) { writer_.insert(strike); }

void FleetChanges::updateStrike(const Strike& strike) { writer_.update(strike); }

void FleetChanges::returnNode(const Quarantine& quarantine) {
  clearNode(quarantine.pool, quarantine.node);
  writer_.run("INSERT INTO returned_nodes VALUES (?, ?, ?)", quarantine.pool, quarantine.node,
              quarantine.timesImposed);
}

void FleetChanges::recordSlowWeights(const std::string& cluster, const std::string& model,
                                     AttemptId attempt) {
  writer_.run("REPLACE INTO slow_weights VALUES (?, ?, ?, ?)", cluster, model, attempt, now_);
}

void FleetChanges::clearSlowWeights(const std::string& cluster, const std::string& model,
                                    AttemptId attempt) {
  writer_.run("DELETE FROM slow_weights WHERE cluster = ? AND model = ? AND attempt_id < ?",
              cluster, model, attempt);
}

void FleetChanges::setQuarantine(const Quarantine& quarantine) {
  writer_.run("DELETE FROM quarantines WHERE pool = ? AND node = ?", quarantine.pool,
              quarantine.node);
  writer_.insert(quarantine);
}

void FleetChanges::clearNode(const std::string& pool, const std::string& node) {
  writer_.run("DELETE FROM strikes WHERE pool = ? AND node = ?", pool, node);
  writer_.run("DELETE FROM returned_nodes WHERE pool = ? AND node = ?", pool, node);
  writer_.run("DELETE FROM quarantines WHERE pool = ? AND node = ?", pool, node);
}

void FleetChanges::clearVerdictsOn(const std::string& pool) {
  writer_.run("DELETE FROM strikes WHERE pool = ?", pool);
  writer_.run("DELETE FROM quarantines WHERE pool = ? AND level > 0", pool);
}

void FleetChanges::recordTurn(SweepId sweep, const std::string& pool) {
  writer_.run("REPLACE INTO turns VALUES (?, ?, ?)", sweep, pool, now_);
}

void FleetChanges::recordDuration(const PointSpec& point, Duration duration) {
  writer_.run(R"(
      INSERT INTO durations VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET ms = (2 * ms + excluded.ms) / 3)",
              point.key, point.kind, duration);
}

void FleetChanges::countGpuTime(const std::string& pool, GpuUse use, GpuTime time) {
  writer_.run(kAddToTotal, "gpu_seconds", pool, use, "", inSeconds(time));
}

void FleetChanges::countEnded(const Attempt& attempt) {
  const auto& failure = attempt.status.failure;
  writer_.run(kAddToTotal, "attempts", attempt.spec.pool, attempt.status.state,
              failure ? nameOf(failure->cause) : "none", 1.0);
}

void FleetChanges::countReuseRequest(ReuseOutcome outcome) {
  writer_.run(kAddToTotal, "reuse_requests", "", outcome, "", 1.0);
}

void FleetChanges::countTuningRun(TuningPurpose purpose) {
  writer_.run(kAddToTotal, "tuning_runs", "", purpose, "", 1.0);
}

void FleetChanges::countDroppedMessage(const std::string& target) {
  writer_.run(kAddToTotal, "dropped_messages", "", words(target).at(0), "", 1.0);
}

void FleetChanges::countUnpublishedMerge() {
  writer_.run(kAddToTotal, "unpublished_merges", "", "", "", 1.0);
}

void FleetChanges::rememberPools(const std::string& description) {
  writer_.run("REPLACE INTO settings VALUES ('pools', ?)", description);
}

void FleetChanges::renamePool(const std::string& from, const std::string& to) {
  const auto keyOf = [](const std::string& pool) {
    return adapters::scopeKey({HoldScope::Kind::Pool, pool});
  };
  writer_.run("UPDATE OR REPLACE holds SET scope = ?2 WHERE scope = ?1", keyOf(from), keyOf(to));
  for (const auto* table : {"quarantines", "strikes", "returned_nodes", "turns", "attempts"}) {
    writer_.run(fmt::format("UPDATE OR REPLACE {} SET pool = ?2 WHERE pool = ?1", table), from, to);
  }
  writer_.run(R"(
      INSERT INTO totals SELECT name, ?2, outcome, cause, value FROM totals WHERE pool = ?1
      ON CONFLICT DO UPDATE SET value = value + excluded.value)",
              from, to);
  writer_.run("DELETE FROM totals WHERE pool = ?", from);
  renameInPoints(from, to);
}

void FleetChanges::renameInPoints(const std::string& from, const std::string& to) {
  for (const auto& pools :
       writer_.column<EligiblePools>("SELECT DISTINCT lane FROM counts WHERE n > 0")) {
    if (!pools.has(from)) continue;
    Strings renamed = pools.names();
    std::ranges::replace(renamed, from, to);
    writer_.run("UPDATE points SET lane = ?2 WHERE lane = ?1", pools, EligiblePools(renamed));
  }
}

void FleetChanges::probeWrite() {
  writer_.run("REPLACE INTO settings VALUES ('write-probe', ?)", now_);
}

}  // namespace sweepd
