#include "recipes/base/json.hpp"

#include <algorithm>
#include <set>

#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

void writeAscii(const std::string& text, std::string& out) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, plain)) {
    out.append("\"").append(text).append("\"");
  } else {
    out += Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
  }
}

void writeCanonical(const Json& value, std::initializer_list<std::string_view> ignored,
                    std::string& out) {
  if (value.is_object()) {
    std::vector<const Json::object_t::value_type*> members;
    for (const auto& member : value.get_ref<const Json::object_t&>()) {
      if (!contains(ignored, member.first)) members.push_back(&member);
    }
    std::ranges::sort(members, [](const auto* a, const auto* b) { return a->first < b->first; });
    out += '{';
    for (const auto* member : members) {
      if (member != members.front()) out += ',';
      writeAscii(member->first, out);
      out += ':';
      writeCanonical(member->second, {}, out);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (size_t i = 0; i < value.size(); ++i) {
      if (i > 0) out += ',';
      writeCanonical(value[i], {}, out);
    }
    out += ']';
  } else if (value.is_string()) {
    writeAscii(value.get_ref<const std::string&>(), out);
  } else {
    out += value.dump();
  }
}

/// Walks a text once without building it, so that limits bite before memory or the stack is spent.
class JsonLimits final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) {
      throw InputError("the JSON key `" + name + "` appears twice");
    }
    if (keys_.back().size() > kMaxJsonKeys) {
      throw InputError("a JSON object has more than " + std::to_string(kMaxJsonKeys) + " keys");
    }
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw InputError("invalid JSON at byte " + std::to_string(position));
  }

 private:
  bool open() {
    keys_.emplace_back();
    if (keys_.size() > kMaxJsonDepth) {
      throw InputError("JSON is nested deeper than " + std::to_string(kMaxJsonDepth) + " levels");
    }
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parseJson(std::string_view text) {
  JsonLimits limits;
  Json::sax_parse(text, &limits);
  return Json::parse(text);
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string canonical(const Json& value, std::initializer_list<std::string_view> ignored) {
  std::string out;
  writeCanonical(value, ignored, out);
  return out;
}

const Json& dig(const Json& value, std::initializer_list<std::string_view> path) {
  static const Json missing;
  const Json* at = &value;
  for (const auto key : path) {
    if (!at->is_object()) return missing;
    const auto& members = at->get_ref<const Json::object_t&>();
    const auto found = std::find_if(members.begin(), members.end(),
                                    [&](const auto& each) { return each.first == key; });
    if (found == members.end()) return missing;
    at = &found->second;
  }
  return *at;
}

std::string textOf(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "" : dump(value);
}

}  // namespace sweepd
