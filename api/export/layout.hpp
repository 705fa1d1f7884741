#pragma once

#include "api/commands/context.hpp"

namespace sweepd::ingest {

/// Its content is either `text`, or a file of an attempt.
struct ExportedFile {
  std::string path;
  std::string text;
  std::optional<Attempt> attempt;
  AttemptFile file;

  [[nodiscard]] int64_t size() const { return attempt ? file.size : std::ssize(text); }
};

/// A sweep as the folders of artifacts that InferenceX-app ingests. Throws a Refusal for one whose
/// results must not get there.
std::vector<ExportedFile> exportSweep(Context& context, SweepId id);

}  // namespace sweepd::ingest
