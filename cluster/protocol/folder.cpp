#include "cluster/protocol/folder.hpp"

#include <fmt/format.h>

#include <random>

namespace sweepd {

Failure resultTooLarge(const std::string& name, int64_t bytes) {
  const auto mebibytes = [](int64_t size) { return (size + kMebibyte - 1) / kMebibyte; };
  return {Cause::RequestsFailed, Blame::Recipe,
          fmt::format("the result {} has {} MiB, and the limit is {} MiB", name, mebibytes(bytes),
                      mebibytes(kMaxResultBytes))};
}

bool AttemptFolder::claim(const std::string& job) const {
  if (!files_->exists(path_)) return false;
  const fs::path offer = path_ / (".claim-" + job + "-" + std::to_string(std::random_device()()));
  files_->write(offer, wire::toLine(Claim{.job = job}));
  const bool won = files_->link(offer, claimFile());
  try {
    files_->remove(offer);
  } catch (const std::system_error&) {
    // An offer that stays behind does no harm, and a winner that gave up now would.
  }
  return won;
}

void AttemptFolder::revoke() const {
  if (isRevoked()) return;
  // A second name for the spec takes no space, and reads as a claim without a job.
  const bool tookClaim = files_->link(spec(), claimFile());
  if (!tookClaim) files_->link(spec(), revokedFile());
}

bool AttemptFolder::isRevoked() const {
  return files_->exists(revokedFile()) || !files_->exists(spec());
}

}  // namespace sweepd
