#pragma once

#include "api/http/message.hpp"
#include "api/views/results.hpp"
#include "store/sqlite/readers.hpp"

namespace sweepd {

/// A sweep's published rows, read a few points at a time, so that memory does not grow with the
/// sweep.
class ResultPages {
 public:
  ResultPages(Readers& readers, std::vector<PointId> points, views::RowOptions options)
      : readers_(&readers), points_(std::move(points)), options_(options) {}

  [[nodiscard]] http::Response asJson() const;
  [[nodiscard]] http::Response asCsv() const;

 private:
  [[nodiscard]] size_t count() const;
  [[nodiscard]] Json rowsOn(size_t page) const;

  Readers* readers_;
  std::vector<PointId> points_;
  views::RowOptions options_;
};

}  // namespace sweepd
