#include "store/changes/access.hpp"

#include "recipes/hash/sha256.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {

Token AccessChanges::addToken(const std::string& name, Role role, const std::string& secret,
                              const TeamName& team) {
  Token token{.name = name, .role = role, .team = team, .hash = sha256(secret), .createdAt = now_};
  token.id = writer_.insert(token);
  return token;
}

void AccessChanges::revoke(Token& token) {
  if (token.revokedAt) return;
  token.revokedAt = now_;
  writer_.update(token);
}

void AccessChanges::audit(const std::string& actor, const std::string& action,
                          const std::string& target, const std::string& detail) {
  writer_.insert(
      AuditEntry{.at = now_, .actor = actor, .action = action, .target = target, .detail = detail});
}

void AccessChanges::keepReply(KeptReply reply) {
  reply.at = now_;
  writer_.insert(reply);
}

}  // namespace sweepd
