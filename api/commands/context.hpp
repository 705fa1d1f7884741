#pragma once

#include <functional>

#include "api/commands/access.hpp"
#include "api/commands/chat.hpp"
#include "api/commands/files.hpp"
#include "api/commands/fleet.hpp"
#include "api/commands/sweeps.hpp"
#include "recipes/base/logger.hpp"
#include "store/sqlite/readers.hpp"

namespace sweepd {

namespace github {
class Client;
}

/// What routes and chat-ops work with.
struct Context {
  SweepCommands& sweeps;
  FleetCommands& fleet;
  AccessCommands& access;
  ChatCommands& chat;
  FileCommands& files;
  Readers& readers;
  Logger& log;
  github::Client& github;
  std::function<Time()> now;
  std::function<bool()> isStopping;
  /// Where people reach the dashboard, unless `public-url` says otherwise.
  std::string url;

  [[nodiscard]] std::shared_ptr<const ApiSettings> settings() const { return fleet.settings(); }

  [[nodiscard]] std::string linkTo(SweepId sweep) const {
    return fmt::format("{}/#/sweeps/{}", settings()->publicUrl.value_or(url), sweep);
  }
};

}  // namespace sweepd
