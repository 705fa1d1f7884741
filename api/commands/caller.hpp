#pragma once

#include <optional>
#include <string>

#include "store/model/sweep.hpp"

namespace sweepd {

/// Who gives a command, and what they know beyond its arguments.
struct Caller {
  std::string name;
  /// A request that is repeated with the same key makes no second sweep.
  std::optional<std::string> requestKey;
  FollowUp followUp;
  /// The base branch's commit, where the caller knows it better than `base-branch` does.
  std::optional<std::string> baseCommit;
  /// The commit is known to be the pull request's head, even where a push went backwards.
  bool isAtHead = false;
  /// The commit is the merge of this head, whose changelog entries are to be planned.
  std::optional<std::string> mergedHead;
  /// The token of a bot that speaks for `name`.
  std::optional<std::string> via;
  /// Its token's. Without one, the name of a GitHub or Slack user may tell the team.
  TeamName team;
  /// An operator, or what happened to a pull request.
  bool actsForAllTeams = false;

  void speakFor(const std::string& actor) {
    if (!via && actor != name) via = name;
    name = actor;
  }

  [[nodiscard]] std::string nameInAudit() const { return via ? name + " via " + *via : name; }
};

}  // namespace sweepd
