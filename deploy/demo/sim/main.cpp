#include <unistd.h>

#include <csignal>
#include <iostream>

#include "deploy/demo/sim/commands.hpp"

namespace {

constexpr auto kUsage =
    R"(sweepd-sim: a stand-in inference engine and a small streaming client. Times are in seconds.

sweepd-sim serve   an OpenAI-style server that logs as vLLM does; its numbers are labelled simulated
  --host H --port P --model M    default 127.0.0.1, $PORT, $MODEL
  --load S --shards N            load N shards over S seconds
  --compile S                    burn CPU in silence
  --capture S                    capture graphs over S seconds
  --token-ms MS                  time per token when alone; it grows with the batch
  --fail KIND                    at start-up: oom, kv-budget, bad-flag, disk-full, ecc, crash,
                                 hang, spin
  --hang-after N, --crash-after N   after N requests
  --no-metrics, --empty-completions, --quiet
  --frontend                     act as a Dynamo frontend, which workers join
  --join HOST:PORT --role ROLE   join such a frontend once ready

sweepd-sim bench   streams completions from any OpenAI-style server and writes $RESULT_FILENAME.json
  --host H --port P --model M --conc N --result FILE    default $HOST, $PORT, $MODEL, $CONC
  --requests N --input-tokens N --output-tokens N
  --agentic                      write the published agentic form

sweepd-sim eval    asks the server once and writes results_sim.json with a simulated score
  --host H --port P --model M --score X
)";

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::cout << std::unitbuf;
  const std::string verb = argc > 1 ? argv[1] : "";
  const sweepd::Strings arguments(argv + std::min(argc, 2), argv + argc);
  const bool help = verb == "--help" || std::ranges::count(arguments, "--help") > 0;
  try {
    if (verb == "serve" && !help) _exit(sweepd::sim::serve(arguments));
    if (verb == "bench" && !help) return sweepd::sim::bench(arguments);
    if (verb == "eval" && !help) return sweepd::sim::evaluate(arguments);
  } catch (const std::exception& error) {
    std::cerr << "sweepd-sim: error: " << error.what() << '\n';
    return 2;
  }
  (help ? std::cout : std::cerr) << kUsage;
  return help ? 0 : 2;
}
