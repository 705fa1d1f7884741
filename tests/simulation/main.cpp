#include <iostream>

#include "api/log.hpp"
#include "tests/simulation/rig.hpp"

int main(int argc, char** argv) {
  using namespace sweepd;
  const Strings arguments(argv + 1, argv + argc);
  const int64_t number = arguments.size() == 2 ? parseInteger(arguments[1]).value_or(0) : 0;
  if (arguments == Strings{"--incidents"}) {
    simulation::printIncidents();
    return 0;
  }
  if (number <= 0 || (arguments[0] != "--seeds" && arguments[0] != "--seed")) {
    std::cerr << "usage: simulation --seeds COUNT | --seed NUMBER | --incidents\n";
    return 2;
  }
  const bool replay = arguments[0] == "--seed";
  if (replay) log::configure("text", "debug");
  for (int64_t seed = replay ? number : 1; seed <= number; ++seed) {
    const Strings violations = simulation::runSeed(seed);
    if (violations.empty()) continue;
    std::cout << "seed " << seed << " failed: " << violations[0] << "; replay it with --seed "
              << seed << '\n';
    return 1;
  }
  std::cout << (replay ? 1 : number) << " seeds passed\n";
}
