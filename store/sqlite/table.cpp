#include "store/sqlite/table.hpp"

#include "store/sqlite/columns.hpp"

namespace sweepd {
namespace {

using adapters::Columns;

/// One copy of the pattern for each column, with the column's name for `%`.
template <class Record>
std::string listColumns(const std::string& pattern) {
  Strings parts;
  const Record example;
  Columns<Record>::visit(example, [&](const char* name, const auto& /*member*/) {
    parts.push_back(replaceAll(pattern, "%", name));
  });
  return join(parts, ", ");
}

template <class Member>
void readMember(Statement& row, Member& member) {
  if constexpr (requires { member.read(row); }) {
    member.read(row);
  } else {
    row.read(member);
  }
}

template <class Member>
void bindMember(Statement& statement, const Member& member) {
  if constexpr (requires { member.bind(statement); }) {
    member.bind(statement);
  } else {
    statement.bind(member);
  }
}

}  // namespace

template <class Record>
std::string Table<Record>::name() {
  return Columns<Record>::kTable;
}

template <class Record>
const std::string& Table<Record>::select() {
  static const std::string sql =
      fmt::format("SELECT {0}.id, {1} FROM {0} ", name(), listColumns<Record>(name() + ".%"));
  return sql;
}

template <class Record>
const std::string& Table<Record>::insert() {
  static const std::string sql =
      fmt::format("INSERT INTO {} ({}, id) VALUES ({}, nullif(?, 0))", name(),
                  listColumns<Record>("%"), listColumns<Record>("?"));
  return sql;
}

template <class Record>
const std::string& Table<Record>::update() {
  static const std::string sql = fmt::format("UPDATE {} SET {} WHERE id = ?", name(),
                                             listColumns<Record>("% = coalesce(?, %)"));
  return sql;
}

template <class Record>
Record Table<Record>::read(Statement& row) {
  Record record;
  row.read(record.id);
  Columns<Record>::visit(record, [&](const char* name, auto&& member) {
    try {
      readMember(row, member);
    } catch (const Json::exception&) {
      record.damaged.emplace_back(name);
    } catch (const std::invalid_argument&) {
      record.damaged.emplace_back(name);
    }
  });
  return record;
}

template <class Record>
void Table<Record>::bind(Statement& statement, const Record& record) {
  Columns<Record>::visit(record, [&](const char* name, const auto& member) {
    if (contains(record.damaged, name)) {
      statement.bindNull();
    } else {
      bindMember(statement, member);
    }
  });
  statement.bind(record.id);
}

template struct Table<Sweep>;
template struct Table<Point>;
template struct Table<Attempt>;
template struct Table<Event>;
template struct Table<Hold>;
template struct Table<Quarantine>;
template struct Table<Strike>;
template struct Table<Token>;
template struct Table<Usage>;
template struct Table<AuditEntry>;
template struct Table<KeptReply>;
template struct Table<Delivery>;
template struct Table<PullRequest>;
template struct Table<Outgoing>;

}  // namespace sweepd
