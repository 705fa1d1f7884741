#include "daemon/app/chat_service.hpp"

#include "api/http/signing.hpp"
#include "daemon/intake/fetching.hpp"
#include "daemon/intake/planner.hpp"

namespace sweepd {

void ChatService::change(const std::function<void(ChatChanges&)>& change) {
  state_.write([&](Transaction& transaction) {
    ChatChanges changes = transaction.chat();
    change(changes);
  });
}

FetchedPull ChatService::fetchPull(const PullToFetch& pull) {
  const Repository repository = repositoryOf(*state_.config());
  const Strings needed{pull.head, pull.mergeCommit.value_or(pull.head)};
  std::string base = fetchedRefOf(pull.baseBranch);
  try {
    fetchFromGitHub(state_,
                    {fmt::format("+refs/heads/{}:{}", pull.baseBranch, base),
                     fmt::format("+refs/pull/{0}/head:refs/sweepd/pull/{0}/head", pull.number)});
    for (const auto& commit : needed) {
      if (!repository.has(commit)) fetchFromGitHub(state_, {commit});
    }
  } catch (const std::runtime_error& error) {
    // A mirror that something else keeps up to date needs no fetch.
    if (!std::ranges::all_of(needed,
                             [&](const std::string& commit) { return repository.has(commit); }))
      throw;
    state_.log().warning(error.what(), {{"pr", pull.number}});
    if (!repository.has(base)) base = pull.baseBranch;
  }
  if (pull.mergeCommit == pull.head) {
    if (pull.sweptBase && repository.has(*pull.sweptBase)) base = *pull.sweptBase;
  } else if (pull.mergeCommit) {
    base = repository.baseOfMerge(pull.head, *pull.mergeCommit);
  }
  std::string baseCommit = repository.resolve(base).value_or("");
  // After a fast-forward, the branch holds the head itself.
  if (pull.mergeCommit && repository.isAncestor(pull.head, baseCommit))
    baseCommit = repository.beforeMerging(pull.head, baseCommit).value_or(baseCommit);
  return {.headMessage = repository.message(pull.head),
          .baseCommit = baseCommit,
          .changesChangelog = changesChangelog(repository, baseCommit, pull.head)};
}

bool ChatService::sweepsDraftsAt(const std::string& commit) {
  const auto config = state_.config();
  return planner_.parse(*config, commit).catalog->rulesFor(config->rules) != Rules::August2026;
}

}  // namespace sweepd
