#include "api/chatops/command.hpp"
#include "api/chatops/report.hpp"
#include "api/routes/router.hpp"
#include "recipes/yaml/yaml.hpp"
#include "tests/unit/support.hpp"

namespace sweepd {
namespace embedded {
std::string_view openApi();
}  // namespace embedded

namespace {

TEST(OpenApi, DescribesExactlyTheRoutesAndTheirRoles) {
  Problems problems;
  const Json document = yaml::toJson(*yaml::parse(embedded::openApi(), "openapi.yaml", problems));
  Strings described;
  for (const auto& [path, operations] : document["paths"].items()) {
    for (const auto& [method, operation] : operations.items()) {
      described.push_back(join({method, path, textOf(operation, "x-role")}, " "));
    }
  }
  Strings served;
  for (const auto& route : allRoutes()) {
    served.push_back(
        join({lowercase(route.method), route.path, kRoleNames.at(static_cast<size_t>(route.role))},
             " "));
  }
  EXPECT_THAT(described, testing::UnorderedElementsAreArray(served));
}

TEST(ChatCommands, TheLastOneAloneOnItsLineCounts) {
  EXPECT_EQ(parseCommand("/sweep cancel\r\nthanks\r\n  /reuse-sweep-run   42 --fill \r\n"),
            (ChatCommand{.verb = "reuse", .id = 42, .fill = true}));
  EXPECT_EQ(parseCommand("/use #7"), (ChatCommand{.verb = "reuse", .id = 7}));
  EXPECT_EQ(parseCommand("> quoted\n```\ncode\n```\n/sweep run a b* --pr 3"),
            (ChatCommand{.verb = "run", .keys = {"a", "b*"}, .pr = 3}));
}

TEST(ChatCommands, OneInAQuotationOrCodeIsNone) {
  for (const auto* text :
       {"please /sweep run", "> /sweep run", "`/sweep run`", "```sh\n/sweep run\n```",
        "~~~\n```\n/sweep run", "````\n```\n/sweep run\n````", "like so:\n\n    /sweep run",
        "<!--\n/sweep run\n-->", "- ```\n  /sweep run\n  ```", "/sweeping", "/useful 1"}) {
    EXPECT_EQ(parseCommand(text), std::nullopt) << text;
  }
}

TEST(ChatCommands, AMalformedOneGetsItsUsage) {
  for (const auto* text : {"/use", "/use 0", "/use 99999999999999999999", "/reuse-sweep-run 1 2",
                           "/reuse-sweep-run --fill --partial", "/reuse-sweep-run please", "/sweep",
                           "/sweep dance", "/sweep approve abc"}) {
    EXPECT_THAT(parseCommand(text).value_or(ChatCommand{}).usage, HasSubstr("Usage")) << text;
  }
}

TEST(ChatReplies, KeepOutsideTextInOneCodeSpan) {
  EXPECT_EQ(report::asCode("a`b\n<!here> | @x"), "`a'b ‹!here› ¦ @\u200bx`");
}

}  // namespace
}  // namespace sweepd
