#pragma once

#include <map>
#include <string>

#include "recipes/base/text.hpp"
#include "recipes/base/time.hpp"

namespace sweepd::sim {

/// A variable of the job's environment, where an empty one counts as absent.
std::string variableOr(const std::string& name, const std::string& fallback);

/// `--name value` pairs and bare `--switch`es. It words its errors as vLLM's parser does.
class Options {
 public:
  Options(const Strings& arguments, const Strings& known);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback) const;
  [[nodiscard]] double number(const std::string& name, const std::string& fallback) const;
  [[nodiscard]] int count(const std::string& name, const std::string& fallback) const {
    return static_cast<int>(number(name, fallback));
  }
  [[nodiscard]] Seconds seconds(const std::string& name) const {
    return Seconds(number(name, "0"));
  }

  [[nodiscard]] int port() const { return count("port", variableOr("PORT", "8000")); }
  [[nodiscard]] std::string model() const { return text("model", variableOr("MODEL", "sim")); }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace sweepd::sim
