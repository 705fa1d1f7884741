#include "api/routes/result_pages.hpp"

#include "api/views/results.hpp"
#include "recipes/results/csv.hpp"

namespace sweepd {
namespace {

constexpr size_t kPointsPerPage = 100;

}  // namespace

size_t ResultPages::count() const { return (points_.size() + kPointsPerPage - 1) / kPointsPerPage; }

Json ResultPages::rowsOn(size_t page) const {
  const auto rest = std::span(points_).subspan(page * kPointsPerPage);
  return readers_->read([&](Database& db) {
    return views::results(
        db, views::readResults(db, rest.first(std::min(rest.size(), kPointsPerPage))), options_);
  });
}

http::Response ResultPages::asJson() const {
  if (count() <= 1) return http::json(rowsOn(0));
  const auto nextPiece = [pages = *this, page = size_t{0}]() mutable -> std::optional<std::string> {
    if (page == pages.count()) return std::nullopt;
    // Each page is an array of its own, whose brackets give way to those of the whole.
    std::string piece = dump(pages.rowsOn(page));
    if (page > 0) piece.front() = ',';
    piece.pop_back();
    ++page;
    return page == pages.count() ? piece + "]\n" : piece;
  };
  return {.type = "application/json", .stream = nextPiece};
}

http::Response ResultPages::asCsv() const {
  http::Response response{.type = "text/csv; charset=utf-8"};
  if (count() <= 1) {
    response.body = toCsv(rowsOn(0));
    return response;
  }
  CsvColumns columns;
  for (size_t page = 0; page < count(); ++page) columns.learn(rowsOn(page));
  response.stream = [pages = *this, columns,
                     page = size_t{0}]() mutable -> std::optional<std::string> {
    if (page == pages.count()) return std::nullopt;
    const std::string header = page == 0 ? columns.header() : "";
    return header + columns.lines(pages.rowsOn(page++));
  };
  return response;
}

}  // namespace sweepd
