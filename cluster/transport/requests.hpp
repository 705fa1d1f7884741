#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/names.hpp"

/// How a call of `Site` travels to `sweepd-agent site`: one request on its input and one reply on
/// its output, in CBOR, because logs are bytes and not text. A request holds `op`, `workDir`,
/// `backend` and the call's arguments. A reply holds `value`, `error` or `notStaged`.
namespace sweepd {

enum class SiteCall {
  Poll,
  Submit,
  Cancel,
  Revoke,
  ListNodes,
  Report,
  Explain,
  ListFiles,
  ReadFile,
  Discard,
  Prune
};

constexpr auto namesOf(SiteCall /*tag*/) {
  using enum SiteCall;
  return std::to_array<Named<SiteCall>>({
      {Poll, "poll"},
      {Submit, "submit"},
      {Cancel, "cancel"},
      {Revoke, "revoke"},
      {ListNodes, "nodes"},
      {Report, "report"},
      {Explain, "explain"},
      {ListFiles, "list"},
      {ReadFile, "read"},
      {Discard, "discard"},
      {Prune, "prune"},
  });
}

/// Marks the start of a reply, after whatever a login script prints.
inline constexpr std::string_view kReplyMarker = "\nsweepd-site-reply\n";

/// `sweepd-agent site`. Gives the exit code.
int answerSiteRequest();

}  // namespace sweepd
