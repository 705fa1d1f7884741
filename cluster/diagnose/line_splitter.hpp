#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace sweepd {

/// Cuts a byte stream into lines at LF and CR, without colour codes and at most 4096 bytes long.
class LineSplitter {
 public:
  using Sink = std::function<void(const std::string&)>;

  void feed(std::string_view bytes, const Sink& sink);
  void finish(const Sink& sink) { feed("\n", sink); }

 private:
  std::string line_;
  bool inEscape_ = false;
};

}  // namespace sweepd
