#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/commands/interface.hpp"
#include "store/model/attempt.hpp"

namespace sweepd {

struct AttemptFile {
  std::string name;
  int64_t size = 0;
};

struct AttemptFilePart {
  int64_t fileSize = 0;
  std::string bytes;
};

/// An attempt's files, on its cluster or in state-dir. A call may wait for the cluster.
class FileCommands : public CommandInterface {
 public:
  virtual std::vector<AttemptFile> list(const Attempt& attempt) = 0;
  virtual std::optional<AttemptFilePart> read(const Attempt& attempt, const std::string& name,
                                              int64_t offset, size_t length) = 0;
};

}  // namespace sweepd
