#pragma once

#include "api/commands/files.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class FileService final : public FileCommands {
 public:
  explicit FileService(DaemonState& state) : state_(state) {}

  std::vector<AttemptFile> list(const Attempt& attempt) override;
  std::optional<AttemptFilePart> read(const Attempt& attempt, const std::string& name,
                                      int64_t offset, size_t length) override;

 private:
  DaemonState& state_;
};

}  // namespace sweepd
