#include "cluster/diagnose/line_splitter.hpp"

#include <cctype>

namespace sweepd {

void LineSplitter::feed(std::string_view bytes, const Sink& sink) {
  constexpr size_t kMaxLine = 4096;
  for (const char c : bytes) {
    if (c == '\n' || c == '\r') {
      if (!line_.empty()) sink(line_);
      line_.clear();
      inEscape_ = false;
    } else if (c == '\x1b' || inEscape_) {
      // A letter ends an escape sequence.
      inEscape_ = std::isalpha(static_cast<unsigned char>(c)) == 0;
    } else if (line_.size() < kMaxLine) {
      line_ += c;
    }
  }
}

}  // namespace sweepd
