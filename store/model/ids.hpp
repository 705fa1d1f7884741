#pragma once

#include "recipes/base/format.hpp"
#include "recipes/base/id.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd {

using SweepId = Id<struct Sweep>;
using PointId = Id<struct Point>;
using AttemptId = Id<struct Attempt>;
using EventId = Id<struct Event>;
using TokenId = Id<struct Token>;
using PullNumber = Id<struct PullRequest>;

/// Absent for whoever is in no team.
using TeamName = std::optional<std::string>;

/// One GPU for one second is one second.
using GpuTime = Duration;

/// The names of a record's columns that could not be understood. Their members hold defaults, and
/// saving the record leaves those columns as they are.
using DamagedColumns = std::vector<std::string>;

template <class Value>
Json orNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace sweepd
