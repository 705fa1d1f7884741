#include "daemon/cli/common/flag_names.hpp"

#include "recipes/base/text.hpp"

namespace sweepd::cli {
namespace {

/// For the fields whose flag is not just their name in kebab-case. Of two that start alike, the
/// longer comes first.
const std::vector<std::pair<std::string, std::string>> kFlagsOfFields{
    {"keys", "KEY"},
    {"key", "KEY"},
    {"node", "NODE"},
    {"name", "NAME"},
    {"duration", "--for"},
    {"override.image", "--image"},
    {"override.env", "--env"},
    {"override.args", "--arg"},
    {"env", "--env"},
    {"args", "--arg"},
    {"search.range", "--range"},
    {"search.targets", "--target"},
    {"search", "--target"}};

std::vector<std::pair<std::string, std::string>> fieldsAndFlagsOf(const TypedCommand& command) {
  auto pairs = kFlagsOfFields;
  std::erase_if(pairs, [&](const auto& pair) { return !contains(command.flags, pair.second); });
  for (const auto& flag : command.flags) {
    if (flag.starts_with("--")) pairs.emplace_back(replaceAll(flag.substr(2), "-", "_"), flag);
  }
  // In a message, such a word is the user's own.
  std::erase_if(pairs, [&](const auto& pair) { return contains(command.values, pair.first); });
  return pairs;
}

std::string withFlagName(std::string line, const std::string& field, const std::string& flag) {
  const size_t start = line.starts_with("warning: ") ? std::string_view("warning: ").size() : 0;
  const std::string_view rest = std::string_view(line).substr(start);
  if (rest.starts_with(field + ": ")) {
    line.replace(start, field.size(), flag);
  } else if (rest.starts_with(field + ".")) {
    line.replace(start, field.size() + 1, flag + " ");
  }
  // What --vary takes is named as in the API.
  return line.starts_with("vary") || line.starts_with("--vary")
             ? line
             : replaceAll(line, "`" + field + "`", flag);
}

/// Such a line names the file's own keys.
bool isAboutFile(const std::string& line) {
  return mentions(line, ": error: ") || mentions(line, ": warning: ");
}

}  // namespace

std::string withFlagNames(const std::string& message, const TypedCommand& command) {
  const auto fieldsAndFlags = fieldsAndFlagsOf(command);
  Strings lines = split(message, '\n');
  for (auto& line : lines) {
    if (isAboutFile(line)) continue;
    for (const auto& [field, flag] : fieldsAndFlags) line = withFlagName(line, field, flag);
  }
  return join(lines, "\n");
}

}  // namespace sweepd::cli
