#include "api/chatops/github/payloads.hpp"

#include <map>

#include "recipes/base/problems.hpp"

namespace sweepd::github {
namespace {

bool isWholeCommit(const std::string& text) {
  constexpr size_t kSha1Digits = 40;
  return text.size() >= kSha1Digits &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

CommentAction commentActionNamed(const std::string& name) {
  if (name == "created") return CommentAction::Created;
  return name == "deleted" ? CommentAction::Deleted : CommentAction::Edited;
}

}  // namespace

PullDescription readPull(const Json& pull, int64_t number) {
  PullDescription description{.number = PullNumber(integerOf(pull, "number", number)),
                              .head = textOf(dig(pull, {"head", "sha"})),
                              .headRepository = textOf(dig(pull, {"head", "repo", "full_name"})),
                              .baseBranch = unlessEmpty(textOf(dig(pull, {"base", "ref"}))),
                              .isOpen = textOf(pull, "state") != "closed",
                              .isMerged = isTrue(pull, "merged"),
                              .updatedAt = textOf(pull, "updated_at")};
  if (description.number.number() <= 0 || !isWholeCommit(description.head)) {
    throw InputError("the delivery names no pull request and commit");
  }
  for (const auto& label : field(pull, "labels")) {
    description.labels.push_back(textOf(label, "name"));
  }
  if (const std::string merge = textOf(pull, "merge_commit_sha"); isWholeCommit(merge)) {
    description.mergeCommit = merge;
  }
  return description;
}

std::optional<PullEvent> readPullEvent(const Json& payload) {
  using enum PullAction;
  static const std::map<std::string, PullAction> actions{
      {"opened", Opened}, {"reopened", Reopened}, {"synchronize", Pushed},
      {"closed", Closed}, {"labeled", Labeled},   {"unlabeled", Unlabeled}};
  const auto action = actions.find(textOf(payload, "action"));
  if (action == actions.end()) return std::nullopt;
  return PullEvent{.action = action->second,
                   .pull = readPull(field(payload, "pull_request"), integerOf(payload, "number")),
                   .label = textOf(dig(payload, {"label", "name"}))};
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
                      .textBeforeEdit = textOf(dig(payload, {"changes", "body", "from"}))};
}

std::string senderOf(const Json& payload) { return textOf(dig(payload, {"sender", "login"})); }

std::string repositoryNameOf(const Json& payload) {
  return textOf(dig(payload, {"repository", "full_name"}));
}

}  // namespace sweepd::github
