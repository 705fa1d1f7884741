#pragma once

#include "cluster/site/messages.hpp"

namespace sweepd {

/// Carries out one request on a cluster's login node: in the daemon for a cluster on this host, and
/// in `sweepd-agent site` for one behind ssh. A request holds `op`, `workDir`, `slurm` and the
/// operation's arguments.
Json serveSite(const Json& request);

/// Marks the start of a reply, after whatever a login script prints.
inline constexpr std::string_view kReplyMarker = "\nsweepd-site-reply\n";

/// The regular files of an attempt that are worth keeping: its log, spec, outcome, results and
/// artifacts.
std::vector<FileEntry> listAttemptFiles(const fs::path& folder);
FilePiece readAttemptFile(const fs::path& folder, const std::string& name, int64_t offset,
                          size_t length);

}  // namespace sweepd
