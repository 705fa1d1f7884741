#include "daemon/state/transaction.hpp"

#include "store/queries/sweeps.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {

Transaction::Transaction(Writer& writer, const Config& config, Time now, Logger& logger,
                         int64_t batchSize)
    : writer_(writer),
      config_(config),
      now_(now),
      logger_(logger),
      batchSize_(batchSize),
      launches_(writer) {}

Database& Transaction::db() { return writer_; }

template <class Record>
void Transaction::update(const Record& record) {
  const bool isStored = writer_.update(record);
  SWEEPD_CHECK(isStored);
}
template void Transaction::update(const Sweep&);
template void Transaction::update(const Point&);
template void Transaction::update(const Attempt&);

std::optional<std::string> Transaction::isolated(const std::function<void()>& change) {
  const size_t earlierActions = afterCommit_.size();
  try {
    writer_.savepoint(change);
    return std::nullopt;
  } catch (const StoreError&) {
    throw;
  } catch (const std::exception& error) {
    afterCommit_.resize(earlierActions);
    return error.what();
  }
}

void Transaction::log(LogLevel level, std::string message, Json about) {
  afterCommit([&logger = logger_, level, message = std::move(message), about = std::move(about)] {
    logger.write(level, message, about);
  });
}

std::vector<Point> Transaction::pointsIn(SweepId sweep, std::initializer_list<PointState> states) {
  std::vector<Point> points;
  for (const PointState state : states) {
    std::ranges::move(store::listPoints(writer_, {.sweep = sweep, .state = state}),
                      std::back_inserter(points));
  }
  return points;
}

}  // namespace sweepd
