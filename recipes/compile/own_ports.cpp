#include "recipes/compile/own_ports.hpp"

namespace sweepd::srt {
namespace {

constexpr int64_t kFirstUnprivilegedPort = 1024;
constexpr auto kDigits = "0123456789";

/// srtctl's fixed numbers, by which recipes name the ports that it gives out.
const std::map<int, std::string>& portsOfSrtctl() {
  static const std::map<int, std::string> names{{8000, "public"},
                                                {2379, "etcd"},
                                                {4222, "nats"},
                                                {8700, "mooncake"},
                                                {8701, "mooncake-metadata"},
                                                {8702, "mooncake-metrics"}};
  return names;
}

/// The compiler gives each process a port of its own for these.
bool isSetForEachProcess(const std::string& key) {
  static const Strings keys{"disaggregation-bootstrap-port",
                            "data-parallel-rpc-port",
                            "kv-events-config",
                            "nccl-port",
                            "master-port",
                            "prometheus-port"};
  return contains(keys, replaceAll(key, "_", "-"));
}

/// A proxy, or a port whose host stands beside it and is not of this job, as with `REDIS_PORT` and
/// `REDIS_HOST`.
bool isOfOtherServer(const std::string& key, const Json& siblings) {
  if (lowercase(key).ends_with("_proxy")) return true;
  const std::string hostKey = replaceAll(replaceAll(key, "PORT", "HOST"), "port", "host");
  const std::string host = hostKey == key ? "" : textOf(siblings, hostKey);
  const bool isOfThisJob =
      contains(Strings{"", "localhost", "127.0.0.1", "0.0.0.0", "::", "*"}, host) ||
      contains(host, '{');
  return !isOfThisJob;
}

/// As `--http-port `, `PORT=` and `"handshake_port": "` do, and `transport` does not.
bool announcesPort(std::string_view before) {
  const std::string word =
      replaceUnless(lowercase(before.substr(0, before.find_last_not_of(" \"':=") + 1)), "", '_');
  return word == "port" || word.ends_with("_port");
}

bool endsWithThisHost(std::string_view before) {
  return std::ranges::any_of(
      std::array{"localhost:", "127.0.0.1:", "0.0.0.0:", "*:", "_ip}:", "node}:"},
      [&](const char* host) { return before.ends_with(host); });
}

class PortReplacer {
 public:
  /// `label` is the value's key, or the item before it in a list.
  void replaceIn(Json& value, const std::string& label) {
    if (value.is_object()) {
      for (const auto& [key, member] : value.items()) {
        if (!isSetForEachProcess(key) && !isOfOtherServer(key, value)) replaceIn(member, key);
      }
    } else if (value.is_array()) {
      std::string previous;
      for (auto& item : value) {
        replaceIn(item, previous);
        previous = textOf(item);
      }
    } else if (value.is_string() || value.is_number_integer()) {
      const std::string text = withPlaceholders(textOf(value), label);
      if (text != textOf(value)) value = text;
    }
  }

  [[nodiscard]] const std::set<int>& found() const { return found_; }

 private:
  std::string withPlaceholders(const std::string& text, const std::string& label) {
    constexpr size_t kContext = 32;
    std::string replaced;
    size_t copied = 0;
    for (size_t start = text.find_first_of(kDigits); start != std::string::npos;
         start = text.find_first_of(kDigits, copied)) {
      const size_t end = std::min(text.find_first_not_of(kDigits, start), text.size());
      const std::string digits = text.substr(start, end - start);
      const size_t context = std::min(start, kContext);
      const std::string before = digits == text ? label : text.substr(start - context, context);
      const int64_t number = parseInteger(digits).value_or(0);
      const bool isPort = number >= kFirstUnprivilegedPort && number <= UINT16_MAX &&
                          (announcesPort(before) || endsWithThisHost(before));
      replaced += text.substr(copied, start - copied);
      replaced += isPort ? placeholderFor(static_cast<int>(number)) : digits;
      copied = end;
    }
    return replaced + text.substr(copied);
  }

  std::string placeholderFor(int number) {
    found_.insert(number);
    return "<port:" + ownPortName(number) + ">";
  }

  std::set<int> found_;
};

}  // namespace

std::set<int> replaceOwnPorts(Json& recipe) {
  PortReplacer replacer;
  for (const auto* key : {"roles", "engine", "frontend", "services", "benchmark", "environment"}) {
    if (recipe.contains(key)) replacer.replaceIn(recipe[key], key);
  }
  return replacer.found();
}

std::string ownPortName(int number) {
  const auto known = portsOfSrtctl().find(number);
  return known == portsOfSrtctl().end() ? "recipe:" + std::to_string(number) : known->second;
}

}  // namespace sweepd::srt
