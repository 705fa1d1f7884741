#include "api/clock.hpp"

#include <array>
#include <chrono>
#include <ctime>

namespace sweepd {

int64_t currentTime() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

Json timestamp(int64_t milliseconds) {
  if (milliseconds <= 0) return nullptr;
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  std::array<char, 48> text{};
  const size_t length =
      std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", gmtime_r(&seconds, &parts));
  return std::string(text.data(), length) + std::to_string(1000 + milliseconds % 1000).substr(1) +
         "Z";
}

}  // namespace sweepd
