#pragma once

#include "api/http/message.hpp"
#include "store/sqlite/readers.hpp"

namespace sweepd {

/// A sweep's published rows, read a few points at a time, so that memory does not grow with the
/// sweep. A point's result never changes, so the pages are all of one moment.
class ResultPages {
 public:
  ResultPages(Readers& readers, std::vector<PointId> points, bool annotate)
      : readers_(&readers), points_(std::move(points)), annotate_(annotate) {}

  [[nodiscard]] http::Response asJson() const;
  [[nodiscard]] http::Response asCsv() const;

 private:
  [[nodiscard]] size_t count() const;
  [[nodiscard]] Json rowsOn(size_t page) const;

  Readers* readers_;
  std::vector<PointId> points_;
  bool annotate_;
};

}  // namespace sweepd
