#pragma once

#include "recipes/hash/sha256.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

/// Names a recipe's points of one kind that differ only in concurrency: one curve of a chart.
class Arm {
 public:
  Arm() = default;
  explicit Arm(std::string digest) : digest_(std::move(digest)) {}

  static Arm of(const std::string& recipeKey, const Row& row) {
    return Arm(sha256(recipeKey + nameOf(row.kind()) + row.topologyKey()).substr(0, 16));
  }

  [[nodiscard]] const std::string& digest() const { return digest_; }
  auto operator<=>(const Arm&) const = default;

 private:
  std::string digest_;
};

}  // namespace sweepd
