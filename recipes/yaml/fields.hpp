#pragma once

#include <functional>
#include <map>

#include "recipes/base/names.hpp"
#include "recipes/base/time.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {

/// Reads one YAML mapping strictly. A wrong value is reported and the fallback returned, so that
/// reading goes on and one pass finds everything. The keys that were asked for are the known ones:
/// call `rejectUnknown` last.
class Fields {
 public:
  Fields(yaml::NodePtr node, std::string path, Problems& problems);

  /// Null when the key is absent or its value is null.
  yaml::NodePtr get(std::string_view key);
  bool has(std::string_view key) { return get(key) != nullptr; }
  void require(std::initializer_list<std::string_view> keys);

  std::string text(std::string_view key, const std::string& fallback = "");
  std::string choice(std::string_view key, const Strings& allowed,
                     const std::string& fallback = "");
  /// Nothing when the key is absent.
  template <NamedEnum Enum>
  std::optional<Enum> choice(std::string_view key) {
    return parseEnum<Enum>(choice(key, allNames<Enum>()));
  }
  /// From 1 up. Nothing when the key is absent.
  std::optional<int64_t> positive(std::string_view key, int64_t most = 1'000'000'000);
  /// Nothing when the key is absent.
  template <class IdType>
  std::optional<IdType> id(std::string_view key, int64_t most = 1'000'000'000) {
    const auto number = positive(key, most);
    return number ? std::optional(IdType(*number)) : std::nullopt;
  }
  int64_t integer(std::string_view key, int64_t fallback, int64_t least = 1,
                  int64_t most = 1'000'000'000);
  double number(std::string_view key, double fallback);
  bool flag(std::string_view key, bool fallback = false);
  /// Above zero.
  Duration duration(std::string_view key, Duration fallback);
  /// Above zero. Nothing when the key is absent.
  std::optional<Duration> duration(std::string_view key);
  Duration durationOrZero(std::string_view key, Duration fallback);
  /// Bytes, from a number or `500MB`, `20GiB`.
  int64_t size(std::string_view key, int64_t fallback);
  std::vector<yaml::NodePtr> list(std::string_view key);
  Strings texts(std::string_view key);
  std::vector<int64_t> integers(std::string_view key);
  std::vector<yaml::Member> members(std::string_view key);
  /// Names to scalars, each as it was written.
  Environment textMap(std::string_view key);
  Environment environment(std::string_view key);

  Fields child(std::string_view key);
  [[nodiscard]] Fields nested(const yaml::NodePtr& node, std::string_view name) const;

  void error(std::string_view key, const std::string& message) const;
  void warn(std::string_view key, const std::string& message) const;
  /// `advice` is appended for a key that resembles no known one.
  void rejectUnknown(const std::function<std::string(const std::string&)>& advice = {}) const;

  [[nodiscard]] const yaml::NodePtr& node() const { return node_; }
  [[nodiscard]] Where where(std::string_view key = "") const;
  [[nodiscard]] Problems& problems() const { return *problems_; }

 private:
  std::optional<Duration> durationFrom(std::string_view key, Duration least);
  bool expect(const yaml::Node& value, yaml::Kind kind, std::string_view key) const;
  [[nodiscard]] std::string pathTo(std::string_view key) const;

  yaml::NodePtr node_;
  std::string path_;
  Problems* problems_;
  Strings known_;
};

}  // namespace sweepd
