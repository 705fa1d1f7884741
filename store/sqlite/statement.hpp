#pragma once

#include "store/model/point.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace sweepd {

/// The database cannot be read or written: a full disk, a damaged file, a newer format.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void checkSqlite(int code, sqlite3* connection);

/// One run of a prepared statement. No column is ever NULL: 0 or '' stands for an absent value, and
/// a time is milliseconds since the epoch.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  // Each sets the next parameter.
  void bindNull();
  void bind(int64_t value);
  void bind(double value);
  void bind(const std::string& value);
  void bind(const char* value) { bind(std::string(value)); }
  void bind(int value) { bind(int64_t{value}); }
  void bind(bool value) { bind(value ? 1 : 0); }
  void bind(Duration value) { bind(value.count()); }
  void bind(Time value) { bind(value.time_since_epoch()); }
  void bind(const Arm& value) { bind(value.digest()); }
  void bind(const Prerequisite& value) { bind(value.key()); }
  void bind(const EligiblePools& value) { bind(value.text()); }
  void bind(NamedEnum auto value) { bind(nameOf(value)); }
  template <class Thing>
  void bind(Id<Thing> value) {
    bind(value.number());
  }
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) return bind(*value);
    if (kIsText<Value>) return bind("");
    bind(0);
  }

  /// False after the last row.
  bool step();

  // Each takes the row's next column. One that cannot be understood throws, and is passed all the
  // same.
  int64_t readInteger();
  std::string readText();
  void read(double& value);
  void read(std::string& value) { value = readText(); }
  void read(int64_t& value) { value = readInteger(); }
  void read(int& value) { value = static_cast<int>(readInteger()); }
  void read(bool& value) { value = readInteger() != 0; }
  void read(Duration& value) { value = Duration(readInteger()); }
  void read(Time& value) { value = Time(Duration(readInteger())); }
  void read(Arm& value) { value = Arm(readText()); }
  void read(EligiblePools& value) { value = EligiblePools::parse(readText()); }
  void read(std::optional<Prerequisite>& value) {
    value.reset();
    if (const auto key = unlessEmpty(readText())) value.emplace(*key);
  }
  template <NamedEnum Enum>
  void read(Enum& value) {
    value = wire::decodeName<Enum>(readText());
  }
  template <class Thing>
  void read(Id<Thing>& value) {
    value = Id<Thing>(readInteger());
  }
  template <class Value>
  void read(std::optional<Value>& value) {
    value.reset();
    if (skipIfAbsent()) return;
    Value present{};
    read(present);
    value = std::move(present);
  }

 private:
  template <class Value>
  static constexpr bool kIsText = NamedEnum<Value> || !std::is_trivially_copyable_v<Value>;

  bool skipIfAbsent();

  sqlite3_stmt* handle_;
  int bound_ = 0;
  int column_ = 0;
};

}  // namespace sweepd
