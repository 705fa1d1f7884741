#pragma once

#include <filesystem>
#include <functional>
#include <unordered_map>

#include "store/sqlite/table.hpp"

namespace sweepd {

/// One record names another that does not exist. Unlike a StoreError, it concerns that record
/// alone.
class MissingRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One connection that reads, for one thread at a time.
class Database {
 public:
  explicit Database(const std::filesystem::path& file) : Database(file, Access::Read) {}
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  virtual ~Database();

  /// All that `body` reads is of one moment.
  void snapshot(const std::function<void()>& body) { enclose("BEGIN", body); }
  void backupTo(const std::filesystem::path& file) { execute("VACUUM INTO ?", file.string()); }

  template <class... Columns, class... Values>
  std::vector<std::tuple<Columns...>> rows(const std::string& sql, const Values&... values) {
    Statement statement(prepare(sql));
    (statement.bind(values), ...);
    std::vector<std::tuple<Columns...>> found;
    while (statement.step()) {
      std::apply([&](auto&... columns) { (statement.read(columns), ...); }, found.emplace_back());
    }
    return found;
  }

  template <class Column, class... Values>
  std::vector<Column> column(const std::string& sql, const Values&... values) {
    std::vector<Column> found;
    for (auto& [value] : rows<Column>(sql, values...)) found.push_back(std::move(value));
    return found;
  }

  /// The first column of the first row, or an empty value.
  template <class Column, class... Values>
  Column scalar(const std::string& sql, const Values&... values) {
    auto found = rows<Column>(sql, values...);
    return found.empty() ? Column{} : std::get<0>(std::move(found.front()));
  }

  /// `rest` follows the table's name.
  template <class Record, class... Values>
  std::vector<Record> select(const std::string& rest, const Values&... values) {
    Statement statement(prepare(Table<Record>::select() + rest));
    (statement.bind(values), ...);
    std::vector<Record> records;
    while (statement.step()) records.push_back(Table<Record>::read(statement));
    return records;
  }

  template <class Record, class... Values>
  std::optional<Record> first(const std::string& rest, const Values&... values) {
    auto records = select<Record>(rest + " LIMIT 1", values...);
    return records.empty() ? std::nullopt : std::optional(std::move(records.front()));
  }

  template <class Record>
  std::optional<Record> find(Id<Record> id) {
    return first<Record>("WHERE id = ?", id);
  }

  template <class Record>
  std::optional<Record> find(const std::optional<Id<Record>>& id) {
    return id ? find(*id) : std::nullopt;
  }

  /// For an id that another record names.
  template <class Record>
  Record get(Id<Record> id) {
    auto record = find(id);
    if (!record) throw MissingRecord(fmt::format("{} lacks the row {}", Table<Record>::name(), id));
    return std::move(*record);
  }

 protected:
  enum class Access { Read, Write };

  Database(const std::filesystem::path& file, Access access);

  template <class... Values>
  void execute(const std::string& sql, const Values&... values) {
    Statement statement(prepare(sql));
    (statement.bind(values), ...);
    while (statement.step()) {
    }
  }

  /// Commits when `body` returns, and rolls back when it throws.
  void enclose(const std::string& begin, const std::function<void()>& body);
  sqlite3_stmt* prepare(const std::string& sql);
  [[nodiscard]] sqlite3* handle() const { return handle_; }

 private:
  sqlite3* handle_ = nullptr;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace sweepd
