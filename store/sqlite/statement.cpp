#include "store/sqlite/statement.hpp"

#include <sqlite3.h>

namespace sweepd {

void checkSqlite(int code, sqlite3* connection) {
  // A fault of one record: the database, and the rest of the transaction, are sound.
  if (code == SQLITE_CONSTRAINT) throw std::runtime_error(sqlite3_errmsg(connection));
  if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) {
    throw StoreError(sqlite3_errmsg(connection));
  }
}

Statement::~Statement() { sqlite3_reset(handle_); }

void Statement::bindNull() {
  checkSqlite(sqlite3_bind_null(handle_, ++bound_), sqlite3_db_handle(handle_));
}

void Statement::bind(int64_t value) {
  checkSqlite(sqlite3_bind_int64(handle_, ++bound_, value), sqlite3_db_handle(handle_));
}

void Statement::bind(double value) {
  checkSqlite(sqlite3_bind_double(handle_, ++bound_, value), sqlite3_db_handle(handle_));
}

void Statement::bind(const std::string& value) {
  const int code = sqlite3_bind_text64(handle_, ++bound_, value.data(), value.size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8);
  checkSqlite(code, sqlite3_db_handle(handle_));
}

bool Statement::step() {
  column_ = 0;
  const int code = sqlite3_step(handle_);
  checkSqlite(code, sqlite3_db_handle(handle_));
  return code == SQLITE_ROW;
}

int64_t Statement::readInteger() { return sqlite3_column_int64(handle_, column_++); }

void Statement::read(double& value) { value = sqlite3_column_double(handle_, column_++); }

std::string Statement::readText() {
  const int column = column_++;
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_, column));
  return text == nullptr ? "" : std::string(text, sqlite3_column_bytes(handle_, column));
}

bool Statement::skipIfAbsent() {
  const bool isText = sqlite3_column_type(handle_, column_) == SQLITE_TEXT;
  const bool isAbsent = isText ? sqlite3_column_bytes(handle_, column_) == 0
                               : sqlite3_column_int64(handle_, column_) == 0;
  if (isAbsent) ++column_;
  return isAbsent;
}

}  // namespace sweepd
