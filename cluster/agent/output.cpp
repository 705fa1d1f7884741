#include "cluster/agent/output.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <sstream>

namespace sweepd {

Redactor::Redactor(const Environment& secrets) {
  for (const auto& [name, value] : secrets) {
    // Output is handled line by line, so each line of a long secret counts as one.
    std::istringstream lines(value);
    for (std::string line; std::getline(lines, line);) {
      if (line.size() >= 4) secrets_.push_back(line);
    }
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::string Redactor::feed(std::string_view bytes) {
  std::string text = finish().append(bytes);
  size_t unsure = 0;
  for (const auto& secret : secrets_) {
    for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += 3) {
      text.replace(at, secret.size(), "***");
    }
  }
  for (const std::string_view secret : secrets_) {
    for (size_t length = std::min(secret.size() - 1, text.size()); length > unsure; --length) {
      if (text.ends_with(secret.substr(0, length))) unsure = length;
    }
  }
  held_ = text.substr(text.size() - unsure);
  text.resize(text.size() - unsure);
  return text;
}

Strings expandGlob(const fs::path& folder, const std::string& pattern) {
  // glob(3) looks up users for `~`, which a static program cannot.
  Strings paths{folder};
  for (const auto& part : fs::path(pattern)) {
    Strings deeper;
    for (const auto& path : paths) {
      std::error_code error;
      if (part.string().find_first_of("*?[") == std::string::npos) {
        if (fs::exists(path / part, error)) {
          deeper.push_back(path / part);
        }
        continue;
      }
      for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
           entry.increment(error)) {
        if (fnmatch(part.c_str(), entry->path().filename().c_str(), FNM_PERIOD) == 0) {
          deeper.push_back(entry->path());
        }
      }
    }
    paths = std::move(deeper);
  }
  std::ranges::sort(paths);
  return paths;
}

CommandOutput::CommandOutput(const WorkOrder& order, const Patterns& patterns)
    : order_(order), own_{Redactor(order.secrets), {}}, diagnosis_(patterns) {
  // A client starts only once its server is up.
  if (order.kind == WorkerKind::Client && order.lastPort == 0) diagnosis_.markReady();
}

void CommandOutput::read(const std::string& line) {
  advance_.feed(line, diagnosis_.feed(line));
  lastLines_.push_back(line.substr(0, 400));
  if (lastLines_.size() > 5) lastLines_.pop_front();
}

void CommandOutput::feed(std::string_view bytes) {
  own_.splitter.feed(own_.redactor.feed(bytes), [this](const std::string& line) {
    read(line);
    unwritten_.append("[").append(order_.name).append("] ").append(line).append("\n");
  });
  writeAll(STDERR_FILENO, std::exchange(unwritten_, ""));
}

void CommandOutput::follow(const Strings& globs) {
  for (const auto& pattern : globs) {
    for (const auto& path : expandGlob(order_.directory, pattern)) {
      const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      Stream& stream = files_.try_emplace(path, Stream{Redactor(order_.secrets), {}}).first->second;
      if (fileSize(file.get()) < stream.offset) stream.offset = 0;
      for (int pieces = 0; pieces < 16 && stream.offset < fileSize(file.get()); ++pieces) {
        const std::string bytes = readRange(file.get(), stream.offset, size_t{1} << 20U);
        stream.offset += std::ssize(bytes);
        stream.splitter.feed(stream.redactor.feed(bytes),
                             [this](const std::string& line) { read(line); });
      }
    }
  }
}

void CommandOutput::finish() {
  feed("\n");
  for (auto& [path, stream] : files_) {
    stream.splitter.finish([this](const std::string& line) { read(line); });
  }
}

void CommandOutput::note(const std::string& text) const {
  writeAll(STDERR_FILENO, "[sweepd] " + order_.name + ": " + text + "\n");
}

void CommandOutput::describe(WorkReport& report) const {
  report.phase = diagnosis_.phase();
  report.activity.steps = advance_.steps();
  report.activity.loaded = advance_.done();
  report.activity.toLoad = advance_.total();
  report.doomed = diagnosis_.doomed();
  report.specific = diagnosis_.specific();
  report.finding = diagnosis_.verdict();
  report.lostPort = diagnosis_.lostPort();
  report.served = advance_.batches();
  report.lastLines.assign(lastLines_.begin(), lastLines_.end());
}

}  // namespace sweepd
