#include "cluster/agent/worker/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>
#include "cluster/diagnose/announced_port.hpp"

namespace sweepd::agent {
namespace {

void addMatches(const fs::path& folder, const std::string& name, std::vector<fs::path>& matches) {
  std::error_code error;
  const bool hasWildcard = name.find_first_of("*?[") != std::string::npos;
  if (!hasWildcard) {
    if (fs::exists(folder / name, error)) matches.push_back(folder / name);
    return;
  }
  fs::directory_iterator entry(folder, error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (fnmatch(name.c_str(), entry->path().filename().c_str(), FNM_PERIOD) == 0) {
      matches.push_back(entry->path());
    }
  }
}

}  // namespace

std::vector<fs::path> expandGlob(const fs::path& folder, const std::string& pattern) {
  // glob(3) looks up users for `~`, which a static program cannot.
  std::vector<fs::path> paths{folder};
  for (const auto& name : fs::path(pattern)) {
    std::vector<fs::path> matches;
    for (const auto& path : paths) addMatches(path, name, matches);
    paths = std::move(matches);
  }
  std::ranges::sort(paths);
  return paths;
}

CommandOutput::CommandOutput(const WorkOrder& order, const PatternSource& patterns)
    : order_(order), standardOutput_{Redactor(order.secrets)}, diagnosis_(patterns) {
  // Such a client starts only once its server is up.
  const bool isClientOfServices = order.kind == WorkerKind::Client && !order.portRange;
  if (isClientOfServices) diagnosis_.markReady();
}

void CommandOutput::readLine(const std::string& line) {
  constexpr size_t kKeptLines = 5;
  constexpr size_t kKeptBytes = 400;
  advance_.feed(line, diagnosis_.feed(line));
  if (const auto port = order_.kind == WorkerKind::Script ? announcedPort(line) : std::nullopt) {
    announcedPorts_.insert(*port);
  }
  lastLines_.push_back(line.substr(0, kKeptBytes));
  if (lastLines_.size() > kKeptLines) lastLines_.pop_front();
}

void CommandOutput::feed(std::string_view bytes) {
  std::string forJobLog;
  standardOutput_.splitter.feed(standardOutput_.redactor.feed(bytes), [&](const std::string& line) {
    readLine(line);
    forJobLog.append("[").append(order_.name).append("] ").append(line).append("\n");
  });
  writeAll(STDERR_FILENO, jobLog_.add(std::move(forJobLog)));
}

void CommandOutput::followFile(const fs::path& path) {
  constexpr int kPiecesPerLook = 16;
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file.valid()) return;
  Source& source = files_.try_emplace(path, Source{Redactor(order_.secrets)}).first->second;
  const int64_t size = fileSize(file.get());
  const bool wasTruncated = size < source.offset;
  if (wasTruncated) source.offset = 0;
  for (int piece = 0; piece < kPiecesPerLook && source.offset < size; ++piece) {
    const std::string bytes = readRange(file.get(), source.offset, kMebibyte);
    source.offset += std::ssize(bytes);
    source.splitter.feed(source.redactor.feed(bytes),
                         [this](const std::string& line) { readLine(line); });
  }
}

void CommandOutput::follow(const Strings& globs) {
  for (const auto& pattern : globs) {
    for (const auto& path : expandGlob(order_.directory, pattern)) {
      try {
        followFile(path);
      } catch (const std::system_error&) {
        // The next look goes on from the same offset.
      }
    }
  }
}

void CommandOutput::finish() {
  feed("\n");
  writeAll(STDERR_FILENO, jobLog_.flush());
  for (auto& [path, source] : files_) {
    source.splitter.finish([this](const std::string& line) { readLine(line); });
  }
}

void CommandOutput::note(const std::string& text) const {
  writeAll(STDERR_FILENO, fmt::format("[sweepd] {}: {}\n", order_.name, text));
}

void CommandOutput::describe(WorkReport& report) const {
  report.log = {.phase = diagnosis_.phase(),
                .showsFatalError = diagnosis_.showsFatalError(),
                .namesCause = diagnosis_.namesCause(),
                .finding = diagnosis_.verdict(),
                .lostPort = diagnosis_.lostPort(),
                .lastLines = {lastLines_.begin(), lastLines_.end()}};
  report.activity.steps = advance_.steps();
  report.activity.loaded = advance_.weightsBar().done;
  report.activity.toLoad = advance_.weightsBar().total;
  report.server.served = advance_.batches();
}

}  // namespace sweepd::agent
