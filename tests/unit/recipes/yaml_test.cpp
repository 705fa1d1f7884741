#include "recipes/yaml/yaml.hpp"

#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

/// The value as JSON, or the problems.
std::string loaded(const std::string& text, yaml::Duplicates duplicates = yaml::Duplicates::Error) {
  Problems problems;
  const auto node = yaml::parse(text, "f.yaml", problems, duplicates);
  return problems.errors() > 0 ? allText(problems) : dump(yaml::toJson(*node));
}

TEST(Yaml, TypesScalarsAsPyYamlDoes) {
  EXPECT_EQ(loaded("[2_063_837, 010, 0x1f, 1:30, '8', 0.80, 1e3, 1.0e+3, True, yes, Off, y, ~, "
                   "null, '', !!str 5, 08]"),
            R"([2063837,8,31,90,"8",0.8,"1e3",1000.0,true,true,false,"y",null,null,"","5","08"])");
}

TEST(Yaml, AppliesMergesAndKeepsAliasesApart) {
  EXPECT_EQ(canonical(parseJson(loaded(
                "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\n'<<': 4"))),
            R"({"<<":4,"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"x":3,"y":1,"z":2}})");
}

TEST(Yaml, ReadsFilesAsEditorsSaveThem) {
  const std::string expected = R"({"a":"x\ny\n","b":[1]})";
  EXPECT_EQ(loaded("\xEF\xBB\xBF# 注释\r\na: |\r\n  x\r\n  y\r\nb: [1]  # 并发\r\n"), expected);
  EXPECT_EQ(loaded("---\ra: |\r  x\r  y\rb: [1]"), expected);
  EXPECT_EQ(loaded(std::string("\xFF\xFE"
                               "a\0:\0 \0"
                               "1\0",
                               10)),
            R"({"a":1})");
}

TEST(Yaml, NamesTheLineOfWhatYamlCppWouldLetPass) {
  EXPECT_THAT(loaded("a: 1\nb: \"open\nc: 2\n"),
              AllOf(HasSubstr("f.yaml:2:"), HasSubstr("not closed")));
  EXPECT_THAT(loaded("a: 1\nb: 2\na: 3\n"), AllOf(HasSubstr("f.yaml:3:1"), HasSubstr("duplicate")));
  EXPECT_THAT(loaded("a: 1\n---\nb: 2\n"), HasSubstr("one document"));
  EXPECT_THAT(loaded("{a: 1} b"), HasSubstr("error"));
  EXPECT_THAT(loaded(","), HasSubstr("error"));
  EXPECT_THAT(loaded("a: &a [*a]"), HasSubstr("contains it"));
  EXPECT_THAT(loaded("a: 1\nb: caf\xE9\n"), AllOf(HasSubstr("f.yaml:2:"), HasSubstr("UTF-8")));
}

TEST(Yaml, NamesWhatMergesAndPastingLeaveBehind) {
  EXPECT_THAT(loaded("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n"),
              AllOf(HasSubstr("f.yaml:2:"), HasSubstr("conflict")));
  EXPECT_THAT(loaded("```yaml\na: 1\n```\n"), HasSubstr("code fence"));
  EXPECT_THAT(loaded("a:\n  b: 1\n\tc: 2\n"),
              AllOf(HasSubstr("f.yaml:3:"), HasSubstr("with a tab")));
}

TEST(Yaml, TheLastDuplicateWinsInARecipeFile) {
  EXPECT_EQ(loaded("a: 1\na: 2\n", yaml::Duplicates::LastWins), R"({"a":2})");
}

TEST(Yaml, ALargeFileReadsAsASmallOneDoes) {
  std::string filler;
  for (int key = 0; key < 1900; ++key) {
    filler += "k" + std::to_string(key) + ": " + std::string(100, 'x') + "\n";
  }
  EXPECT_EQ(parseJson(loaded(filler)).size(), 1900);
  EXPECT_EQ(parseJson(loaded("a: &a 7\n" + filler + "b: *a\n"))["b"], 7);
  EXPECT_EQ(parseJson(loaded("a: '\n" + filler + "'\n")).size(), 1);
  EXPECT_THAT(loaded("a: 1\n" + filler + "a: 2\n"), HasSubstr("f.yaml:1902:1"));
  Problems problems;
  EXPECT_EQ(yaml::parse(filler, "f.yaml", problems)->find("k1899")->where.line, 1900);
}

TEST(Yaml, RefusesInputPastItsLimits) {
  std::string laughs = "l0: &l0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 10; ++level) {
    laughs += "l" + std::to_string(level) + ": &l" + std::to_string(level) + " [" +
              join(Strings(10, "*l" + std::to_string(level - 1)), ", ") + "]\n";
  }
  EXPECT_THAT(loaded(laughs), HasSubstr("aliases expanded"));
  EXPECT_THAT(loaded("[" + join(Strings(yaml::kMaxNodes + 2, "1"), ",") + "]"),
              HasSubstr("this passes the limit"));
  EXPECT_THAT(loaded(std::string(100'000, '[')), HasSubstr("deeper"));
  EXPECT_THAT(loaded(std::string(yaml::kMaxBytes + 1, 'a')), HasSubstr("8 MiB"));
}

}  // namespace
}  // namespace sweepd
