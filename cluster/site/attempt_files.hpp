#pragma once

#include "cluster/site/site.hpp"

/// The files of an attempt that users see: its log, spec, outcome, results and artifacts.
namespace sweepd {

std::vector<FileEntry> listAttemptFiles(FileSystem& files, const fs::path& folder);
std::optional<FilePiece> readAttemptFile(FileSystem& files, const fs::path& folder,
                                         const std::string& name, ByteRange range);

/// Copies them to `destination` on this host. Throws unless every byte that it means to copy
/// arrived, since the caller may then delete the originals.
void copyAttemptFiles(Site& site, const std::string& token, const std::vector<FileEntry>& files,
                      const fs::path& destination);
/// The size of such a copy.
int64_t bytesToKeep(const std::vector<FileEntry>& files);

}  // namespace sweepd
