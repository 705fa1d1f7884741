#include "daemon/app/file_service.hpp"

#include "cluster/site/attempt_files.hpp"

// The folder may have been copied and discarded since the attempt was read. So both functions look
// in state-dir for what the cluster lacks.
namespace sweepd {

std::vector<AttemptFile> FileService::list(const Attempt& attempt) {
  std::vector<FileEntry> entries;
  if (!attempt.files.keptBytes) {
    entries = state_.site(attempt.spec.cluster)->listFiles(attempt.spec.token);
  }
  if (entries.empty()) {
    entries = listAttemptFiles(hostFileSystem(), state_.config()->keptFilesOf(attempt.id));
  }

  std::vector<AttemptFile> files;
  files.reserve(entries.size());
  for (const auto& entry : entries) files.push_back({entry.name, entry.size});
  return files;
}

std::optional<AttemptFilePart> FileService::read(const Attempt& attempt, const std::string& name,
                                                 int64_t offset, size_t length) {
  const ByteRange range{offset, length};
  std::optional<FilePiece> piece;
  if (!attempt.files.keptBytes) {
    piece = state_.site(attempt.spec.cluster)->readFile(attempt.spec.token, name, range);
  }
  if (!piece) {
    piece =
        readAttemptFile(hostFileSystem(), state_.config()->keptFilesOf(attempt.id), name, range);
  }
  if (!piece) return std::nullopt;
  return AttemptFilePart{piece->fileSize, std::move(piece->bytes)};
}

}  // namespace sweepd
