#include <algorithm>

#include "api/http/byte_range.hpp"
#include "api/routes/route.hpp"
#include "api/views/attempts.hpp"
#include "recipes/base/artifact_names.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

constexpr int64_t kPieceBytes = int64_t{1} << 20U;
constexpr int64_t kMaxTailBytes = 16 * kPieceBytes;
constexpr Duration kFollowPause = 500ms;
constexpr auto kLogName = "job.log";
constexpr auto kTextType = "text/plain; charset=utf-8";

Attempt readAttempt(Context& context, AttemptId id) {
  return context.readers.read([&](Database& db) { return findOrRefuse(db, id); });
}

/// A job that has not started has no log, which reads as an empty one.
AttemptFilePart readLog(Context& context, const Attempt& attempt, int64_t offset, int64_t length) {
  return context.files.read(attempt, kLogName, offset, length).value_or(AttemptFilePart());
}

http::Response showAttempt(const Exchange& exchange) {
  const auto id = exchange.id<AttemptId>();
  return exchange.view([&](Database& db) {
    Json view = views::attempt(findOrRefuse(db, id), exchange.context.now());
    std::vector<PointId> points;
    for (const auto& slotted : store::pointsOf(db, id)) points.push_back(slotted.point);
    view.emplace("point_ids", points);
    view.emplace("command", views::command(store::submissionOf(db, id)));
    return view;
  });
}

/// The offset of the log's last `lines` lines.
int64_t startOfTail(Context& context, const Attempt& attempt, int64_t size, int64_t lines) {
  if (lines == 0) return size;
  int64_t found = 0;
  for (int64_t end = size; end > 0; end -= kPieceBytes) {
    if (size - end >= kMaxTailBytes) return end;
    const int64_t start = std::max<int64_t>(0, end - kPieceBytes);
    const std::string bytes = readLog(context, attempt, start, end - start).bytes;
    for (int64_t i = std::ssize(bytes) - 1; i >= 0; --i) {
      const int64_t next = start + i + 1;
      const bool startsLine = bytes[i] == '\n' && next < size;
      if (startsLine) ++found;
      if (found == lines) return next;
    }
  }
  return 0;
}

/// Sends `span`, unless the request has a range of its own.
http::Response sendFile(const Exchange& exchange, const Attempt& attempt, const AttemptFile& file,
                        http::ByteSpan span) {
  http::Response response{.type = kTextType};
  if (const auto range = http::parseRange(exchange.request.header("range"), file.size)) {
    span = *range;
    response.status = Status::PartialContent;
    response.headers.emplace("Content-Range",
                             fmt::format("bytes {}-{}/{}", span.first, span.end - 1, file.size));
  }
  response.headers.insert({{"Accept-Ranges", "bytes"},
                           {"X-File-Size", std::to_string(file.size)},
                           {"X-File-Offset", std::to_string(span.first)},
                           {"Content-Security-Policy", "sandbox; default-src 'none'"}});
  response.streamLength = span.length();
  response.stream = [&files = exchange.context.files, attempt, name = file.name,
                     rest = span]() mutable -> std::optional<std::string> {
    if (rest.length() <= 0) return std::nullopt;
    auto part = files.read(attempt, name, rest.first, std::min(kPieceBytes, rest.length()));
    if (!part || part->bytes.empty()) throw std::runtime_error("the file shrank");
    rest.first += std::ssize(part->bytes);
    return std::move(part->bytes);
  };
  return response;
}

http::Response followLog(Context& context, AttemptId id, int64_t offset) {
  http::Response response{.type = kTextType,
                          .headers = {{"X-File-Offset", std::to_string(offset)}}};
  response.stream = [&context, id, offset,
                     nextLookAt = Time()]() mutable -> std::optional<std::string> {
    if (context.now() < nextLookAt) return "";
    // The attempt is read first: once it has ended, the log that follows is whole.
    const Attempt attempt = readAttempt(context, id);
    std::string bytes = readLog(context, attempt, offset, kPieceBytes).bytes;
    offset += std::ssize(bytes);
    if (!bytes.empty()) return bytes;
    if (attempt.isConcluded()) return std::nullopt;
    nextLookAt = context.now() + kFollowPause;
    return "";
  };
  return response;
}

http::Response showLog(const Exchange& exchange) {
  Context& context = exchange.context;
  const Attempt attempt = readAttempt(context, exchange.id<AttemptId>());
  if (attempt.files.keptBytes == 0) {
    throw Refusal(Status::NotFound,
                  fmt::format("retention has deleted the files of attempt {}", attempt.id));
  }

  const int64_t size = readLog(context, attempt, 0, 0).fileSize;
  int64_t start = std::min(size, exchange.number("offset").value_or(0));
  if (const auto lines = exchange.number("tail")) {
    start = startOfTail(context, attempt, size, *lines);
  }
  if (exchange.flag("follow")) return followLog(context, attempt.id, start);
  const int64_t end = std::min(size, start + exchange.number("length").value_or(size));
  return sendFile(exchange, attempt, {kLogName, size}, {start, end});
}

http::Response listArtifacts(const Exchange& exchange) {
  FileCommands& files = exchange.context.files;
  const Attempt attempt = readAttempt(exchange.context, exchange.id<AttemptId>());
  Json items = Json::array();
  Json leftOut = Json::array();
  for (const auto& file : files.list(attempt)) {
    items.push_back({{"name", file.name}, {"size", file.size}});
    if (file.name != kLeftOutList) continue;
    const auto list = files.read(attempt, file.name, 0, kPieceBytes).value_or(AttemptFilePart());
    leftOut = wire::parse<Json>(list.bytes).value_or(leftOut);
  }
  Json view = views::wholeList(std::move(items));
  view.emplace("left_out", std::move(leftOut));
  return http::json(view);
}

http::Response downloadArtifact(const Exchange& exchange) {
  const Attempt attempt = readAttempt(exchange.context, exchange.id<AttemptId>());
  // Only what the listing shows, which holds regular files alone.
  const auto files = exchange.context.files.list(attempt);
  const auto file = std::ranges::find(files, exchange.arguments.at(1), &AttemptFile::name);
  if (file == files.end()) {
    throw Refusal(Status::NotFound, fmt::format("attempt {} has no such file", attempt.id));
  }

  http::Response response = sendFile(exchange, attempt, *file, {0, file->size});
  response.type = "application/octet-stream";
  response.headers.emplace("Content-Disposition", "attachment");
  return response;
}

}  // namespace

Routes attemptRoutes() {
  using http::Workload;
  return {
      {"GET", "/v1/attempts/{id}", Role::Viewer, showAttempt},
      {"GET", "/v1/attempts/{id}/log", Role::Viewer, showLog, Workload::ClusterFiles},
      {"GET", "/v1/attempts/{id}/artifacts", Role::Viewer, listArtifacts, Workload::ClusterFiles},
      {"GET", "/v1/attempts/{id}/artifacts/{path}", Role::Viewer, downloadArtifact,
       Workload::ClusterFiles},
  };
}

}  // namespace sweepd
