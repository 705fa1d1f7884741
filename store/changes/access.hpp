#pragma once

#include "store/model/access.hpp"

namespace sweepd {

class Writer;

/// Changes to tokens, the audit log and kept replies, inside one transaction.
class AccessChanges {
 public:
  AccessChanges(Writer& writer, Time now) : writer_(writer), now_(now) {}

  /// Stores only the secret's hash.
  Token addToken(const std::string& name, Role role, const std::string& secret,
                 const TeamName& team = {});
  void revoke(Token& token);
  void audit(const std::string& actor, const std::string& action, const std::string& target,
             const std::string& detail = "");
  void keepReply(KeptReply reply);

 private:
  Writer& writer_;
  Time now_;
};

}  // namespace sweepd
