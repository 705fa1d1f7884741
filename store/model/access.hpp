#pragma once

#include "store/model/ids.hpp"

namespace sweepd {

/// Each role may do all that the one before it may.
enum class Role { Viewer, Bot, Operator };

constexpr auto namesOf(Role /*tag*/) {
  using enum Role;
  return std::to_array<Named<Role>>({{Viewer, "viewer"}, {Bot, "bot"}, {Operator, "operator"}});
}

struct Token {
  TokenId id;
  std::string name;
  Role role = Role::Viewer;
  TeamName team;
  std::string hash;  ///< SHA-256; the secret itself is never stored
  Time createdAt;
  std::optional<Time> revokedAt;
  DamagedColumns damaged;
};

struct AuditEntry {
  Id<AuditEntry> id;
  Time at;
  std::string actor;
  std::string action;
  std::string target;
  std::string detail;
  DamagedColumns damaged;
};

/// The reply to a request with an Idempotency-Key.
struct KeptReply {
  Id<KeptReply> id;
  std::string key;
  std::string requestHash;
  int64_t status = 0;
  std::string body;
  Time at;
  DamagedColumns damaged;
};

}  // namespace sweepd
