#include "daemon/cli/common/experiment.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd::cli {
namespace {

struct NamedValue {
  std::string name;
  std::string value;
};

NamedValue namedValueIn(const std::string& text, const std::string& flag,
                        const std::string& example) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0)
    throw InputError(fmt::format("{} `{}`: write it as {}", flag, text, example));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void setOnce(Json& object, const std::string& flag, const std::string& name, Json value) {
  if (object.contains(name)) throw InputError(fmt::format("{} names `{}` twice", flag, name));
  object[name] = std::move(value);
}

void addGridAxis(const std::string& text, Json& grid) {
  const auto [name, list] =
      namedValueIn(text, "--vary", "NAME=VALUE,VALUE, such as env.BATCH=64,128");
  Json values = Json::array();
  for (const auto& value : split(list, ',')) {
    const auto number = name == "conc" ? parseInteger(value) : std::nullopt;
    values.push_back(number ? Json(*number) : Json(value));
  }
  setOnce(grid, "--vary", name, std::move(values));
}

void addTarget(const std::string& text, Json& targets) {
  const size_t sign = text.find_first_of("<>");
  const bool hasSign = sign != std::string::npos && text.substr(sign + 1).starts_with('=');
  const auto limit = hasSign ? wire::parse<double>(text.substr(sign + 2)) : std::nullopt;
  if (!limit)
    throw InputError(fmt::format(
        "--target `{}`: write it as 'p99_ttft<=1' or 'median_intvty>=50', in quotes", text));
  setOnce(targets, "--target", std::string(trim(text.substr(0, sign))),
          {{text[sign] == '<' ? "max" : "min", *limit}});
}

}  // namespace

void addExperiment(const ExperimentArguments& arguments, Json& body) {
  if (arguments.image) body["override"]["image"] = *arguments.image;
  for (const auto& text : arguments.env) {
    const auto [name, value] = namedValueIn(text, "--env", "NAME=VALUE");
    setOnce(body["override"]["env"], "--env", name, value);
  }
  for (const auto& text : arguments.args) {
    const auto [name, value] = namedValueIn(text, "--arg", "FLAG=VALUE, or FLAG=true for a switch");
    setOnce(body["override"]["args"], "--arg", name, value);
  }
  for (const auto& text : arguments.vary) addGridAxis(text, body["vary"]);
  for (const auto& text : arguments.targets) addTarget(text, body["search"]["targets"]);
  if (!arguments.range.empty()) body["search"]["range"] = arguments.range;
}

}  // namespace sweepd::cli
