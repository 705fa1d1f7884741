#include "recipes/tuning/settings.hpp"

namespace sweepd::tuning {
namespace {

/// A result names these as its row gives them, so changing one would mislabel it.
bool isFixedVariable(const std::string& name) {
  static const Strings fixed = words(
      "CONC CONC_LIST IMAGE MODEL ISL OSL TP PP_SIZE EP_SIZE DP_ATTENTION GPU_COUNT PORT "
      "MODEL_PREFIX PRECISION FRAMEWORK SPEC_DECODING DISAGG DCP_SIZE PCP_SIZE RUNNER_TYPE "
      "RESULT_FILENAME CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES");
  return contains(fixed, name);
}

bool isFixedFlag(const std::string& path) {
  static const Strings fixed = words(
      "enable-dp-attention enable-attention-dp enable-expert-parallel dcp-size "
      "decode-context-parallel-size "
      "tp tp-size tensor-parallel-size pp-size pipeline-parallel-size dp-size data-parallel-size "
      "ep-size expert-parallel-size moe-expert-parallel-size attn-tp-size model model-path port "
      "host");
  return contains(fixed, replaceAll(path.substr(path.rfind('.') + 1), "_", "-"));
}

std::optional<std::string> objectionToVariable(const std::string& name, const Json& value) {
  if (!isVariableName(name))
    return "`" + name + "` is not a variable name; use letters, digits and `_`";
  if (isFixedVariable(name))
    return "the point itself sets `" + name + "`, and its result would be mislabelled";
  if (value.is_structured() || value.is_null()) return "must be text or a number";
  return std::nullopt;
}

std::optional<std::string> objectionToFlag(const std::string& path) {
  const bool hasEmptyPart = mentions("." + path + ".", "..");
  if (!isPlainName(path) || path.starts_with('-') || hasEmptyPart) {
    return "`" + path +
           "` is not a flag's name; write it as in the recipe, such as `max-running-requests`";
  }
  if (isFixedFlag(path))
    return "the point itself sets `" + path + "`; change it in the master config";
  return std::nullopt;
}

}  // namespace

Environment Settings::environment() const {
  Environment variables;
  for (const auto& [name, value] : byName_.items()) {
    if (name.starts_with(kEnvPrefix)) variables[name.substr(kEnvPrefix.size())] = textOf(value);
  }
  return variables;
}

Json Settings::arguments() const {
  Json flags = Json::object();
  for (const auto& [name, value] : byName_.items()) {
    if (name.starts_with(kArgsPrefix)) flags[name.substr(kArgsPrefix.size())] = value;
  }
  return flags;
}

std::string Settings::key() const {
  if (empty()) return "";
  // 64 and "64" reach a job as the same text.
  Environment texts;
  for (const auto& [name, value] : byName_.items()) texts[name] = textOf(value);
  return dump(texts);
}

Settings Settings::withoutImage() const {
  Settings rest = *this;
  rest.byName_.erase(kImage);
  return rest;
}

std::string Settings::describe() const {
  Strings parts;
  for (const auto& [name, value] : byName_.items()) parts.push_back(name + "=" + textOf(value));
  return join(parts, " ");
}

std::optional<std::string> objectionToSetting(const std::string& name, const Json& value) {
  if (contains(textOf(value), '\0')) return "must not hold a NUL character";
  if (name == Settings::kImage) {
    const std::string image = value.is_string() ? textOf(value) : "";
    const bool isOneWord = words(image) == Strings{image} && !image.starts_with('-');
    return isOneWord ? std::nullopt : std::optional("must be the name of an image");
  }
  if (name.starts_with(Settings::kEnvPrefix))
    return objectionToVariable(name.substr(Settings::kEnvPrefix.size()), value);
  if (name.starts_with(Settings::kArgsPrefix))
    return objectionToFlag(name.substr(Settings::kArgsPrefix.size()));
  return "cannot be changed; name `image`, `conc`, `env.NAME` or `args.FLAG`";
}

}  // namespace sweepd::tuning
