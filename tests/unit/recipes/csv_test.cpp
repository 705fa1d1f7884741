#include "recipes/results/csv.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(Csv, NoCellCanStartAFormula) {
  const Json rows = parseJson(R"([{"a": "=1+1", "b": {"c": -2}}, {"a": " @x,\"y\""}])");
  EXPECT_EQ(toCsv(rows), "a,b.c\r\n'=1+1,-2\r\n\"' @x,\"\"y\"\"\",\r\n");
}

}  // namespace

}  // namespace sweepd
