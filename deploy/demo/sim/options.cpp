#include "deploy/demo/sim/options.hpp"

#include <stdexcept>

#include "cluster/process/environment.hpp"

namespace sweepd::sim {

std::string variableOr(const std::string& name, const std::string& fallback) {
  return unlessEmpty(currentEnvironment()[name]).value_or(fallback);
}

Options::Options(const Strings& arguments, const Strings& known) {
  constexpr std::string_view kPrefix = "--";
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string name =
        arguments[i].starts_with(kPrefix) ? arguments[i].substr(kPrefix.size()) : "";
    if (!contains(known, name)) {
      throw std::invalid_argument("unrecognized arguments: " + arguments[i]);
    }
    const bool hasValue = i + 1 < arguments.size() && !arguments[i + 1].starts_with(kPrefix);
    values_[name] = hasValue ? arguments[++i] : "";
  }
}

std::string Options::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? values_.at(name) : fallback;
}

double Options::number(const std::string& name, const std::string& fallback) const {
  constexpr double kTooLarge = 1e9;
  const std::string value = text(name, fallback);
  char* end = nullptr;
  const double parsed = std::strtod(value.c_str(), &end);
  const bool isInRange = parsed >= 0 && parsed < kTooLarge;
  if (value.empty() || *end != '\0' || !isInRange) {
    throw std::invalid_argument("argument --" + name + ": invalid number: " + value);
  }
  return parsed;
}

}  // namespace sweepd::sim
