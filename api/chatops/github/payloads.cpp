#include "api/chatops/github/payloads.hpp"

#include <algorithm>

#include "api/chatops/conversation/command.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/changelog/labels.hpp"

namespace sweepd::github {
namespace {

CommentAction commentActionNamed(const std::string& name) {
  if (name == "created") return CommentAction::Created;
  if (name == kPolledAction) return CommentAction::Polled;
  return name == "deleted" ? CommentAction::Deleted : CommentAction::Edited;
}

}  // namespace

std::optional<std::string> sweepLabelIn(const Json& label, const GitHubSettings& settings) {
  const std::string name = textOf(label, "name");
  if (!name.starts_with(settings.labelPrefix)) return std::nullopt;
  return name.substr(settings.labelPrefix.size());
}

PullDescription readPull(const Json& pull, const GitHubSettings& settings, int64_t number) {
  PullDescription description{
      .number = PullNumber(integerOf(pull, "number", number)),
      .state = {.head = textOf(dig(pull, {"head", "sha"})),
                .baseBranch = textOf(dig(pull, {"base", "ref"})),
                .open = textOf(pull, "state") != "closed",
                .draft = isTrue(pull, "draft")},
      .isFromFork = lowercase(textOf(dig(pull, {"head", "repo", "full_name"}))) !=
                    lowercase(settings.repository),
      .updatedAt = textOf(pull, "updated_at")};
  PullState& state = description.state;
  if (description.number.number() <= 0 || !isWholeCommit(state.head))
    throw InputError("the delivery names no pull request and commit");
  for (const auto& label : field(pull, "labels")) {
    if (auto name = sweepLabelIn(label, settings)) state.labels.push_back(std::move(*name));
  }
  // A list of pull requests has only `merged_at`.
  if (isTrue(pull, "merged") || !field(pull, "merged_at").is_null()) {
    const std::string merge = textOf(pull, "merge_commit_sha");
    description.mergeCommit = isWholeCommit(merge) ? merge : state.head;
  }
  return description;
}

std::optional<PullEvent> readPullEvent(const Json& payload, const GitHubSettings& settings) {
  using enum PullAction;
  static const std::map<std::string, PullAction> actions{{"opened", Changed},
                                                         {"reopened", Changed},
                                                         {"ready_for_review", Changed},
                                                         {"converted_to_draft", Changed},
                                                         {"edited", Changed},
                                                         {"synchronize", Pushed},
                                                         {"closed", Closed},
                                                         {"labeled", Labeled},
                                                         {"unlabeled", Unlabeled},
                                                         {kPolledAction, Polled},
                                                         {kRelabeledAction, Relabeled}};
  const auto found = actions.find(textOf(payload, "action"));
  if (found == actions.end()) return std::nullopt;
  const auto& [name, action] = *found;
  if (name == "edited" && dig(payload, {"changes", "base"}).is_null()) return std::nullopt;
  const bool isOfLabel = action == Labeled || action == Unlabeled;
  if (isOfLabel && !isSweepLabel(sweepLabelIn(field(payload, "label"), settings).value_or("")))
    return std::nullopt;
  return PullEvent{
      action, readPull(field(payload, "pull_request"), settings, integerOf(payload, "number"))};
}

std::optional<PullAction> actionBetween(const std::optional<PullState>& earlier,
                                        const PullState& now) {
  if (!now.open)
    return earlier && !earlier->open ? std::nullopt : std::optional(PullAction::Closed);
  if (!earlier) return PullAction::Changed;
  const Strings before = sweepLabelsAmong(earlier->labels);
  const Strings after = sweepLabelsAmong(now.labels);
  if (!std::ranges::includes(before, after)) return PullAction::Labeled;
  if (before != after) return PullAction::Unlabeled;
  if (earlier->head != now.head) return PullAction::Pushed;
  const bool isAsBefore =
      earlier->open && earlier->draft == now.draft && earlier->baseBranch == now.baseBranch;
  return isAsBefore ? std::nullopt : std::optional(PullAction::Changed);
}

std::optional<CommentEvent> readCommentEvent(const Json& payload) {
  const Json& issue = field(payload, "issue");
  const Json& comment = field(payload, "comment");
  if (field(issue, "pull_request").is_null()) return std::nullopt;
  return CommentEvent{.action = commentActionNamed(textOf(payload, "action")),
                      .pull = PullNumber(integerOf(issue, "number")),
                      .id = integerOf(comment, "id"),
                      .author = textOf(dig(comment, {"user", "login"})),
                      .association = textOf(comment, "author_association"),
                      .text = textOf(comment, "body"),
                      .textBeforeEdit = textOf(dig(payload, {"changes", "body", "from"})),
                      .writtenAt = textOf(comment, "updated_at")};
}

std::string senderOf(const Json& payload) { return textOf(dig(payload, {"sender", "login"})); }

std::string repositoryNameOf(const Json& payload) {
  return textOf(dig(payload, {"repository", "full_name"}));
}

}  // namespace sweepd::github
