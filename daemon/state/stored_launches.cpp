#include "daemon/state/stored_launches.hpp"

#include "recipes/launch/reading.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {

const StoredLaunch& StoredLaunches::of(const Point& point) {
  const std::string& digest = point.spec.launch;
  if (const auto known = byDigest_.find(digest); known != byDigest_.end()) return known->second;

  StoredLaunch stored;
  try {
    stored.launch = readStoredLaunch(store::blob(db_, digest));
  } catch (const InputError& error) {
    stored.error = "its stored launch cannot be read: " + error.problems().at(0).message;
  }
  return byDigest_.emplace(digest, std::move(stored)).first->second;
}

}  // namespace sweepd
