#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "api/commands/status.hpp"
#include "recipes/base/problems.hpp"
#include "store/model/reuse.hpp"
#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// A request that cannot be carried out. It becomes an RFC 9457 problem.
class Refusal : public std::runtime_error {
 public:
  struct Details {
    std::optional<Strings> errors;
    /// Of a request to reuse: the sweep, and how far it covers what is planned now.
    std::optional<SweepId> source;
    std::optional<ReuseSummary> coverage;
    /// Of an id that was not found: which of `sweep`, `point` and `attempt` have that number.
    Strings sameNumber;
  };

  Refusal(Status status, const std::string& message, Details details = {})
      : std::runtime_error(message),
        status_(status),
        details_(std::make_shared<Details>(std::move(details))) {}

  /// All the problems of an input as one refusal.
  static Refusal of(Status status, const InputError& error);

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const Details& details() const { return *details_; }

 private:
  Status status_;
  /// Shared, since copying an exception must not throw.
  std::shared_ptr<const Details> details_;
};

/// `noun` is a record's, such as `sweep`.
Refusal notFound(Database& db, const std::string& noun, int64_t number);

template <class Record>
Record findOrRefuse(Database& db, Id<Record> id) {
  auto record = db.find(id);
  if constexpr (std::is_same_v<Record, Point>) {
    const bool isOnlyStaged = record && !db.find(record->sweep);
    if (isOnlyStaged) record.reset();
  }
  if (record) return std::move(*record);
  std::string noun = Table<Record>::name();
  noun.pop_back();
  throw notFound(db, noun, id.number());
}

}  // namespace sweepd
