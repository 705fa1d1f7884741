#include "cluster/process/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace sweepd {
namespace {

bool namesCredential(const std::string& variable) {
  constexpr std::array kEndings{"TOKEN",
                                "SECRET",
                                "PASSWORD",
                                "_KEY",
                                "_JWT",
                                "NOTIFY_SOCKET",
                                "CREDENTIALS_DIRECTORY",
                                "SSH_AUTH_SOCK",
                                "SWEEPD_URL"};
  return std::ranges::any_of(kEndings,
                             [&](const char* ending) { return variable.ends_with(ending); });
}

bool isSafeInShell(char c) {
  constexpr std::string_view kPunctuation = "_-+=:,./@";
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(kPunctuation, c);
}

}  // namespace

Environment currentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Environment withoutCredentials(Environment environment) {
  std::erase_if(environment, [](const auto& variable) { return namesCredential(variable.first); });
  return environment;
}

bool isOnPath(const std::string& program) {
  const auto holdsProgram = [&](const fs::path& folder) {
    return access((folder / program).c_str(), X_OK) == 0;
  };
  return std::ranges::any_of(split(currentEnvironment()["PATH"], ':'), holdsProgram);
}

fs::path ownExecutable() { return fs::read_symlink("/proc/self/exe"); }

std::string shellQuote(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, isSafeInShell)) return std::string(text);
  return "'" + replaceAll(std::string(text), "'", R"('\'')") + "'";
}

}  // namespace sweepd
