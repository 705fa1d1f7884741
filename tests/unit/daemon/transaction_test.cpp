#include "store/queries/sweeps.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd::simulation {
namespace {

/// A real store with one sweep, whose points 1 and 2 are queued.
class Transactions : public testing::Test {
 protected:
  Transactions() {
    rig_.configureOnePool(1);
    rig_.writeRecipes(entryOf("a", "{tp: 1, conc-list: [1, 2]}"));
    rig_.daemon().sweeps.submit({{"keys", {"a"}}}, {});
  }

  void write(const DaemonState::Change& change) { rig_.daemon().state.write(change); }

  template <class Record>
  Record stored(Id<Record> id) {
    return rig_.read([&](Database& db) { return db.get(id); });
  }

  static void cancel(Transaction& transaction, int64_t id) {
    Point point = transaction.db().get(PointId(id));
    transaction.cancelPoint(point, "by a test");
  }

 private:
  Rig rig_;
};

TEST_F(Transactions, AStepThatTheStateForbidsRollsAllBack) {
  const auto cancelTwice = [](Transaction& transaction) {
    cancel(transaction, 1);
    cancel(transaction, 1);
  };
  EXPECT_THROW(write(cancelTwice), BrokenInvariant);
  EXPECT_EQ(stored(PointId(1)).status.state, PointState::Queued);
}

TEST_F(Transactions, NoPointSucceedsWithoutAStoredResult) {
  const auto succeed = [](Transaction& transaction) {
    Point point = transaction.db().get(PointId(1));
    transaction.succeedPoint(point, {AttemptId(1), 0});
  };
  EXPECT_THROW(write(succeed), MissingRecord);
}

TEST_F(Transactions, AnIsolatedFaultUndoesOnlyItsOwnWrites) {
  write([](Transaction& transaction) {
    cancel(transaction, 1);
    const auto error = transaction.isolated([&] {
      cancel(transaction, 2);
      throw std::runtime_error("a bad record");
    });
    EXPECT_EQ(error, "a bad record");
  });
  EXPECT_EQ(stored(PointId(1)).status.state, PointState::Cancelled);
  EXPECT_EQ(stored(PointId(2)).status.state, PointState::Queued);
}

TEST_F(Transactions, TheConsequencesAreCommittedWithTheChange) {
  ASSERT_TRUE(stored(PointId(1)).status.heldForCanary);
  write([](Transaction& transaction) { cancel(transaction, 2); });
  EXPECT_FALSE(stored(PointId(1)).status.heldForCanary);
  write([](Transaction& transaction) { cancel(transaction, 1); });
  EXPECT_EQ(stored(SweepId(1)).status.state, SweepState::Cancelled);
}

}  // namespace

}  // namespace sweepd::simulation
