#include "recipes/matrix/dram_budget.hpp"

#include <charconv>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxDramMib = 2'861'022;
constexpr size_t kMaxDecimals = 19;

__extension__ using WideInteger = __int128;

struct Fraction {
  WideInteger numerator = 0;
  WideInteger denominator = 1;
};

/// A share from 0 to 1, as it was written. InferenceX computes in decimals; binary floating point
/// would differ by one at exact boundaries.
Fraction asDecimal(double share) {
  std::array<char, 400> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), share, std::chars_format::fixed).ptr;
  const std::string_view text(buffer.data(), end);
  const std::string_view decimals = text.size() > 2 ? text.substr(2, kMaxDecimals) : "";

  Fraction fraction{.numerator = text[0] - '0'};
  for (const char digit : decimals) {
    fraction.numerator = fraction.numerator * 10 + (digit - '0');
    fraction.denominator *= 10;
  }
  return fraction;
}

}  // namespace

int64_t dramBudgetGb(const Catalog& catalog, const Recipe& recipe, const Deployment& deployment) {
  if (!deployment.offloadsKvToDram) return 0;
  const auto& shapes = catalog.runners().shapes;
  const auto found = shapes.find(recipe.runner);
  if (found == shapes.end() || !found->second.dramMib) {
    throw InputError(deployment.where,
                     fmt::format("{}: runners.yaml gives no `available-cpu-dram-mib` for `{}`",
                                 recipe.key, recipe.runner));
  }

  const NodeShape& node = found->second;
  const WorkerShape worker =
      recipe.multinode ? WorkerShape::of(deployment.prefill) : deployment.shape;
  const int64_t gpus = worker.gpusPerWorker();
  const bool dividesEvenly = gpus % node.gpus == 0 || node.gpus % gpus == 0;
  const bool fits = recipe.multinode ? dividesEvenly : gpus <= node.gpus;
  if (!fits) {
    throw InputError(deployment.where, fmt::format("{}: {} GPUs do not fit nodes of {} evenly",
                                                   recipe.key, gpus, node.gpus));
  }

  const Fraction share = asDecimal(deployment.dramUtilization);
  const WideInteger bytes = WideInteger{std::min(*node.dramMib, kMaxDramMib)} << 20U;
  return static_cast<int64_t>(bytes * share.numerator * std::min(gpus, node.gpus) /
                              (share.denominator * node.gpus * 1'000'000'000));
}

}  // namespace sweepd
