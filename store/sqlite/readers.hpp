#pragma once

#include <mutex>

#include "store/sqlite/database.hpp"

namespace sweepd {

/// Read-only connections. In WAL mode they neither wait for the writer nor hold it up.
class Readers {
 public:
  explicit Readers(std::filesystem::path file) : file_(std::move(file)) {}

  /// Runs `body` on one snapshot of the database, and gives its result.
  template <class Body>
  auto read(Body body) {
    std::invoke_result_t<Body, Database&> result{};
    onSnapshot([&](Database& db) { result = body(db); });
    return result;
  }

 private:
  void onSnapshot(const std::function<void(Database&)>& body);
  std::unique_ptr<Database> borrow();
  void giveBack(std::unique_ptr<Database> database);

  std::filesystem::path file_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace sweepd
