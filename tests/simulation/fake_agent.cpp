#include "tests/simulation/fake_agent.hpp"

#include "recipes/base/format.hpp"

namespace sweepd::simulation {

std::string pointIn(const Spec& spec, int64_t slot) {
  return fmt::format("sweep {} {} tp{} conc {}", spec.env.at("GITHUB_RUN_ID"),
                     spec.env.at("RECIPE_KEY"), spec.env.at("TP"),
                     spec.steps.at(slot).conc.value_or(0));
}

FakeAgent::FakeAgent(FileSystem& files, const fs::path& folder, Spec spec, Course course,
                     const std::string& node, Time now)
    : files_(files),
      folder_(folder, files),
      spec_(std::move(spec)),
      course_(std::move(course)),
      startedAt_(now),
      progress_{.startedAt = now, .nodes = {node}, .phases = {{phases::kStarting, now}}} {
  report(folder_.progress());
}

FakeAgent::State FakeAgent::step(Time now) {
  if (folder_.isRevoked()) {
    interrupt(now);
    return State::Failed;
  }
  try {
    return work(now);
  } catch (const std::system_error&) {
    // A result could not be written, and so neither can an outcome.
    return State::Failed;
  }
}

FakeAgent::State FakeAgent::work(Time now) {
  const bool fails = course_.untilFailure && now - startedAt_ >= *course_.untilFailure;
  const Duration worked = fails ? *course_.untilFailure - 1ms : now - startedAt_;
  if (worked >= course_.untilReady && !progress_.ready) {
    progress_.ready = true;
    progress_.phases.push_back({phases::kBenchmark, now});
  }

  const int64_t slots = std::ssize(spec_.steps);
  while (progress_.slotsDone < slots &&
         worked >= course_.untilReady + (progress_.slotsDone + 1) * course_.perStep) {
    writeResult(progress_.slotsDone);
    ++progress_.slotsDone;
  }
  const bool isDone = progress_.slotsDone == slots && worked >= course_.untilReady;
  if (!isDone && !fails) {
    report(folder_.progress());
    return State::Running;
  }

  if (!isDone) {
    progress_.failure = course_.failure;
    progress_.failure->node = progress_.nodes.front();
  }
  progress_.endedAt = now;
  report(folder_.outcome());
  return isDone ? State::Completed : State::Failed;
}

void FakeAgent::interrupt(Time now) {
  progress_.interrupted = true;
  progress_.endedAt = now;
  report(folder_.outcome());
}

void FakeAgent::writeResult(int64_t slot) {
  const int64_t conc = spec_.steps.at(slot).conc.value_or(0);
  Json result{{"completed", 10 * conc},
              {"num_prompts", 10 * conc},
              {"total_output_tokens", 9},
              {"output_throughput", 1},
              {"total_token_throughput", conc}};
  if (course_.flaw) result.update(*course_.flaw);
  const fs::path folder = folder_.results(slot) / std::to_string(conc);
  files_.makePrivateFolder(folder);
  files_.write(folder / "result.json", dump(result));
}

void FakeAgent::report(const fs::path& file) {
  ++progress_.beat;
  try {
    files_.write(file, wire::toLine(progress_));
    slotsReported_ = progress_.slotsDone;
  } catch (const std::system_error&) {
    // As the real agent does, it works on without a heartbeat.
  }
}

}  // namespace sweepd::simulation
