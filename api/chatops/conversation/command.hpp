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

/// A fork's author makes both commits, and so can make any shorter part of two hashes agree.
bool isWholeCommit(std::string_view text);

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
  /// It was given in this comment on the pull request, and concerns no other.
  std::optional<int64_t> comment;
  /// The answer to a malformed command.
  std::optional<std::string> usage;

  bool operator==(const ChatCommand&) const = default;
};

/// The last command that stands alone on its line, outside quotations, code and HTML comments.
/// `prefix` stands between its slash and its name.
std::optional<ChatCommand> parseCommand(std::string_view text, const std::string& prefix = "");
/// That command's line; empty without one.
std::string commandLineIn(std::string_view text, const std::string& prefix);
/// Gives the commands that a reply mentions their prefix.
std::string withCommandPrefix(std::string reply, const std::string& prefix);

std::string commandHelp();

}  // namespace sweepd
