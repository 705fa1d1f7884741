#pragma once

#include "store/model/ids.hpp"

namespace sweepd {

enum class EventType { Sweep, Point, Attempt, Published, Priority, Pool, Cluster, Node };

constexpr auto namesOf(EventType /*tag*/) {
  return std::to_array<Named<EventType>>({
      {EventType::Sweep, "sweep"},
      {EventType::Point, "point"},
      {EventType::Attempt, "attempt"},
      {EventType::Published, "published"},
      {EventType::Priority, "priority"},
      {EventType::Pool, "pool"},
      {EventType::Cluster, "cluster"},
      {EventType::Node, "node"},
  });
}

/// A change of state. The database's triggers write those of sweeps, points and attempts.
struct Event {
  EventId id;
  EventType type = EventType::Attempt;
  SweepId sweep;        ///< 0 for a pool, a cluster or a node, as is `subject`
  int64_t subject = 0;  ///< the id of what `type` names
  std::string state;    ///< the name of the subject's new state
  Json detail;          ///< null, or further members of its message
  Time at;
  DamagedColumns damaged;
};

}  // namespace sweepd
