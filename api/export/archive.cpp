#include "api/export/archive.hpp"

#include <numeric>

#include "recipes/base/format.hpp"

namespace sweepd::ingest {
namespace {

constexpr int64_t kBlockBytes = 512;
constexpr int64_t kArchivePieceBytes = int64_t{1} << 20U;

std::string paddingAfter(int64_t size) {
  return std::string((kBlockBytes - size % kBlockBytes) % kBlockBytes, '\0');
}

/// The offsets are those of POSIX's ustar header.
std::string headerBlock(const std::string& name, int64_t size, char type) {
  std::string block(kBlockBytes, '\0');
  const auto put = [&](size_t offset, const std::string& text) {
    block.replace(offset, text.size(), text);
  };
  put(0, name.substr(0, 100));
  put(100, "0000644");
  put(108, "0000000");
  put(116, "0000000");
  put(124, fmt::format("{:011o}", size));
  put(136, "00000000001");
  put(148, "        ");
  put(156, {type});
  put(257, "ustar");
  put(263, "00");
  const auto sum = std::accumulate(block.begin(), block.end(), 0U,
                                   [](unsigned total, unsigned char byte) { return total + byte; });
  put(148, fmt::format("{:06o}{}", sum, '\0'));
  return block;
}

/// A pax record has the path, which is too long for the plain header.
std::string headersOf(const ExportedFile& file) {
  // A record starts with its own length.
  const std::string rest = " path=" + file.path + "\n";
  size_t length = rest.size();
  while (length != rest.size() + std::to_string(length).size()) ++length;
  const std::string record = std::to_string(length) + rest;
  return headerBlock("pax", std::ssize(record), 'x') + record + paddingAfter(std::ssize(record)) +
         headerBlock(file.path, file.size(), '0');
}

class TarStream {
 public:
  TarStream(FileCommands& attempts, std::vector<ExportedFile> files)
      : attempts_(&attempts),
        files_(std::make_shared<const std::vector<ExportedFile>>(std::move(files))) {}

  std::optional<std::string> operator()() {
    if (index_ > files_->size()) return std::nullopt;
    if (index_ == files_->size()) {
      ++index_;
      return std::string(2 * kBlockBytes, '\0');
    }
    const ExportedFile& file = files_->at(index_);
    const std::string content = nextContentOf(file);
    std::string piece = offset_ == 0 ? headersOf(file) + content : content;
    offset_ += std::ssize(content);
    if (offset_ < file.size()) return piece;
    ++index_;
    offset_ = 0;
    return piece + paddingAfter(file.size());
  }

 private:
  std::string nextContentOf(const ExportedFile& file) {
    if (!file.attempt || file.size() == 0) return file.text;
    auto part = attempts_->read(*file.attempt, file.file.name, offset_,
                                std::min(kArchivePieceBytes, file.size() - offset_));
    if (!part || part->bytes.empty()) throw std::runtime_error("the file shrank");
    return std::move(part->bytes);
  }

  FileCommands* attempts_;
  std::shared_ptr<const std::vector<ExportedFile>> files_;
  size_t index_ = 0;
  int64_t offset_ = 0;
};

}  // namespace

http::BodySource tarOf(FileCommands& attempts, std::vector<ExportedFile> files) {
  return TarStream(attempts, std::move(files));
}

}  // namespace sweepd::ingest
