#include "api/http/byte_range.hpp"
#include "api/routes/router.hpp"
#include "recipes/yaml/yaml.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace embedded {
std::string_view openApi();
}  // namespace embedded

namespace {

TEST(OpenApi, DescribesExactlyTheRoutesAndTheirRoles) {
  Problems problems;
  const Json document = yaml::toJson(*yaml::parse(embedded::openApi(), "openapi.yaml", problems));
  Strings described;
  for (const auto& [path, operations] : field(document, "paths").items()) {
    for (const auto& [method, operation] : operations.items()) {
      described.push_back(join({method, path, textOf(operation, "x-role")}, " "));
    }
  }
  Strings served;
  for (const auto& route : allRoutes()) {
    served.push_back(join(
        {lowercase(route.method), route.path, route.role ? nameOf(*route.role) : "anyone"}, " "));
  }
  EXPECT_THAT(described, testing::UnorderedElementsAreArray(served));
}

TEST(Ranges, AreCutToTheFileOrIgnored) {
  using Span = std::optional<http::ByteSpan>;
  const std::vector<std::pair<std::string, Span>> cases{
      {"bytes=2-4", {{2, 5}}}, {"bytes=2-", {{2, 10}}},  {"bytes=2-99", {{2, 10}}},
      {"bytes=-3", {{7, 10}}}, {"bytes=-99", {{0, 10}}}, {"", {}},
      {"bytes=-", {}},         {"bytes=4-2", {}},        {"bytes=1-2,4-5", {}},
      {"lines=1-2", {}},
  };
  for (const auto& [header, span] : cases) EXPECT_EQ(http::parseRange(header, 10), span) << header;
  EXPECT_THROW(http::parseRange("bytes=10-", 10), Refusal);
  EXPECT_THROW(http::parseRange("bytes=-0", 10), Refusal);
}

}  // namespace

}  // namespace sweepd
