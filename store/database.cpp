#include "store/database.hpp"

#include <sqlite3.h>

namespace sweepd {
namespace embedded {
std::string_view migration001();
}  // namespace embedded

namespace {

/// "swpd", so that another program's database is never taken for ours.
constexpr int64_t kApplicationId = 0x73777064;
/// The format version is the number of migrations applied. Released ones never change.
constexpr std::array kMigrations{embedded::migration001};

void checkSqlite(int code, sqlite3* connection) {
  if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) {
    throw StoreError(sqlite3_errmsg(connection));
  }
}

}  // namespace

Statement::~Statement() { sqlite3_reset(handle_); }

void Statement::bind(int64_t value) {
  checkSqlite(sqlite3_bind_int64(handle_, ++bound_, value), sqlite3_db_handle(handle_));
}
void Statement::bind(double value) {
  checkSqlite(sqlite3_bind_double(handle_, ++bound_, value), sqlite3_db_handle(handle_));
}
void Statement::bind(const std::string& value) {
  checkSqlite(sqlite3_bind_text64(handle_, ++bound_, value.data(), value.size(), SQLITE_TRANSIENT,
                                  SQLITE_UTF8),
              sqlite3_db_handle(handle_));
}

bool Statement::step() {
  column_ = 0;
  const int code = sqlite3_step(handle_);
  checkSqlite(code, sqlite3_db_handle(handle_));
  return code == SQLITE_ROW;
}

void Statement::read(int64_t& value) { value = sqlite3_column_int64(handle_, column_++); }
void Statement::read(bool& value) { value = sqlite3_column_int64(handle_, column_++) != 0; }
void Statement::read(double& value) { value = sqlite3_column_double(handle_, column_++); }

void Statement::read(std::string& value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_, column_));
  value.assign(text == nullptr ? "" : text, sqlite3_column_bytes(handle_, column_));
  ++column_;
}

void Statement::read(Json& value) {
  std::string text;
  read(text);
  value = text.empty() || text == "null" ? Json() : Json::parse(text);
}

Database::Database(const std::filesystem::path& file, Access access) : access_(access) {
  try {
    // Counting allocations takes a global lock in every reader.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const int flags =
        SQLITE_OPEN_NOMUTEX | (access == Access::Write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                                       : SQLITE_OPEN_READONLY);
    const int opened = sqlite3_open_v2(file.c_str(), &handle_, flags, nullptr);
    checkSqlite(opened, handle_);
    checkSqlite(sqlite3_busy_timeout(handle_, 5000), handle_);
    if (access == Access::Write) migrate(file);
  } catch (const StoreError& error) {
    close();
    throw StoreError("cannot open " + file.string() + ": " + error.what());
  }
}

Database::~Database() { close(); }

void Database::close() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::migrate(const std::filesystem::path& file) {
  const std::string advice = "; restore a backup from " + (file.parent_path() / "backups").string();
  int64_t version = 0;
  try {
    version = scalar<int64_t>("PRAGMA user_version");
    if (const auto verdict = scalar<std::string>("PRAGMA quick_check(1)"); verdict != "ok") {
      throw StoreError(replaceAll(verdict, "\n", " "));
    }
  } catch (const StoreError& error) {
    throw StoreError("it is damaged (" + std::string(error.what()) + ")" + advice);
  }
  if (version > std::ssize(kMigrations)) {
    throw StoreError("its format " + std::to_string(version) +
                     " is newer than this sweepd, which reads up to " +
                     std::to_string(kMigrations.size()) + "; upgrade sweepd");
  }
  if (scalar<int64_t>("PRAGMA application_id") != kApplicationId &&
      scalar<int64_t>("SELECT count(*) FROM sqlite_schema") > 0) {
    throw StoreError("it is not a sweepd database");
  }
  execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA "
      "journal_size_limit = "
      "67108864");
  for (; version < std::ssize(kMigrations); ++version) {
    transaction([&] {
      execute(std::string(kMigrations.at(version)()));
      execute("PRAGMA application_id = " + std::to_string(kApplicationId) +
              "; PRAGMA user_version = " + std::to_string(version + 1));
    });
  }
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

void Database::execute(const std::string& script) {
  checkSqlite(sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr), handle_);
}

void Database::transaction(const std::function<void()>& body) {
  run(access_ == Access::Write ? "BEGIN IMMEDIATE" : "BEGIN");
  try {
    body();
    run("COMMIT");
  } catch (...) {
    // After some errors SQLite has rolled back already.
    if (sqlite3_get_autocommit(handle_) == 0) {
      sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
    }
    throw;
  }
}

void Database::backupTo(const std::filesystem::path& file) { run("VACUUM INTO ?", file.string()); }

int64_t Database::changes() const { return sqlite3_changes64(handle_); }
int64_t Database::lastId() const { return sqlite3_last_insert_rowid(handle_); }

}  // namespace sweepd
