#pragma once

#include "recipes/compile/compilation.hpp"

namespace sweepd::srt {

/// etcd, NATS, Mooncake and the recipe's other services that the workers wait for.
void addEarlyServices(Compilation& job);
/// Those that wait for the front end.
void addLateServices(Compilation& job);

}  // namespace sweepd::srt
