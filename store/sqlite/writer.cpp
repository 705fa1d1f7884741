#include "store/sqlite/writer.hpp"

#include <sqlite3.h>

namespace sweepd {

namespace embedded {
std::string_view migration001();
std::string_view migration002();
std::string_view migration003();
}  // namespace embedded

namespace {

/// The format version is the number of migrations applied. Released ones never change.
constexpr std::array kMigrations{embedded::migration001, embedded::migration002,
                                 embedded::migration003};

}  // namespace

Writer::Writer(const std::filesystem::path& file) : Database(file, Access::Write) {
  try {
    const int64_t version = checkedVersion(file);
    runScript(
        "PRAGMA journal_mode = WAL;"
        "PRAGMA synchronous = FULL;"
        "PRAGMA foreign_keys = ON;"
        "PRAGMA journal_size_limit = 67108864;"
        // Else a savepoint spills into a temporary file, outside state-dir.
        "PRAGMA temp_store = MEMORY;");
    migrate(version);
  } catch (const StoreError& error) {
    throw StoreError(fmt::format("cannot open {}: {}", file.string(), error.what()));
  }
}

int64_t Writer::currentFormat() { return std::ssize(kMigrations); }

void Writer::withoutForeignKeys(const std::function<void()>& transactions) {
  runScript("PRAGMA foreign_keys = OFF");
  try {
    transactions();
  } catch (...) {
    runScript("PRAGMA foreign_keys = ON");
    throw;
  }
  runScript("PRAGMA foreign_keys = ON");
}

int64_t Writer::checkedVersion(const std::filesystem::path& file) {
  try {
    const auto verdict = scalar<std::string>("PRAGMA quick_check(1)");
    if (verdict != "ok") throw StoreError(replaceAll(verdict, "\n", " "));
  } catch (const StoreError& error) {
    throw StoreError(fmt::format("it is damaged ({}); restore a backup from {}", error.what(),
                                 (file.parent_path() / "backups").string()));
  }
  const auto version = scalar<int64_t>("PRAGMA user_version");
  if (version > std::ssize(kMigrations)) {
    throw StoreError(
        fmt::format("its format {} is newer than this sweepd, which reads up to {}; upgrade sweepd",
                    version, kMigrations.size()));
  }
  const bool isEmpty = scalar<int64_t>("SELECT count(*) FROM sqlite_schema") == 0;
  if (!isEmpty && scalar<int64_t>("PRAGMA application_id") != kApplicationId) {
    throw StoreError("it is not a sweepd database");
  }
  return version;
}

void Writer::migrate(int64_t version) {
  for (; version < std::ssize(kMigrations); ++version) {
    transaction([&] {
      runScript(std::string(kMigrations.at(version)()));
      runScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                            version + 1));
    });
  }
}

void Writer::savepoint(const std::function<void()>& body) {
  execute("SAVEPOINT part");
  try {
    body();
  } catch (const StoreError&) {
    // It ends the whole transaction.
    throw;
  } catch (...) {
    runScript("ROLLBACK TO part; RELEASE part");
    throw;
  }
  execute("RELEASE part");
}

void Writer::runScript(const std::string& script) {
  checkSqlite(sqlite3_exec(handle(), script.c_str(), nullptr, nullptr, nullptr), handle());
}

int64_t Writer::changedRows() const { return sqlite3_changes64(handle()); }

int64_t Writer::lastId() const { return sqlite3_last_insert_rowid(handle()); }

}  // namespace sweepd
