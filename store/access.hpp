#pragma once

#include "store/database.hpp"

/// Tokens, the audit log, and the replies kept for Idempotency-Key.
namespace sweepd {

struct Token {
  int64_t id = 0;
  std::string name;
  std::string role;
  std::string hash;  ///< SHA-256; the token itself is never stored
  int64_t createdAt = 0;
  int64_t revokedAt = 0;

  static constexpr auto kTable = "tokens";
  static void columns(auto& r, auto&& column) {
    column("name", r.name)("role", r.role)("hash", r.hash)("created_at", r.createdAt)("revoked_at",
                                                                                      r.revokedAt);
  }
};

struct AuditEntry {
  int64_t id = 0;
  int64_t at = 0;
  std::string actor;
  std::string action;
  std::string target;
  std::string detail;

  static constexpr auto kTable = "audit";
  static void columns(auto& r, auto&& column) {
    column("at", r.at)("actor", r.actor)("action", r.action)("target", r.target)("detail",
                                                                                 r.detail);
  }
};

struct KeptReply {
  int64_t id = 0;
  std::string key;
  std::string requestHash;
  int64_t status = 0;
  std::string body;
  int64_t at = 0;

  static constexpr auto kTable = "replies";
  static void columns(auto& r, auto&& column) {
    column("key", r.key)("request_hash", r.requestHash)("status", r.status)("body", r.body)("at",
                                                                                            r.at);
  }
};

namespace store {

inline std::optional<Token> validTokenByHash(Database& db, const std::string& hash) {
  return db.first<Token>("WHERE hash = ? AND revoked_at = 0", hash);
}
inline std::optional<Token> validToken(Database& db, const std::string& secret) {
  return validTokenByHash(db, sha256(secret));
}
inline std::vector<Token> tokenPage(Database& db, int64_t cursor, int64_t limit) {
  return db.select<Token>("WHERE revoked_at = 0 AND id > ? ORDER BY id LIMIT ?", cursor, limit);
}
inline bool hasOperator(Database& db) {
  return db.scalar<bool>("SELECT 1 FROM tokens WHERE revoked_at = 0 AND role = 'operator'");
}
inline void audit(Database& db, AuditEntry entry) { db.save(entry); }
/// Newest first.
inline std::vector<AuditEntry> auditPage(Database& db, int64_t cursor, int64_t limit) {
  return db.select<AuditEntry>("WHERE id < ? ORDER BY id DESC LIMIT ?",
                               cursor > 0 ? cursor : INT64_MAX, limit);
}
inline std::optional<KeptReply> keptReply(Database& db, const std::string& key) {
  return db.first<KeptReply>("WHERE key = ?", key);
}

}  // namespace store
}  // namespace sweepd
