#pragma once

#include "store/sqlite/statement.hpp"

namespace sweepd {

/// How one kind of record maps to its table. columns.hpp lists the columns.
template <class Record>
struct Table {
  static std::string name();
  /// `SELECT … FROM table `.
  static const std::string& select();
  static const std::string& insert();
  static const std::string& update();

  static Record read(Statement& row);
  /// For `insert` and `update` alike.
  static void bind(Statement& statement, const Record& record);
};

}  // namespace sweepd
