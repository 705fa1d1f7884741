#pragma once

#include "store/model/ids.hpp"

namespace sweepd {

enum class EventType { Sweep, Point, Attempt, Published };

constexpr auto namesOf(EventType /*tag*/) {
  return std::to_array<Named<EventType>>({
      {EventType::Sweep, "sweep"},
      {EventType::Point, "point"},
      {EventType::Attempt, "attempt"},
      {EventType::Published, "published"},
  });
}

/// A change of state. The database's triggers write these.
struct Event {
  EventId id;
  EventType type = EventType::Attempt;
  SweepId sweep;
  int64_t subject = 0;  ///< the id of what `type` names
  std::string state;    ///< the name of the subject's new state
  Time at;
  DamagedColumns damaged;
};

}  // namespace sweepd
