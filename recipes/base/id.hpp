#pragma once

#include <compare>
#include <cstdint>

namespace sweepd {

/// A number that names one `Thing`, and cannot be passed for another's.
template <class Thing>
class Id {
 public:
  /// Of a record that is not stored yet.
  constexpr Id() = default;
  constexpr explicit Id(int64_t number) : number_(number) {}

  [[nodiscard]] constexpr int64_t number() const { return number_; }
  auto operator<=>(const Id&) const = default;

 private:
  int64_t number_ = 0;
};

}  // namespace sweepd
