#include "recipes/changelog/plan.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

std::string logEntry(const std::string& link, const std::string& more = "") {
  return "- config-keys: [a]\n  description: [words]\n  pr-link: " + link + "\n" + more;
}
std::string linkOf(int number) {
  return "https://github.com/SemiAnalysisAI/InferenceX/pull/" + std::to_string(number);
}

std::string gateOn(const std::string& base, const std::string& head) {
  return errorOf([&] { appendedEntries(base, head, "log.yaml", 7); });
}

TEST(Changelog, TakesOnlyCleanAdditions) {
  const std::string base = logEntry(linkOf(1));
  EXPECT_EQ(gateOn(base, base + "\n" + logEntry(linkOf(7)) + "\n" + logEntry("XXX")), "");
  EXPECT_THAT(gateOn(base, base + "\n" + logEntry("TBD")),
              AllOf(HasSubstr("log.yaml:7:"), HasSubstr(linkOf(7))));
  EXPECT_THAT(gateOn(base, replaceAll(base, "words", "other") + "\n" + logEntry("XXX")),
              HasSubstr("append-only"));
  EXPECT_THAT(gateOn(base, base + logEntry("XXX")), HasSubstr("one blank line"));
  EXPECT_THAT(gateOn(base, base + "\n" + replaceAll(logEntry("XXX"), "\n", "\r\n")),
              HasSubstr("LF"));
}

TEST(Changelog, ALineOfSpacesIsBlankAndAnInsertionIsNamed) {
  const std::string base = logEntry(linkOf(1));
  EXPECT_EQ(gateOn(base, base + "  \n# why\n" + logEntry("XXX")), "");
  EXPECT_THAT(gateOn(base, base + "\n \n" + logEntry("XXX")), HasSubstr("one blank line"));
  EXPECT_THAT(gateOn(base, replaceAll(logEntry("XXX"), "words", "mine") + "\n" + base),
              HasSubstr("move it to the end"));
}

TEST(Changelog, NamesTheEntryThatARebaseDropped) {
  const std::string first = logEntry(linkOf(1)) + "\n";
  EXPECT_THAT(
      gateOn(first + logEntry(linkOf(2)), first + replaceAll(logEntry(linkOf(7)), "words", "mine")),
      AllOf(HasSubstr("pull/2"), HasSubstr("rebase")));
}

TEST(Changelog, AnAppendOnlyEntryPlansJustTheAddedPoints) {
  auto before = catalogOf({{"configs/a-master.yaml", entryOf("a", "{tp: 1, conc-list: [1, 2]}")}});
  const auto added = [&](const std::string& entry) {
    const auto head = catalogOf({{"configs/a-master.yaml", entry}});
    std::vector<int64_t> concs;
    for (const auto& row :
         planEntries(*head, [&] { return before; }, {{.keys = {"a"}, .appendOnly = true}}, {})
             .throughput) {
      concs.push_back(row.row.highestConcurrency());
    }
    return concs;
  };
  EXPECT_THAT(added(entryOf("a", "{tp: 1, conc-list: [1, 2, 4]}")), ElementsAre(4));
  EXPECT_THAT(errorOf([&] { added(entryOf("a", "{tp: 1, conc-list: [1, 4]}")); }),
              HasSubstr("cannot remove"));
  EXPECT_THAT(errorOf([&] { added(entryOf("a", "{tp: 1, conc-list: [1, 2, 4]}", "engine:2")); }),
              HasSubstr("image"));
}

}  // namespace
}  // namespace sweepd
