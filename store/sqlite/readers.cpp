#include "store/sqlite/readers.hpp"

namespace sweepd {

void Readers::onSnapshot(const std::function<void(Database&)>& body) {
  auto database = borrow();
  try {
    database->snapshot([&] { body(*database); });
  } catch (...) {
    giveBack(std::move(database));
    throw;
  }
  giveBack(std::move(database));
}

std::unique_ptr<Database> Readers::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Database>(file_);
  auto database = std::move(idle_.back());
  idle_.pop_back();
  return database;
}

void Readers::giveBack(std::unique_ptr<Database> database) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(database));
}

}  // namespace sweepd
