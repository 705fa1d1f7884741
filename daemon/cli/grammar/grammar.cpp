#include "daemon/cli/grammar/grammar.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/text.hpp"

namespace sweepd::cli {

TypedCommand asTyped(const CLI::App& command) {
  TypedCommand typed;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) typed.flags.push_back(option->get_name(true));
    for (const auto& name : option->get_lnames()) typed.flags.push_back("--" + name);
    append(typed.values, option->results());
  }
  return typed;
}

CLI::Validator wholeNumber(int64_t least) {
  const auto check = [least](std::string& text) {
    const auto number = parseInteger(text);
    if (!number || *number < least)
      return fmt::format("`{:.40}` is not a whole number from {} up", text, least);
    // CLI11 would read a leading zero as octal.
    text = std::to_string(*number);
    return std::string();
  };
  return {check, ""};
}

void addId(CLI::App& app, const std::string& name, int64_t& id) {
  app.add_option(name, id, "The " + lowercase(name) + "'s number")
      ->required()
      ->transform(wholeNumber());
}

}  // namespace sweepd::cli
