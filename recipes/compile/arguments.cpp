#include "recipes/compile/arguments.hpp"

#include "recipes/base/format.hpp"

namespace sweepd::srt {
namespace {

std::string numberText(const Json& number) {
  if (!number.is_number_float()) return dump(number);
  const std::string text = fmt::format("{}", number.get<double>());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// JSON's punctuation, with keys and scalars as `scalarText` gives them.
template <class ScalarText>
std::string flowText(const Json& value, ScalarText scalarText) {
  if (!value.is_structured()) return scalarText(value, /*isKey=*/false);
  Strings parts;
  for (const auto& [key, item] : value.items()) {
    const std::string label = value.is_object() ? scalarText(key, /*isKey=*/true) + ": " : "";
    parts.push_back(label + flowText(item, scalarText));
  }
  return value.is_object() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

std::string yamlScalar(const Json& value, bool isKey) {
  std::string text = textOf(value);
  const bool isPort = text.starts_with("<port:") && text.ends_with('>');
  if (isPort || (isKey && parseInteger(text))) return text;
  if (!value.is_number_float()) return dump(value);
  // In YAML 1.1 a number without a point is text.
  const std::string number = numberText(value);
  return contains(number, '.') ? number : replaceAll(number, "e", ".0e");
}

void addFlag(Strings& flags, const std::string& flag, const Json& value, FlagStyle style) {
  if (value.is_null() || value == false) return;
  if (value.is_array() && style.repeatsFlagOfList) {
    for (const auto& item : value) append(flags, {flag, pythonText(item)});
    return;
  }
  flags.push_back(flag);
  if (value.is_array()) {
    for (const auto& item : value) flags.push_back(pythonText(item));
  } else if (value != true) {
    flags.push_back(pythonText(value));
  }
}

}  // namespace

std::string pythonText(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value == true ? "True" : "False";
  if (value.is_number()) return numberText(value);
  return value.is_string() ? textOf(value) : pythonJson(value);
}

std::string pythonJson(const Json& value) {
  return flowText(value, [](const Json& scalar, bool /*isKey*/) { return dump(scalar); });
}

std::string yamlText(const Json& value) { return flowText(value, yamlScalar) + "\n"; }

Strings flagsOf(const Json& args, FlagStyle style) {
  Strings keys;
  for (const auto& [key, value] : args.items()) keys.push_back(key);
  if (style.sortsKeys) std::ranges::sort(keys);
  Strings flags;
  for (const auto& key : keys) {
    addFlag(flags, "--" + (style.keepsUnderscores ? key : replaceAll(key, "_", "-")),
            field(args, key), style);
  }
  return flags;
}

const Json& argument(const Json& args, const std::string& key) {
  return args.contains(key) ? field(args, key) : field(args, replaceAll(key, "-", "_"));
}

int64_t sizeArgument(const Json& args, const std::string& key) {
  constexpr int64_t kLargest = 4096;
  return std::clamp<int64_t>(leadingInteger(textOf(argument(args, key))), 1, kLargest);
}

void dropArguments(Json& args, const Strings& keys) {
  for (const auto& key : keys) {
    args.erase(key);
    args.erase(replaceAll(key, "-", "_"));
  }
}

}  // namespace sweepd::srt
