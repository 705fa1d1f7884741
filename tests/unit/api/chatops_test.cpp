#include "api/chatops/conversation/command.hpp"
#include "api/chatops/conversation/markdown.hpp"
#include "api/chatops/outbox/backoff.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(ChatCommands, TheLastOneAloneOnItsLineCounts) {
  EXPECT_EQ(parseCommand("/sweep cancel\r\nthanks\r\n  /reuse-sweep-run   42 --fill \r\n"),
            (ChatCommand{.verb = ChatVerb::Reuse, .sweep = SweepId(42), .fill = true}));
  EXPECT_EQ(parseCommand("/use #7"), (ChatCommand{.verb = ChatVerb::Reuse, .sweep = SweepId(7)}));
  EXPECT_EQ(parseCommand("> quoted\n```\ncode\n```\n/sweep run a b* --pr 3"),
            (ChatCommand{.verb = ChatVerb::Run, .keys = {"a", "b*"}, .pr = PullNumber(3)}));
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
    EXPECT_THAT(parseCommand(text).value_or(ChatCommand{}).usage.value_or(""), HasSubstr("Usage"))
        << text;
  }
}

TEST(Outbox, WaitsAsLongAsTheTargetAsks) {
  struct Case {
    const char* name;
    http::Reply reply;
    std::optional<Duration> message;
    Duration target{};
  };
  const std::vector<Case> cases{
      {"no reply", {}, 8s, 8s},
      {"a rejected token", {.status = 401}, 8s, 8s},
      {"a server's error holds the others up less", {.status = 500}, 8s, 4s},
      {"Retry-After", {.status = 503, .headers = {{"retry-after", "120"}}}, 2min, 2min},
      {"a spent quota",
       {.status = 403, .headers = {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1030"}}},
       30s,
       30s},
      {"a secondary rate limit", {.status = 403, .body = "a secondary rate limit"}, 1min, 1min},
      {"a message that is wrong", {.status = 422}, std::nullopt},
  };
  for (const auto& each : cases) {
    const auto retry = retryAfter(each.reply, 3, Time(1000s));
    EXPECT_EQ(retry ? std::optional(retry->message) : std::nullopt, each.message) << each.name;
    EXPECT_EQ(retry.value_or(RetryAfter()).target, each.target) << each.name;
  }
}

TEST(ChatReplies, KeepOutsideTextInOneCodeSpan) {
  EXPECT_EQ(markdown::code("a`b\n<!here> | @x"), "`a'b ‹!here› ¦ @\u200bx`");
}

}  // namespace
}  // namespace sweepd
