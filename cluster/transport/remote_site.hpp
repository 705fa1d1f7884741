#pragma once

#include <memory>

#include "cluster/site/site.hpp"
#include "cluster/transport/staging.hpp"

namespace sweepd {

/// A site whose every call runs in a child, on this host or over ssh. So each has a deadline, even
/// while work-dir hangs.
std::unique_ptr<Site> connectSite(SiteAccess access);

}  // namespace sweepd
