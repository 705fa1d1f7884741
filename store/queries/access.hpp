#pragma once

#include "store/model/access.hpp"
#include "store/queries/sweeps.hpp"

/// Queries on tokens, the audit log, and the replies kept for Idempotency-Key.
namespace sweepd::store {

inline std::optional<Token> validToken(Database& db, const std::string& hash) {
  return db.first<Token>("WHERE hash = ? AND revoked_at = 0", hash);
}

/// Revoked or not.
inline bool knowsToken(Database& db, const std::string& hash) {
  return db.scalar<bool>("SELECT 1 FROM tokens WHERE hash = ?", hash);
}

inline std::vector<Token> validTokens(Database& db, const Page& page) {
  return db.select<Token>("WHERE revoked_at = 0 AND id > ? ORDER BY id LIMIT ?", page.after,
                          page.limit.value_or(INT64_MAX));
}

inline bool hasOperatorToken(Database& db) {
  return db.scalar<bool>("SELECT 1 FROM tokens WHERE revoked_at = 0 AND role = ?", Role::Operator);
}

/// Newest first.
inline std::vector<AuditEntry> auditLog(Database& db, const Page& page) {
  return db.select<AuditEntry>("WHERE id < ? ORDER BY id DESC LIMIT ?",
                               page.after.value_or(INT64_MAX), page.limit.value_or(INT64_MAX));
}

inline std::optional<KeptReply> keptReply(Database& db, const std::string& key) {
  return db.first<KeptReply>("WHERE key = ?", key);
}

}  // namespace sweepd::store
