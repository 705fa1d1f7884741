#pragma once

#include <functional>

#include "api/commands/interface.hpp"
#include "store/changes/access.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

class AccessCommands : public CommandInterface {
 public:
  /// One transaction on tokens, the audit log and kept replies.
  virtual void change(const std::function<void(Database&, AccessChanges&)>& change) = 0;
};

}  // namespace sweepd
