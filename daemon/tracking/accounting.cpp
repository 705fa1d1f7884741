#include "daemon/tracking/accounting.hpp"

#include "daemon/policy/follow.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

std::vector<Point> pointsServedBy(Database& db, const Attempt& attempt) {
  std::vector<Point> points;
  for (const auto& [slot, id] : store::pointsOf(db, attempt.id)) points.push_back(db.get(id));
  std::erase_if(points, [](const Point& point) { return point.is(PointState::Reused); });
  return points;
}

void charge(Transaction& transaction, const Attempt& attempt, const std::vector<Point>& points,
            const GpuTimeSplit& time) {
  Usage usage{
      .team = attempt.spec.team, .pool = attempt.spec.pool, .sku = attempt.spec.sku, .time = time};
  if (!points.empty()) {
    // A job that a newer sweep took over is charged to that one.
    const Point& point = *std::ranges::max_element(points, {}, &Point::sweep);
    const Sweep payer = transaction.db().get(point.sweep);
    transaction.chargeSweep(payer.id, time.spent(), time.wasted);
    usage.team = payer.spec.team;
    usage.person = payer.spec.actor;
    usage.recipe = point.spec.key;
  }
  transaction.fleet().recordUsage(usage);
}

Duration startupOf(const AttemptStatus& status) {
  const auto showsReadiness = [](const PhaseStart& phase) {
    return phases::showsServerIsUp(phase.name) || phase.name == phases::kBenchmark ||
           phase.name == phases::kEval;
  };
  const auto ready = std::ranges::find_if(status.phases, showsReadiness);
  if (ready == status.phases.end() || !status.startedAt) return {};
  return elapsed(*status.startedAt, ready->at);
}

}  // namespace

void accountForRun(Transaction& transaction, const Attempt& attempt) {
  const int64_t slots = std::max<int64_t>(1, attempt.spec.slots);
  const auto points = pointsServedBy(transaction.db(), attempt);
  for (const auto& point : points) {
    const bool measuredIt = point.is(PointState::Succeeded) && point.status.attempt == attempt.id;
    if (measuredIt)
      transaction.fleet().recordRunTime(point.spec, timeOnGpus(attempt) / slots,
                                        startupOf(attempt.status));
  }

  const GpuTime used = attempt.status.gpuTime;
  const GpuTime useful = used * attempt.status.slotsValid / slots;
  charge(transaction, attempt, points, {.useful = useful, .wasted = used - useful});
  transaction.fleet().countEnded(attempt);
}

void accountForHold(Transaction& transaction, Attempt& attempt, Time goneAt) {
  AttemptStatus status = attempt.status;
  if (!status.heldUntil || !status.endedAt) return;
  status.heldUntil = std::min(*status.heldUntil, goneAt);
  const GpuTime held = elapsed(*status.endedAt, *status.heldUntil) * status.gpus;
  status.gpuTime += held;
  transaction.settleHold(attempt, std::move(status));
  charge(transaction, attempt, pointsServedBy(transaction.db(), attempt), {.wasted = held});
}

}  // namespace sweepd
