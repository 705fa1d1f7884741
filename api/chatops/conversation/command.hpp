#pragma once

#include <optional>
#include <string>

#include "recipes/base/names.hpp"
#include "recipes/base/text.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

enum class ChatVerb { Reuse, Run, Plan, Status, Why, Retry, Cancel, Approve, Help };

constexpr auto namesOf(ChatVerb /*tag*/) {
  using enum ChatVerb;
  return std::to_array<Named<ChatVerb>>({
      {Reuse, "reuse"},
      {Run, "run"},
      {Plan, "plan"},
      {Status, "status"},
      {Why, "why"},
      {Retry, "retry"},
      {Cancel, "cancel"},
      {Approve, "approve"},
      {Help, "help"},
  });
}

/// Seven digits of a commit can be forged by grinding, and twelve in effect cannot.
inline constexpr size_t kTrustedCommitDigits = 12;

struct ChatCommand {
  ChatVerb verb = ChatVerb::Help;
  std::optional<SweepId> sweep;
  Strings keys;
  std::optional<std::string> commit;  ///< to approve
  std::optional<PullNumber> pr;
  std::optional<std::string> ref;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;
  bool fresh = false;
  /// The answer to a malformed command.
  std::optional<std::string> usage;

  bool operator==(const ChatCommand&) const = default;
};

/// The last command that stands alone on its line, outside quotations, code and HTML comments.
std::optional<ChatCommand> parseCommand(std::string_view text);

std::string commandHelp();

}  // namespace sweepd
