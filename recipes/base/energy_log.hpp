#pragma once

#include "recipes/base/time.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd {

/// The agent leaves it beside a run's result files.
inline constexpr auto kEnergyLogName = "sweepd-energy.json";

struct EnergyReading {
  Time at;
  double watts = 0;
  std::optional<double> joules;  ///< NVML's counter, since the driver was loaded

  static void fields(auto& self, auto&& field) {
    field("at", self.at);
    field("watts", self.watts);
    field("joules", self.joules);
  }
};

struct GpuEnergyLog {
  std::string node;
  std::string uuid;
  std::string role;                     ///< of its worker, where the launch says
  std::vector<EnergyReading> readings;  ///< oldest first

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("uuid", self.uuid);
    field("role", self.role);
    field("readings", self.readings);
  }
};

/// What the job's own GPUs drew while one client ran.
using EnergyLog = std::vector<GpuEnergyLog>;

}  // namespace sweepd
