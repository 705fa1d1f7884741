#pragma once

#include <map>
#include <optional>
#include <string>

namespace sweepd {

/// The files of one revision. Planning reads through this and so stays free of I/O.
class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  virtual ~Tree() = default;

  /// Path to a text that changes whenever the file's content or mode does. A submodule is one
  /// entry.
  [[nodiscard]] virtual const std::map<std::string, std::string>& files() const = 0;
  [[nodiscard]] virtual std::optional<std::string> read(const std::string& path) const = 0;
  /// What the symbolic link at one of `files()` says; nothing for any other file.
  [[nodiscard]] virtual std::optional<std::string> linkTarget(const std::string& /*path*/) const {
    return std::nullopt;
  }
};

}  // namespace sweepd
