#include "api/chatops/conversation/command.hpp"

#include <algorithm>
#include <span>

#include "api/chatops/conversation/markdown.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// One way to write a command.
struct Form {
  std::string_view name;
  ChatVerb verb;
  std::string_view usage;
  std::string_view effect;
};

constexpr auto kForms = std::to_array<Form>({
    {"reuse", ChatVerb::Reuse, "/reuse-sweep-run [ID] [--fill] [--partial] [--accept-changed]",
     "takes an earlier sweep's results, where they measured this commit's points"},
    {"use", ChatVerb::Reuse, "/use ID", "the same, for one sweep"},
    {"run", ChatVerb::Run, "/sweep run [KEY...] [--fresh]",
     "starts a sweep of the keys, or of the changelog's new entries"},
    {"plan", ChatVerb::Plan, "/sweep plan [KEY...]", "shows what that would run"},
    {"status", ChatVerb::Status, "/sweep status [ID]", "progress and failures"},
    {"why", ChatVerb::Why, "/sweep why [ID]", "why points wait or failed"},
    {"retry", ChatVerb::Retry, "/sweep retry [ID]", "runs again what has no result"},
    {"cancel", ChatVerb::Cancel, "/sweep cancel [ID]", "cancels the sweep"},
    {"approve", ChatVerb::Approve, "/sweep approve COMMIT", "lets that commit of a fork run"},
    {"help", ChatVerb::Help, "/sweep help", "this list"},
});

struct Switch {
  ChatVerb verb;
  std::string_view word;
  bool ChatCommand::*member;
};

constexpr auto kSwitches = std::to_array<Switch>({
    {ChatVerb::Reuse, "--fill", &ChatCommand::fill},
    {ChatVerb::Reuse, "--partial", &ChatCommand::partial},
    {ChatVerb::Reuse, "--accept-changed", &ChatCommand::acceptChanged},
    {ChatVerb::Run, "--fresh", &ChatCommand::fresh},
});

template <class IdType>
std::optional<IdType> parseId(std::string_view word) {
  if (word.starts_with('#')) word.remove_prefix(1);
  if (word.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const auto number = parseInteger(word);
  return number > 0 ? std::optional(IdType(number.value_or(0))) : std::nullopt;
}

/// False for a word that the command does not take.
bool readArgument(const std::string& word, ChatCommand& command) {
  for (const auto& option : kSwitches) {
    if (option.verb != command.verb || option.word != word) continue;
    command.*option.member = true;
    return true;
  }
  if (word.starts_with('-') || command.verb == ChatVerb::Help) return false;

  if (command.verb == ChatVerb::Run || command.verb == ChatVerb::Plan) {
    command.keys.push_back(word);
    return true;
  }
  if (command.commit || command.sweep) return false;
  if (command.verb == ChatVerb::Approve) {
    command.commit = lowercase(word);
    return true;
  }
  command.sweep = parseId<SweepId>(word);
  return command.sweep.has_value();
}

bool readArguments(std::span<const std::string> arguments, ChatCommand& command) {
  bool areValid = true;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool hasValue = i + 1 < arguments.size();
    if (arguments[i] == "--pr" && hasValue) {
      command.pr = parseId<PullNumber>(arguments[++i]);
      if (!command.pr) areValid = false;
    } else if (arguments[i] == "--ref" && hasValue) {
      command.ref = arguments[++i];
    } else if (!readArgument(arguments[i], command)) {
      areValid = false;
    }
  }
  return areValid;
}

bool isComplete(const ChatCommand& command, const Form& form) {
  if (command.verb == ChatVerb::Approve) return isWholeCommit(command.commit.value_or(""));
  if (form.name == "use" && !command.sweep) return false;
  return !(command.fill && command.partial);
}

ChatCommand readCommand(std::string_view name, std::span<const std::string> arguments) {
  const auto* const form = std::ranges::find(kForms, name, &Form::name);
  if (form == kForms.end()) return {.usage = "Usage:\n" + commandHelp()};

  ChatCommand command{.verb = form->verb};
  if (readArguments(arguments, command) && isComplete(command, *form)) return command;
  std::string usage = fmt::format("Usage: `{}`", form->usage);
  if (command.verb == ChatVerb::Approve) usage += ", with all 40 digits of the commit";
  command.usage = usage;
  return command;
}

/// Editors and chat clients put in no-break spaces, and turn two hyphens into a dash.
std::string withoutTypography(std::string line) {
  line = replaceAll(std::move(line), "\u00a0", " ");
  line = replaceAll(std::move(line), "\ufeff", "");
  return replaceAll(std::move(line), " \u2014", " --");
}

std::optional<ChatCommand> commandOn(const std::string& line, const std::string& prefix) {
  const Strings parts = words(withoutTypography(line));
  if (parts.empty()) return std::nullopt;
  const std::span rest = std::span(parts).subspan(1);
  if (parts.front() == "/" + prefix + "reuse-sweep-run") return readCommand("reuse", rest);
  if (parts.front() == "/" + prefix + "use") return readCommand("use", rest);
  if (parts.front() != "/" + prefix + "sweep") return std::nullopt;
  return rest.empty() ? readCommand("", rest) : readCommand(rest.front(), rest.subspan(1));
}

}  // namespace

bool isWholeCommit(std::string_view text) {
  constexpr size_t kSha1Digits = 40;
  return text.size() >= kSha1Digits &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string commandLineIn(std::string_view text, const std::string& prefix) {
  const Strings lines = markdown::proseLines(text);
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [&](const std::string& line) {
    return commandOn(line, prefix).has_value();
  });
  return last == lines.rend() ? "" : join(words(withoutTypography(*last)), " ");
}

std::optional<ChatCommand> parseCommand(std::string_view text, const std::string& prefix) {
  return commandOn(commandLineIn(text, prefix), prefix);
}

std::string withCommandPrefix(std::string reply, const std::string& prefix) {
  for (const std::string name : {"sweep", "reuse-sweep-run", "use"})
    reply = replaceAll(std::move(reply), "`/" + name, "`/" + prefix + name);
  return reply;
}

std::string commandHelp() {
  std::string help;
  for (const auto& form : kForms) help += fmt::format("- `{}`: {}\n", form.usage, form.effect);
  return help + "\nOutside a pull request, add `--pr N` and `--ref REF`.";
}

}  // namespace sweepd
