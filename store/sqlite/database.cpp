#include "store/sqlite/database.hpp"

#include <sqlite3.h>

namespace sweepd {

Database::Database(const std::filesystem::path& file, Access access) {
  constexpr int kBusyTimeoutMs = 5000;
  // Counting allocations takes a global lock in every reader.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int mode =
      access == Access::Write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  if (sqlite3_open_v2(file.c_str(), &handle_, mode | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
    const std::string message =
        fmt::format("cannot open {}: {}", file.string(), sqlite3_errmsg(handle_));
    sqlite3_close(handle_);
    throw StoreError(message);
  }
  sqlite3_busy_timeout(handle_, kBusyTimeoutMs);
  // There are dozens of readers, and the kernel caches the file once for all of them.
  if (access == Access::Read) {
    sqlite3_exec(handle_, "PRAGMA cache_size = -512", nullptr, nullptr, nullptr);
  }
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

sqlite3_stmt* Database::prepare(const std::string& sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    checkSqlite(sqlite3_prepare_v3(handle_, sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                   nullptr),
                handle_);
  }
  return statement;
}

void Database::enclose(const std::string& begin, const std::function<void()>& body) {
  execute(begin);
  try {
    body();
    execute("COMMIT");
  } catch (...) {
    const bool sqliteHasRolledBack = sqlite3_get_autocommit(handle_) != 0;
    if (!sqliteHasRolledBack) sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace sweepd
