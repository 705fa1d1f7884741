#include "api/chatops/command.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sweepd {
namespace {

struct Form {
  std::string_view verb;
  std::string_view usage;
  std::string_view effect;
};

constexpr std::array<Form, 10> kForms{
    {{"reuse", "/reuse-sweep-run [ID] [--fill] [--partial] [--accept-changed]",
      "takes an earlier sweep's results, where they measured this commit's points"},
     {"use", "/use ID", "the same, for one sweep"},
     {"run", "/sweep run [KEY...] [--fresh]",
      "starts a sweep of the keys, or of the changelog's new entries"},
     {"plan", "/sweep plan [KEY...]", "shows what that would run"},
     {"status", "/sweep status [ID]", "progress and failures"},
     {"why", "/sweep why [ID]", "why points wait or failed"},
     {"retry", "/sweep retry [ID]", "runs again what has no result"},
     {"cancel", "/sweep cancel [ID]", "cancels the sweep"},
     {"approve", "/sweep approve COMMIT", "lets that commit of a fork run"},
     {"help", "/sweep help", "this list"}}};

/// Follows Markdown's blocks line by line.
class Blocks {
 public:
  bool isProse(const std::string& line) {
    const std::string_view text = trim(line);
    const bool afterGap = std::exchange(gap_, text.empty());
    if (!closer_.empty()) {
      const bool fence = closer_[0] == '`' || closer_[0] == '~';
      if (fence
              ? text.starts_with(closer_) && text.find_first_not_of(closer_[0]) == std::string::npos
              : lowercase(line).find(closer_) != std::string::npos) {
        closer_.clear();
      }
      return false;
    }
    if (afterGap && (line.starts_with("    ") || line.starts_with('\t'))) return !(gap_ = true);
    // A fence may open inside a list item.
    const std::string_view item =
        text.substr(std::min(text.size(), text.find_first_not_of("-*+0123456789. ")));
    if (item.starts_with("```") || item.starts_with("~~~")) {
      const size_t length = std::min(item.size(), item.find_first_not_of(item[0]));
      if (item[0] == '~' || item.find('`', length) == std::string::npos) {
        closer_ = item.substr(0, length);
      }
    }
    const std::string folded = lowercase(line);
    for (const auto& [opener, closer] : {std::pair{"<!--", "-->"},
                                         {"<pre>", "</pre>"},
                                         {"<code>", "</code>"},
                                         {"<blockquote", "</blockquote>"}}) {
      if (const size_t at = folded.rfind(opener); closer_.empty() && at != std::string::npos &&
                                                  folded.find(closer, at) == std::string::npos) {
        closer_ = closer;
      }
    }
    return closer_.empty();
  }

 private:
  std::string closer_;
  bool gap_ = true;
};

int64_t idIn(std::string_view word) {
  if (word.starts_with('#')) word.remove_prefix(1);
  return word.find_first_not_of("0123456789") == std::string::npos ? parseInteger(word).value_or(0)
                                                                   : 0;
}

bool readArgument(const std::string& word, ChatCommand& command) {
  const std::string& verb = command.verb;
  if (verb == "reuse" && word == "--fill") return command.fill = true;
  if (verb == "reuse" && word == "--partial") return command.partial = true;
  if (verb == "reuse" && word == "--accept-changed") return command.acceptChanged = true;
  if (verb == "run" && word == "--fresh") return command.fresh = true;
  if (word.starts_with('-') || verb == "help") return false;
  if (verb == "run" || verb == "plan") {
    command.keys.push_back(word);
    return true;
  }
  if (verb == "approve") return std::exchange(command.commit, lowercase(word)).empty();
  return command.id == 0 && (command.id = idIn(word)) > 0;
}

ChatCommand readCommand(const std::string& name, const Strings& arguments) {
  ChatCommand command{.verb = name == "use" ? "reuse" : name};
  bool valid = true;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool hasValue = i + 1 < arguments.size();
    if (arguments[i] == "--pr" && hasValue) {
      command.pr = idIn(arguments[++i]);
      valid = valid && command.pr > 0;
    } else if (arguments[i] == "--ref" && hasValue) {
      command.ref = arguments[++i];
    } else {
      valid = readArgument(arguments[i], command) && valid;
    }
  }
  // Seven digits of a commit can be forged by grinding, and twelve in effect cannot.
  if (name == "approve") {
    valid = valid && command.commit.size() >= 12 &&
            command.commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  }
  if (!valid || (name == "use" && command.id == 0) || (command.fill && command.partial)) {
    command.usage = "Usage: `" + std::string(std::ranges::find(kForms, name, &Form::verb)->usage) +
                    "`" + (name == "approve" ? ", with at least 12 digits of the commit" : "");
  }
  return command;
}

std::optional<ChatCommand> commandOn(const std::string& line) {
  // Editors and chat clients put in no-break spaces, and turn two hyphens into a dash.
  const Strings parts = words(replaceAll(
      replaceAll(replaceAll(line, "\xC2\xA0", " "), "\xEF\xBB\xBF", ""), " \xE2\x80\x94", " --"));
  if (parts.empty()) return std::nullopt;
  if (parts[0] == "/reuse-sweep-run" || parts[0] == "/use") {
    return readCommand(parts[0] == "/use" ? "use" : "reuse", {parts.begin() + 1, parts.end()});
  }
  if (parts[0] != "/sweep") return std::nullopt;
  if (parts.size() == 1 || std::ranges::count(kForms, parts[1], &Form::verb) == 0) {
    return ChatCommand{.verb = "help", .usage = "Usage:\n" + commandHelp()};
  }
  return readCommand(parts[1], {parts.begin() + 2, parts.end()});
}

}  // namespace

std::optional<ChatCommand> parseCommand(std::string_view text) {
  std::optional<ChatCommand> last;
  Blocks blocks;
  const std::string lines =
      replaceAll(replaceAll(std::string(text), "\r\n", "\n"), "\r", "\n") + "\n";
  for (size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos;
       start = end + 1) {
    const std::string line = lines.substr(start, end - start);
    if (auto command = blocks.isProse(line) ? commandOn(line) : std::nullopt) {
      last = std::move(command);
    }
  }
  return last;
}

std::string commandHelp() {
  std::string help;
  for (const auto& form : kForms) {
    help.append("- `").append(form.usage).append("`: ").append(form.effect).append("\n");
  }
  return help + "\nOutside a pull request, add `--pr N` and `--ref REF`.";
}

}  // namespace sweepd
