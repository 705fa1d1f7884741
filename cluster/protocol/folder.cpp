#include "cluster/protocol/folder.hpp"

#include <unistd.h>

#include <random>

namespace sweepd {

bool AttemptFolder::claim(const std::string& job) const {
  std::error_code ignored;
  if (!fs::is_directory(path_, ignored)) return false;
  const fs::path offer = path_ / (".claim-" + job + "-" + std::to_string(std::random_device()()));
  writeAtomically(offer, toWire(Claim{.job = job}));
  // Over NFS a link can succeed and still report an error; the link count tells the truth.
  const bool linked = link(offer.c_str(), (path_ / "claim").c_str()) == 0;
  const bool won = linked || fs::hard_link_count(offer, ignored) == 2;
  fs::remove(offer, ignored);
  return won;
}

std::optional<Claim> AttemptFolder::claimant() const { return readWire<Claim>(path_ / "claim"); }

void AttemptFolder::revoke() const {
  if (!fs::is_directory(path_) || revoked()) return;
  if (!claim("")) writeAtomically(path_ / "revoked", "");
}

bool AttemptFolder::revoked() const {
  // A folder that is gone revokes too, but one that is merely unreachable does not.
  return access((path_ / "revoked").c_str(), F_OK) == 0 ||
         (access(spec().c_str(), F_OK) != 0 && errno == ENOENT);
}

}  // namespace sweepd
