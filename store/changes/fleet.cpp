#include "store/changes/fleet.hpp"

#include "store/model/event.hpp"
#include "store/sqlite/adapters.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

/// An arm changes with its recipe, so old ones pile up.
constexpr int64_t kArmsRemembered = 20;

constexpr auto kDeleteHold = "DELETE FROM holds WHERE scope = ?";
constexpr auto kDeleteQuarantine = "DELETE FROM quarantines WHERE pool = ? AND node = ?";
constexpr auto kAddToTotal = R"(
    INSERT INTO totals (name, pool, outcome, cause, value) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET value = value + excluded.value)";

}  // namespace

void FleetChanges::announceHold(const HoldScope& scope, const std::string& state,
                                const Json& reason) {
  const bool isOfPool = scope.kind == HoldScope::Kind::Pool;
  writer_.insert(Event{.type = isOfPool ? EventType::Pool : EventType::Cluster,
                       .state = state,
                       .detail = {{"name", scope.name}, {"reason", reason}},
                       .at = now_});
}

void FleetChanges::announceNode(const std::string& pool, const std::string& node,
                                const std::string& state, const Json& reason) {
  writer_.insert(Event{.type = EventType::Node,
                       .state = state,
                       .detail = {{"name", node}, {"pool", pool}, {"reason", reason}},
                       .at = now_});
}

void FleetChanges::setHold(const Hold& hold) {
  writer_.run(kDeleteHold, adapters::scopeKey(hold.scope));
  writer_.insert(hold);
  announceHold(hold.scope, nameOf(hold.mode), hold.reason);
}

void FleetChanges::clearHold(const HoldScope& scope) {
  if (writer_.run(kDeleteHold, adapters::scopeKey(scope)) > 0)
    announceHold(scope, "active", nullptr);
}

void FleetChanges::clearExpiredHolds() {
  for (const auto& hold : writer_.select<Hold>("WHERE until BETWEEN 1 AND ?", now_))
    clearHold(hold.scope);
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
  writer_.run(kDeleteQuarantine, quarantine.pool, quarantine.node);
  writer_.insert(quarantine);
  announceNode(quarantine.pool, quarantine.node, "quarantined", quarantine.reason);
}

void FleetChanges::clearNode(const std::string& pool, const std::string& node) {
  writer_.run("DELETE FROM strikes WHERE pool = ? AND node = ?", pool, node);
  writer_.run("DELETE FROM returned_nodes WHERE pool = ? AND node = ?", pool, node);
  if (writer_.run(kDeleteQuarantine, pool, node) > 0) announceNode(pool, node, "released", nullptr);
}

void FleetChanges::clearVerdictsOn(const std::string& pool) {
  writer_.run("DELETE FROM strikes WHERE pool = ?", pool);
  const auto* sql = "DELETE FROM quarantines WHERE pool = ? AND level > 0 RETURNING node";
  for (const auto& node : writer_.column<std::string>(sql, pool))
    announceNode(pool, node, "released", nullptr);
}

void FleetChanges::recordTurn(SweepId sweep, const std::string& pool) {
  writer_.run("REPLACE INTO turns VALUES (?, ?, ?)", sweep, pool, now_);
}

void FleetChanges::recordRunTime(const PointSpec& point, Duration length, Duration startup) {
  writer_.run(R"(
      INSERT INTO durations VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET ms = (2 * ms + excluded.ms) / 3)",
              point.key, point.kind, length);
  writer_.run(R"(
      INSERT INTO run_times VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7)
      ON CONFLICT DO UPDATE SET usual_ms = (2 * usual_ms + ?5) / 3, longest_ms = max(longest_ms, ?5),
                                startup_ms = (2 * startup_ms + ?6) / 3, at = ?7)",
              point.key, point.kind, point.conc, point.arm, length, startup, now_);
  writer_.run(R"(
      DELETE FROM run_times WHERE (key, kind, conc) = (?1, ?2, ?3) AND at < (
        SELECT at FROM run_times WHERE (key, kind, conc) = (?1, ?2, ?3)
        ORDER BY at DESC LIMIT 1 OFFSET ?4))",
              point.key, point.kind, point.conc, kArmsRemembered);
}

void FleetChanges::recordUsage(Usage usage) {
  const GpuTimeSplit& split = usage.time;
  if (split.spent() + split.saved == GpuTime::zero()) return;
  usage.at = now_;
  writer_.insert(usage);
  for (const auto& [use, time] :
       {std::pair(GpuUse::Useful, split.useful), std::pair(GpuUse::Wasted, split.wasted),
        std::pair(GpuUse::Saved, split.saved)}) {
    writer_.run(kAddToTotal, "gpu_seconds", usage.pool, use, "", inSeconds(time));
    if (usage.team)
      writer_.run(kAddToTotal, "team_gpu_seconds", "", use, *usage.team, inSeconds(time));
  }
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
  for (const auto* table :
       {"quarantines", "strikes", "returned_nodes", "turns", "attempts", "usage"}) {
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
