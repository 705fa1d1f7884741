#pragma once

#include <optional>

#include "recipes/base/text.hpp"

namespace sweepd {

struct ChatCommand {
  std::string verb;  ///< reuse, run, plan, status, retry, cancel, why, approve or help
  int64_t id = 0;
  Strings keys;
  std::string commit;  ///< to approve
  int64_t pr = 0;
  std::string ref;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;
  bool fresh = false;
  std::string usage;  ///< set when the command is malformed

  bool operator==(const ChatCommand&) const = default;
};

/// The last command that stands alone on its line, outside quotations, code and HTML comments.
std::optional<ChatCommand> parseCommand(std::string_view text);

std::string commandHelp();

}  // namespace sweepd
