// A libFuzzer target for every parser of outside text. The input's first byte picks one.
#include "api/chatops/conversation/command.hpp"
#include "cluster/diagnose/advance.hpp"
#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/diagnose/line_splitter.hpp"
#include "cluster/jobs/slurm_output.hpp"
#include "recipes/changelog/changelog.hpp"
#include "recipes/results/csv.hpp"
#include "recipes/results/eval.hpp"
#include "recipes/results/throughput.hpp"
#include "recipes/review/review.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd {
namespace {

void fuzzYaml(const std::string& text) {
  Problems problems;
  if (const auto node = yaml::parse(text, "f", problems)) dump(yaml::toJson(*node));
}

void fuzzMaster(const std::string& text) {
  Problems problems;
  const auto catalog =
      Catalog::load(std::make_shared<MemoryTree>(
                        std::map<std::string, std::string>{{"configs/a-master.yaml", text}}),
                    {}, problems);
  reviewCatalog(*catalog, Rules::September2026, problems);
}

void fuzzLog(const std::string& text) {
  static const Patterns patterns;
  Diagnosis diagnosis(patterns);
  LogAdvance advance;
  LineSplitter().feed(text + "\n",
                      [&](const std::string& line) { advance.feed(line, diagnosis.feed(line)); });
  std::ignore = diagnosis.verdict();
}

void fuzzResult(const std::string& text) {
  static const Row row(Json{{"runner", "r"},
                            {"image", "i"},
                            {"model", "m"},
                            {"model-prefix", "m"},
                            {"framework", "f"},
                            {"precision", "p"},
                            {"spec-decoding", "none"},
                            {"tp", 1},
                            {"pp", 1},
                            {"dcp-size", 1},
                            {"pcp-size", 1},
                            {"ep", 1},
                            {"dp-attn", false},
                            {"conc", 1}});
  const Judgement judgement = judgeThroughput(row, {{"r.json", 1, text}});
  if (const auto* measurements = std::get_if<Measurements>(&judgement)) {
    toCsv(Json::array({measurements->front().json()}));
  }
  judgeEval(row, {{"results.json", std::nullopt, text}}, {});
}

void fuzzOne(char parser, const std::string& text) {
  if (parser == 'y') fuzzYaml(text);
  if (parser == 'm') fuzzMaster(text);
  if (parser == 'h') appendedEntries(text.substr(0, text.find("\n\n") + 1), text, "f", 7);
  if (parser == 'c') parseCommand(text);
  if (parser == 'q') slurm::parseQueue(text);
  if (parser == 'b') {
    slurm::parseReceipt(
        {.code = static_cast<int>(text.size() % 2), .output = text, .errors = text});
  }
  if (parser == 'l') fuzzLog(text);
  if (parser == 'r') fuzzResult(text);
}

}  // namespace
}  // namespace sweepd

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  sweepd::Problems refusals;
  if (size > 0) collectProblems(refusals, [&] { sweepd::fuzzOne(data[0], {data + 1, size - 1}); });
  return 0;
}
