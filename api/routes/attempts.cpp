// Attempts, their logs and their files.
#include "api/clock.hpp"
#include "api/routes/route.hpp"
#include "api/views/records.hpp"

namespace sweepd {
namespace {

constexpr int64_t kPieceBytes = int64_t{1} << 20U;
constexpr int64_t kMaxTailBytes = 16 * kPieceBytes;
constexpr int64_t kFollowEveryMs = 500;
constexpr auto kLog = "job.log";

Attempt attemptOf(Context& context, int64_t id) {
  return context.readers.read([&](Database& db) { return findOrRefuse<Attempt>(db, id); });
}

http::Response showAttempt(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    Json view = views::attempt(findOrRefuse<Attempt>(db, exchange.id()));
    view["point_ids"] = Json::array();
    for (const auto& [slot, point] : store::pointsOf(db, exchange.id())) {
      view["point_ids"].push_back(point.id);
    }
    view["command"] = views::command(store::submissionOf(db, exchange.id()));
    return view;
  });
}

int64_t startOfTail(Commands& commands, const Attempt& attempt, int64_t size, int64_t lines) {
  for (int64_t end = size; end > 0 && lines > 0; end -= kPieceBytes) {
    if (size - end >= kMaxTailBytes) return end;
    const int64_t start = std::max<int64_t>(0, end - kPieceBytes);
    const std::string bytes = commands.readFile(attempt, kLog, start, end - start).bytes;
    for (int64_t at = std::ssize(bytes) - 1; at >= 0; --at) {
      if (bytes[at] == '\n' && start + at + 1 < size && --lines == 0) return start + at + 1;
    }
  }
  return lines > 0 ? 0 : size;
}

/// The bytes that a `Range` header asks for, as [first, end). Nothing for one that is absent or not
/// understood.
std::optional<std::pair<int64_t, int64_t>> rangeOf(const Exchange& exchange, int64_t size) {
  const std::string header = http::valueOf(exchange.request.headers, "range");
  const size_t dash = header.find('-');
  if (!header.starts_with("bytes=") || dash == std::string::npos || contains(header, ',')) {
    return std::nullopt;
  }
  const auto first = parseInteger(header.substr(6, dash - 6));
  const auto last = parseInteger(header.substr(dash + 1));
  if ((!first && !last) || last.value_or(0) < 0 || (first && last && *last < *first)) {
    return std::nullopt;
  }
  if (first.value_or(0) >= size || (!first && last == 0)) {
    throw Refusal(416, "the file has " + std::to_string(size) + " bytes");
  }
  if (!first) return std::pair(std::max<int64_t>(0, size - last.value_or(0)), size);
  return std::pair(*first, std::min(size - 1, last.value_or(size)) + 1);
}

http::Response sendFile(const Exchange& exchange, const Attempt& attempt, const std::string& name,
                        int64_t size, std::pair<int64_t, int64_t> span) {
  http::Response response{.type = "text/plain; charset=utf-8", .slow = true};
  if (const auto range = rangeOf(exchange, size)) {
    span = *range;
    response.status = 206;
    response.headers["Content-Range"] = "bytes " + std::to_string(span.first) + "-" +
                                        std::to_string(span.second - 1) + "/" +
                                        std::to_string(size);
  }
  response.headers.insert({{"Content-Length", std::to_string(span.second - span.first)},
                           {"Accept-Ranges", "bytes"},
                           {"X-File-Size", std::to_string(size)},
                           {"X-File-Offset", std::to_string(span.first)},
                           {"Content-Security-Policy", "sandbox; default-src 'none'"}});
  response.more = [&commands = exchange.context.commands, attempt, name,
                   span]() mutable -> std::optional<std::string> {
    if (span.first >= span.second) return std::nullopt;
    std::string bytes =
        commands
            .readFile(attempt, name, span.first, std::min(kPieceBytes, span.second - span.first))
            .bytes;
    if (bytes.empty()) throw std::runtime_error("the file shrank");
    span.first += std::ssize(bytes);
    return bytes;
  };
  return response;
}

http::Response followLog(Context& context, int64_t id, int64_t offset) {
  http::Response response{.type = "text/plain; charset=utf-8",
                          .headers = {{"X-File-Offset", std::to_string(offset)}},
                          .slow = true};
  response.more = [&context, id, offset,
                   nextLook = int64_t{0}]() mutable -> std::optional<std::string> {
    if (currentTime() < nextLook) return "";
    // The attempt is read first: once it has ended, the log that follows is whole.
    const Attempt attempt = attemptOf(context, id);
    std::string bytes = context.commands.readFile(attempt, kLog, offset, kPieceBytes).bytes;
    offset += std::ssize(bytes);
    if (bytes.empty() && attempt.concluded()) return std::nullopt;
    if (bytes.empty()) nextLook = currentTime() + kFollowEveryMs;
    return bytes;
  };
  return response;
}

http::Response showLog(const Exchange& exchange) {
  Commands& commands = exchange.context.commands;
  const Attempt attempt = attemptOf(exchange.context, exchange.id());
  if (attempt.keptBytes == 0) {
    throw Refusal(404, "retention has deleted the files of attempt " + std::to_string(attempt.id));
  }
  const int64_t size = std::max<int64_t>(0, commands.readFile(attempt, kLog, 0, 0).size);
  int64_t start = std::min(size, exchange.number("offset", 0));
  if (!exchange.text("tail").empty()) {
    start = startOfTail(commands, attempt, size, exchange.number("tail", 0));
  }
  if (exchange.flag("follow")) return followLog(exchange.context, attempt.id, start);
  return sendFile(exchange, attempt, kLog, size,
                  {start, start + std::min(size - start, exchange.number("length", size))});
}

http::Response listArtifacts(const Exchange& exchange) {
  Json items = Json::array();
  for (const auto& file :
       exchange.context.commands.listFiles(attemptOf(exchange.context, exchange.id()))) {
    items.push_back({{"name", file.name}, {"size", file.size}});
  }
  return http::json(views::wholeList(items));
}

http::Response downloadArtifact(const Exchange& exchange) {
  const Attempt attempt = attemptOf(exchange.context, exchange.id());
  // Only what the listing shows, which holds regular files alone.
  const auto files = exchange.context.commands.listFiles(attempt);
  const auto file = std::ranges::find(files, exchange.arguments.at(1), &AttemptFile::name);
  if (file == files.end()) {
    throw Refusal(404, "attempt " + std::to_string(attempt.id) + " has no such file");
  }
  http::Response response = sendFile(exchange, attempt, file->name, file->size, {0, file->size});
  response.type = "application/octet-stream";
  response.headers["Content-Disposition"] = "attachment";
  return response;
}

}  // namespace

Routes attemptRoutes() {
  return {{"GET", "/v1/attempts/{id}", Role::Viewer, showAttempt},
          {"GET", "/v1/attempts/{id}/log", Role::Viewer, showLog, true},
          {"GET", "/v1/attempts/{id}/artifacts", Role::Viewer, listArtifacts, true},
          {"GET", "/v1/attempts/{id}/artifacts/{path}", Role::Viewer, downloadArtifact, true}};
}

}  // namespace sweepd
