#include "daemon/cli/common/flag_names.hpp"

#include "recipes/base/text.hpp"

namespace sweepd::cli {
namespace {

/// For the flags that are not just their field in kebab-case.
const std::map<std::string, Strings> kFieldsByFlag{
    {"KEY", {"keys", "key"}},
    {"NODE", {"node"}},
    {"NAME", {"name"}},
    {"PRIORITY", {"priority"}},
    {"--for", {"duration"}},
    {"--image", {"override.image"}},
    {"--env", {"override.env", "env"}},
    {"--arg", {"override.args", "args"}},
    {"--target", {"search.targets", "search"}},
    {"--range", {"search.range"}},
};

std::string withFlagName(std::string line, const std::string& field, const std::string& flag) {
  const size_t start = line.starts_with("warning: ") ? std::string_view("warning: ").size() : 0;
  const std::string_view rest = std::string_view(line).substr(start);
  if (rest.starts_with(field + ": ")) {
    line.replace(start, field.size(), flag);
  } else if (rest.starts_with(field + ".")) {
    line.replace(start, field.size() + 1, flag + " ");
  }
  return replaceAll(line, "`" + field + "`", flag);
}

/// Such a line names the file's own keys.
bool isAboutFile(const std::string& line) {
  return mentions(line, ": error: ") || mentions(line, ": warning: ");
}

}  // namespace

std::string withFlagNames(const std::string& message, const Strings& flags) {
  Strings lines = split(message, '\n');
  for (auto& line : lines) {
    if (isAboutFile(line)) continue;
    for (const auto& flag : flags) {
      Strings fields = kFieldsByFlag.contains(flag) ? kFieldsByFlag.at(flag) : Strings();
      if (flag.starts_with("--")) fields.push_back(replaceAll(flag.substr(2), "-", "_"));
      for (const auto& field : fields) line = withFlagName(line, field, flag);
    }
  }
  return join(lines, "\n");
}

}  // namespace sweepd::cli
