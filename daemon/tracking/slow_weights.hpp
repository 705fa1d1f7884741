#pragma once

#include "daemon/state/transaction.hpp"

namespace sweepd {

/// After a start that the storage made too slow, holds every point of the cluster that needs the
/// same weights. A start that came up ends that.
void judgeStorage(Transaction& transaction, const Attempt& attempt,
                  const std::optional<Failure>& failure);
/// The storage stayed slow, so the points that waited for it end.
void giveUpOnStorage(Transaction& transaction, const Attempt& check, const Failure& failure);

}  // namespace sweepd
