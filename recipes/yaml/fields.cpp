#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

using yaml::Kind;

std::string kindName(Kind kind) {
  static const Strings names{"nothing", "true or false", "a whole number", "a number",
                             "text",    "a list",        "a mapping"};
  return names[static_cast<size_t>(kind)];
}

}  // namespace

Fields::Fields(yaml::NodePtr node, std::string path, Problems& problems)
    : node_(std::move(node)), path_(std::move(path)), problems_(&problems) {
  if (!node_) node_ = std::make_shared<yaml::Node>();
  if (node_->kind != Kind::Null) expect(*node_, Kind::Map, "");
}

std::string Fields::pathTo(std::string_view key) const {
  return path_ + (path_.empty() || key.empty() ? "" : ".") + std::string(key);
}

Where Fields::where(std::string_view key) const {
  for (const auto& member : node_->members) {
    if (member.key->text == key) return member.key->where;
  }
  return node_->where;
}

void Fields::error(std::string_view key, const std::string& message) const {
  problems_->error(where(key), pathTo(key), message);
}

void Fields::warn(std::string_view key, const std::string& message) const {
  problems_->warn(where(key), pathTo(key), message);
}

bool Fields::expect(const yaml::Node& value, Kind kind, std::string_view key) const {
  if (value.kind == kind) return true;
  std::string message = "expected " + kindName(kind) + ", found ";
  if (!value.isScalar() || value.kind == Kind::Null) {
    message += kindName(value.kind);
  } else {
    yaml::Node unquoted{.text = value.text};
    yaml::resolvePlain(unquoted);
    message += "`" + std::string(truncateUtf8(value.text, 80)) + "`";
    if (kind == Kind::String) message += "; put it in quotes";
    if (kind == Kind::List) message += "; put it in [brackets]";
    if (unquoted.kind == kind) message += " in quotes; remove the quotes";
  }
  problems_->error(value.where, pathTo(key), message);
  return false;
}

yaml::NodePtr Fields::get(std::string_view key) {
  known_.emplace_back(key);
  auto value = node_->find(key);
  return value && value->kind != Kind::Null ? value : nullptr;
}

void Fields::require(std::initializer_list<std::string_view> keys) {
  for (const auto key : keys) {
    if (!has(key)) problems_->error(where(key), path_, "`" + std::string(key) + "` is required");
  }
}

std::string Fields::text(std::string_view key, const std::string& fallback) {
  const auto value = get(key);
  if (!value || !expect(*value, Kind::String, key)) return fallback;
  if (value->text.find('\0') != std::string::npos) error(key, "must not hold a NUL character");
  return value->text;
}

std::string Fields::choice(std::string_view key, const Strings& allowed,
                           const std::string& fallback) {
  const auto value = get(key);
  if (!value) return fallback;
  if (contains(allowed, value->text)) return value->text;
  error(key, "`" + value->text + "` is not one of " + join(allowed, ", ") +
                 suggestion(value->text, allowed));
  return fallback;
}

int64_t Fields::integer(std::string_view key, int64_t fallback, int64_t least, int64_t most) {
  const auto value = get(key);
  if (!value || !expect(*value, Kind::Integer, key)) return fallback;
  if (value->integer >= least && value->integer <= most) return value->integer;
  error(key,
        value->text + " is not between " + std::to_string(least) + " and " + std::to_string(most));
  return fallback;
}

double Fields::number(std::string_view key, double fallback) {
  const auto value = get(key);
  if (value && value->kind == Kind::Integer) return static_cast<double>(value->integer);
  if (!value || !expect(*value, Kind::Float, key)) return fallback;
  if (std::isfinite(value->real)) return value->real;
  error(key, "must be a finite number");
  return fallback;
}

bool Fields::flag(std::string_view key, bool fallback) {
  const auto value = get(key);
  return value && expect(*value, Kind::Boolean, key) ? value->integer != 0 : fallback;
}

std::optional<int64_t> Fields::positive(std::string_view key, int64_t most) {
  const int64_t number = integer(key, 0, 1, most);
  return number > 0 ? std::optional(number) : std::nullopt;
}

std::optional<Duration> Fields::durationFrom(std::string_view key, Duration least) {
  const auto value = get(key);
  if (!value) return std::nullopt;
  const auto parsed = parseDuration(value->text);
  if (parsed && *parsed >= least) return parsed;
  error(key,
        "`" + value->text + "` is not a positive duration; write it like 250ms, 5s, 10m, 2h or 7d");
  return std::nullopt;
}

std::optional<Duration> Fields::duration(std::string_view key) { return durationFrom(key, 1ms); }

Duration Fields::duration(std::string_view key, Duration fallback) {
  return duration(key).value_or(fallback);
}

Duration Fields::durationOrZero(std::string_view key, Duration fallback) {
  return durationFrom(key, 0ms).value_or(fallback);
}

int64_t Fields::size(std::string_view key, int64_t fallback) {
  static const std::map<std::string, double> units{
      {"", 1},      {"B", 1},        {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},    {"TB", 1e12},
      {"PB", 1e15}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
  const auto value = get(key);
  if (!value) return fallback;
  char* end = nullptr;
  const double count = std::strtod(value->text.c_str(), &end);
  const auto unit = units.find(std::string(trim(end)));
  const bool isWellFormed = end != value->text.c_str() && unit != units.end();
  if (isWellFormed && count >= 0 && count * unit->second < 9e18) {
    return static_cast<int64_t>(count * unit->second);
  }
  error(key, "`" + value->text + "` is not a size; write it like 500MB or 20GiB");
  return fallback;
}

std::vector<yaml::NodePtr> Fields::list(std::string_view key) {
  const auto value = get(key);
  return value && expect(*value, Kind::List, key) ? value->items : std::vector<yaml::NodePtr>{};
}

Strings Fields::texts(std::string_view key) {
  Strings values;
  for (const auto& item : list(key)) {
    if (expect(*item, Kind::String, key)) values.push_back(item->text);
  }
  return values;
}

std::vector<int64_t> Fields::integers(std::string_view key) {
  std::vector<int64_t> values;
  for (const auto& item : list(key)) {
    if (!expect(*item, Kind::Integer, key)) continue;
    if (item->integer > 0 && item->integer <= 1'000'000'000) {
      values.push_back(item->integer);
    } else {
      problems_->error(item->where, pathTo(key), item->text + " is not between 1 and 1000000000");
    }
  }
  return values;
}

std::vector<yaml::Member> Fields::members(std::string_view key) {
  const auto value = get(key);
  return value && expect(*value, Kind::Map, key) ? value->members : std::vector<yaml::Member>{};
}

Environment Fields::textMap(std::string_view key) {
  Environment values;
  for (const auto& [name, value] : members(key)) {
    if (value->isScalar() || expect(*value, Kind::String, key)) values[name->text] = value->text;
  }
  return values;
}

Environment Fields::environment(std::string_view key) {
  auto values = textMap(key);
  for (const auto& [name, value] : values) {
    if (!isVariableName(name)) {
      error(key, "`" + name + "` is not a variable name; use letters, digits and `_`");
    }
  }
  return values;
}

Fields Fields::child(std::string_view key) { return nested(get(key), key); }

Fields Fields::nested(const yaml::NodePtr& node, std::string_view name) const {
  return {node, pathTo(name), *problems_};
}

void Fields::rejectUnknown(const std::function<std::string(const std::string&)>& advice) const {
  for (const auto& member : node_->members) {
    const std::string& key = member.key->text;
    if (contains(known_, key)) continue;
    std::string fix = suggestion(key, known_);
    if (advice) fix += (fix.empty() ? "; " : " Otherwise, ") + advice(key);
    problems_->error(member.key->where, path_, "unknown key `" + key + "`" + fix);
  }
}

}  // namespace sweepd
