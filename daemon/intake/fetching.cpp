#include "daemon/intake/fetching.hpp"

#include "api/http/signing.hpp"
#include "daemon/intake/planner.hpp"

namespace sweepd {
namespace {

bool mayNameBranch(const std::string& ref) {
  constexpr size_t kCommitDigits = 40;
  const bool isWholeCommit =
      ref.size() >= kCommitDigits && ref.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool hasOnlyNameCharacters =
      replaceUnless(ref, "-_./+#", ' ') == ref && !contains(ref, ' ');
  return !ref.empty() && ref != "HEAD" && !ref.starts_with("refs/") && !isWholeCommit &&
         hasOnlyNameCharacters;
}

}  // namespace

void fetchFromGitHub(DaemonState& state, const Strings& refspecs) {
  const auto config = state.config();
  if (!config->api.github) throw InputError("GitHub is no longer configured");
  const GitHubSettings& settings = *config->api.github;
  const Repository repository = repositoryOf(*config);
  std::optional<std::string> header;
  if (github::isOwnRemote(settings, repository.urlOf(settings.remote))) {
    header = "Authorization: Basic " + base64("x-access-token:" + state.github().token(settings));
  }
  // git fails when two fetches move one ref.
  static std::mutex fetching;
  const std::scoped_lock turn(fetching);
  repository.fetch(settings.remote, refspecs, header);
}

std::string fetchedRefOf(const std::string& branch) { return "refs/sweepd/heads/" + branch; }

std::string freshRef(DaemonState& state, const std::string& ref) {
  const auto config = state.config();
  if (!config->api.github || !mayNameBranch(ref)) return ref;
  const Repository repository = repositoryOf(*config);
  if (!repository.isGit()) return ref;
  const std::string remotePrefix = config->api.github->remote + "/";
  const std::string branch = ref.starts_with(remotePrefix) ? ref.substr(remotePrefix.size()) : ref;
  const std::string fetched = fetchedRefOf(branch);
  try {
    fetchFromGitHub(state, {fmt::format("+refs/heads/{}:{}", branch, fetched)});
  } catch (const std::runtime_error& error) {
    // It may be a tag, or a branch that was never pushed.
    if (!mentions(error.what(), "couldn't find remote ref"))
      state.log().warning(error.what(), {{"ref", ref}});
    return ref;
  }
  const bool ownIsAhead = repository.isAncestor(fetched, "refs/heads/" + ref);
  return ownIsAhead ? ref : repository.resolve(fetched).value_or(ref);
}

}  // namespace sweepd
