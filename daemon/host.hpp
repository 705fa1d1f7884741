#pragma once

#include "daemon/loop/engine.hpp"

/// What the daemon arranges with the host that it runs on.
namespace sweepd {

/// Creates state-dir, and holds it for as long as the descriptor is open. Throws InputError when
/// another daemon does.
Fd lockState(const Config& config);
/// Writes operator.token at the first start, and again whenever the file is missing.
void ensureOperatorToken(Engine& engine);
/// Puts a checked copy of the backup in place. Gives the folder that holds what it replaced, if
/// anything.
fs::path restoreDatabase(const Config& config, const fs::path& backup);
std::string urlOf(const ApiSettings& api, int port);
void prepareProcess();
void notifySystemd(const std::string& state);

}  // namespace sweepd
