#pragma once

#include <variant>

#include "recipes/base/failure.hpp"
#include "recipes/results/measurement.hpp"
#include "recipes/row/row.hpp"

/// What the judges of throughput and of evals share.
namespace sweepd {

struct ResultFile {
  std::string name;
  std::optional<int64_t> conc;  ///< that of the run which left it, unless one run served several
  std::string text;
};

/// Either rows to publish, or why there are none.
using Judgement = std::variant<Measurements, Failure>;

/// Ends a judgement early.
class InvalidResult : public std::runtime_error {
 public:
  explicit InvalidResult(const std::string& reason, Blame blame = Blame::Recipe)
      : std::runtime_error(reason), blame_(blame) {}

  [[nodiscard]] Failure as(Cause cause) const;

 private:
  Blame blame_;
};

/// Throws InvalidResult. NaN and Infinity both become NaN, which is written as null.
Json parseResultFile(const ResultFile& file);

/// The keys with which each of InferenceX's published rows starts.
Json describePoint(const Row& row, int64_t conc);

}  // namespace sweepd
