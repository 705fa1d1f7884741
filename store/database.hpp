#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <unordered_map>

#include "recipes/base/json.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace sweepd {

/// The database cannot be read or written: a full disk, a damaged file, a newer format.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One run of a prepared statement. Every SQLite call is checked.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  void bind(int64_t value);
  void bind(int value) { bind(int64_t{value}); }
  void bind(bool value) { bind(int64_t{value ? 1 : 0}); }
  void bind(double value);
  void bind(const std::string& value);
  void bind(const char* value) { bind(std::string(value)); }
  void bind(const Json& value) { bind(dump(value)); }
  /// False after the last row.
  bool step();
  /// Each takes the row's next column.
  void read(int64_t& value);
  void read(bool& value);
  void read(double& value);
  void read(std::string& value);
  void read(Json& value);

 private:
  sqlite3_stmt* handle_;
  int bound_ = 0;
  int column_ = 0;
};

/// One connection, for one thread at a time.
class Database {
 public:
  /// Opening for writing creates or migrates the file, and refuses a damaged or newer one.
  enum class Access { Read, Write };
  Database(const std::filesystem::path& file, Access access);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Commits when `body` returns, and rolls back when it throws. On a reader it gives one snapshot.
  void transaction(const std::function<void()>& body);
  void backupTo(const std::filesystem::path& file);

  /// Gives the number of rows changed.
  template <class... Values>
  int64_t run(const std::string& sql, const Values&... values) {
    Statement statement(prepare(sql));
    (statement.bind(values), ...);
    while (statement.step()) {
    }
    return changes();
  }

  template <class... Columns, class... Values>
  std::vector<std::tuple<Columns...>> rows(const std::string& sql, const Values&... values) {
    Statement statement(prepare(sql));
    (statement.bind(values), ...);
    std::vector<std::tuple<Columns...>> found;
    while (statement.step()) {
      std::apply([&](auto&... column) { (statement.read(column), ...); }, found.emplace_back());
    }
    return found;
  }

  /// The first column of the first row, or an empty value.
  template <class Column, class... Values>
  Column scalar(const std::string& sql, const Values&... values) {
    auto found = rows<Column>(sql, values...);
    return found.empty() ? Column{} : std::get<0>(std::move(found[0]));
  }

  /// `rest` follows the table's name.
  template <class Record, class... Values>
  std::vector<Record> select(const std::string& rest, const Values&... values) {
    static const std::string head = "SELECT " + std::string(Record::kTable) + ".id" +
                                    listColumns<Record>(", " + std::string(Record::kTable) + ".%") +
                                    " FROM " + Record::kTable + " ";
    Statement statement(prepare(head + rest));
    (statement.bind(values), ...);
    std::vector<Record> records;
    while (statement.step()) {
      Record& record = records.emplace_back();
      statement.read(record.id);
      Record::columns(record, Visitor{[&](const char*, auto& value) { statement.read(value); }});
    }
    return records;
  }

  template <class Record, class... Values>
  std::optional<Record> first(const std::string& rest, const Values&... values) {
    auto records = select<Record>(rest + " LIMIT 1", values...);
    return records.empty() ? std::nullopt : std::optional(std::move(records[0]));
  }

  template <class Record>
  std::optional<Record> find(int64_t id) {
    return first<Record>("WHERE id = ?", id);
  }

  /// For an id that another record names.
  template <class Record>
  Record get(int64_t id) {
    auto record = find<Record>(id);
    if (!record) {
      throw StoreError(std::string(Record::kTable) + " lacks the row " + std::to_string(id));
    }
    return std::move(*record);
  }

  /// Updates the row, or inserts it; an `id` of 0 gets the next one.
  template <class Record>
  void save(Record& record) {
    static const std::string table = Record::kTable;
    static const std::string insert = "INSERT INTO " + table + " (" + listColumns<Record>("%, ") +
                                      "id) VALUES (" + listColumns<Record>("?, ") + "nullif(?, 0))";
    static const std::string update =
        "UPDATE " + table + " SET " + listColumns<Record>(", % = ?").substr(2) + " WHERE id = ?";
    for (const std::string* sql : {&update, &insert}) {
      if (sql == &update && record.id == 0) continue;
      Statement statement(prepare(*sql));
      Record::columns(record,
                      Visitor{[&](const char*, const auto& value) { statement.bind(value); }});
      statement.bind(record.id);
      statement.step();
      if (sql == &update && changes() > 0) return;
    }
    record.id = lastId();
  }

  template <class Record>
  void remove(const Record& record) {
    run("DELETE FROM " + std::string(Record::kTable) + " WHERE id = ?", record.id);
  }

 private:
  template <class Action>
  struct Visitor {
    explicit Visitor(Action each) : action(std::move(each)) {}
    Visitor& operator()(const char* name, auto& value) {
      action(name, value);
      return *this;
    }
    Action action;
  };

  template <class Record>
  static std::string listColumns(const std::string& pattern) {
    std::string list;
    Record record;
    Record::columns(
        record, Visitor{[&](const char* name, auto&) { list += replaceAll(pattern, "%", name); }});
    return list;
  }

  sqlite3_stmt* prepare(const std::string& sql);
  void execute(const std::string& script);
  void migrate(const std::filesystem::path& file);
  void close();
  [[nodiscard]] int64_t changes() const;
  [[nodiscard]] int64_t lastId() const;

  sqlite3* handle_ = nullptr;
  Access access_;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace sweepd
