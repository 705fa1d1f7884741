#pragma once

#include "recipes/base/json.hpp"

namespace sweepd::srt {

/// As Python's `str` gives it, since that is what an engine gets from srtctl.
std::string pythonText(const Json& value);
/// With the spaces of Python's `json.dumps`.
std::string pythonJson(const Json& value);
/// PyYAML reads it back as the same value, with a port's placeholder as the number that it becomes.
std::string yamlText(const Json& value);

struct FlagStyle {
  bool sortsKeys = false;
  bool keepsUnderscores = false;
  bool repeatsFlagOfList = false;
};

inline constexpr FlagStyle kEngineFlags{.sortsKeys = true};

/// True gives a bare flag, false and null nothing, and a mapping its JSON.
Strings flagsOf(const Json& args, FlagStyle style = kEngineFlags);

/// Each of these three takes a key with `-`, and also finds it with `_`.
const Json& argument(const Json& args, const std::string& key);
int64_t sizeArgument(const Json& args, const std::string& key);  ///< 1 when it is absent
void dropArguments(Json& args, const Strings& keys);

}  // namespace sweepd::srt
