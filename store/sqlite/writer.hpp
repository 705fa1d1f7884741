#pragma once

#include "store/sqlite/database.hpp"

namespace sweepd {

/// The one connection that writes. Only store/changes and daemon/state may include this file.
class Writer final : public Database {
 public:
  /// "swpd", so that another program's database is never taken for ours.
  static constexpr int64_t kApplicationId = 0x73777064;
  static int64_t currentFormat();

  /// Creates or migrates the file, and refuses a damaged or newer one.
  explicit Writer(const std::filesystem::path& file);

  void transaction(const std::function<void()>& body) { enclose("BEGIN IMMEDIATE", body); }
  void withoutForeignKeys(const std::function<void()>& transactions);
  /// Inside a transaction: when `body` throws, only its own changes are undone.
  void savepoint(const std::function<void()>& body);

  /// Gives the number of rows changed.
  template <class... Values>
  int64_t run(const std::string& sql, const Values&... values) {
    execute(sql, values...);
    return changedRows();
  }

  /// A record without an id gets the next one.
  template <class Record>
  Id<Record> insert(const Record& record) {
    write(Table<Record>::insert(), record);
    return Id<Record>(lastId());
  }

  /// False when the row is gone.
  template <class Record>
  bool update(const Record& record) {
    write(Table<Record>::update(), record);
    return changedRows() > 0;
  }

  template <class Record>
  void remove(Id<Record> id) {
    execute("DELETE FROM " + Table<Record>::name() + " WHERE id = ?", id);
  }

 private:
  template <class Record>
  void write(const std::string& sql, const Record& record) {
    Statement statement(prepare(sql));
    Table<Record>::bind(statement, record);
    statement.step();
  }

  int64_t checkedVersion(const std::filesystem::path& file);
  void migrate(int64_t version);
  void runScript(const std::string& script);
  [[nodiscard]] int64_t changedRows() const;
  [[nodiscard]] int64_t lastId() const;
};

}  // namespace sweepd
