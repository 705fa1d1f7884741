#include "daemon/app/chat_service.hpp"

#include "api/http/signing.hpp"
#include "daemon/intake/planner.hpp"

namespace sweepd {

void ChatService::change(const std::function<void(ChatChanges&)>& change) {
  state_.write([&](Transaction& transaction) {
    ChatChanges changes = transaction.chat();
    change(changes);
  });
}

FetchedPull ChatService::fetchPull(const PullToFetch& pull) {
  const auto config = state_.config();
  if (!config->api.github) throw InputError("GitHub is no longer configured");
  const GitHubSettings& github = *config->api.github;
  const Repository repository = repositoryOf(*config);
  const std::string header = "Authorization: Basic " + base64("x-access-token:" + github.token);

  std::string base = "refs/sweepd/heads/" + pull.baseBranch;
  try {
    const Strings refspecs{
        fmt::format("+refs/heads/{}:{}", pull.baseBranch, base),
        fmt::format("+refs/pull/{0}/head:refs/sweepd/pull/{0}/head", pull.number)};
    repository.fetch(github.remote, refspecs, header);
    if (!repository.has(pull.head)) repository.fetch(github.remote, {pull.head}, header);
  } catch (const std::runtime_error& error) {
    // A mirror that something else keeps up to date needs no fetch.
    if (!repository.has(pull.head)) throw;
    state_.log().warning(error.what(), {{"pr", pull.number}});
    if (!repository.has(base)) base = pull.baseBranch;
  }
  if (pull.baseCommit && repository.has(*pull.baseCommit)) base = *pull.baseCommit;
  return {.headMessage = repository.message(pull.head),
          .baseCommit = repository.resolve(base).value_or("")};
}

}  // namespace sweepd
