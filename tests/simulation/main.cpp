#include <iostream>

#include "tests/simulation/incident.hpp"
#include "tests/simulation/sharing.hpp"
#include "tests/simulation/storm.hpp"

namespace sweepd::simulation {
namespace {

constexpr auto kUsage = R"(usage: simulation OPTION
  --seeds COUNT    run the seeds from 1 to COUNT
  --range FIRST LAST
  --seed NUMBER    replay one seed with the daemon's log
  --planted COUNT  show that some seed up to COUNT catches each planted bug
  --sharing COUNT  show how teams share pools, and how good estimates are
  --incidents      print what real incidents would cost
)";

/// Describes the first seed that fails.
std::optional<std::string> findFailure(int64_t first, int64_t last, const RigOptions& options) {
  for (int64_t seed = first; seed <= last; ++seed) {
    const Strings violations = runStorm(seed, options);
    if (!violations.empty()) return fmt::format("seed {} failed: {}", seed, violations.front());
  }
  return std::nullopt;
}

int runSeeds(int64_t first, int64_t last, const RigOptions& options) {
  const auto failure = findFailure(first, last, options);
  std::cout << (failure ? *failure + "; replay it with --seed"
                        : fmt::format("{} seeds passed", last - first + 1))
            << '\n';
  return failure ? 1 : 0;
}

int catchPlantedBugs(int64_t seeds) {
  bool allAreCaught = true;
  for (const PlantedBug bug : allValues<PlantedBug>()) {
    const auto failure = findFailure(1, seeds, {.bug = bug});
    std::cout << fmt::format("{}: {}", bug, failure.value_or("NOT CAUGHT")) << std::endl;
    if (!failure) allAreCaught = false;
  }
  return allAreCaught ? 0 : 1;
}

int run(const Strings& arguments) {
  if (arguments == Strings{"--incidents"}) {
    printIncidents();
    return 0;
  }
  if (arguments.size() == 3 && arguments[0] == "--range") {
    return runSeeds(std::stoll(arguments[1]), std::stoll(arguments[2]), {});
  }
  const int64_t number = arguments.size() == 2 ? parseInteger(arguments[1]).value_or(0) : 0;
  if (number > 0 && arguments[0] == "--seeds") return runSeeds(1, number, {});
  if (number > 0 && arguments[0] == "--seed") return runSeeds(number, number, {.printsLog = true});
  if (number > 0 && arguments[0] == "--planted") return catchPlantedBugs(number);
  if (number > 0 && arguments[0] == "--sharing") {
    const Strings violations = runSharing(number);
    for (const auto& violation : violations) std::cout << violation << '\n';
    return violations.empty() ? 0 : 1;
  }
  std::cerr << kUsage;
  return 2;
}

}  // namespace
}  // namespace sweepd::simulation

int main(int argc, char** argv) { return sweepd::simulation::run({argv + 1, argv + argc}); }
