// Characters and plain scalars: what the YAML module decides below the level of structure.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <regex>

#include "recipes/hash/sha256.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd::yaml {
namespace {

void appendUtf8(uint32_t code, std::string& out) {
  const int extra = static_cast<int>(code >= 0x80) + static_cast<int>(code >= 0x800) +
                    static_cast<int>(code >= 0x10000);
  const uint32_t lead = extra == 0 ? 0 : 0xFF80U >> extra;
  out += static_cast<char>(lead | (code >> (6 * extra)));
  for (int i = extra - 1; i >= 0; --i) {
    out += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
  }
}

std::string fromUtf16(std::string_view bytes) {
  const size_t high = bytes[0] == '\xFE' ? 0 : 1;
  const auto unit = [&](size_t at) {
    return static_cast<uint32_t>(static_cast<unsigned char>(bytes[at + high]) << 8U) |
           static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  std::string out;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >= 0xD800 && code < 0xDC00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code - 0xD800) << 10U) + (unit(at) & 0x3FFU);
    }
    appendUtf8(code, out);
  }
  return out;
}

/// The length of the multi-byte character that `text` starts with, or 0 when it is malformed.
size_t characterLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    code = code << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  std::string again;
  appendUtf8(code, again);
  const bool legal = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return legal && again == text.substr(0, length) ? length : 0;
}

double sexagesimal(const std::string& digits) {
  double value = 0;
  for (const auto& part : split(digits, ':')) {
    value = value * 60 + std::strtod(part.c_str(), nullptr);
  }
  return value;
}

void resolveNumber(Node& node) {
  static const std::regex integer(
      "[-+]?(0b[01_]+|0[0-7_]+|0|[1-9][0-9_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])+)");
  static const std::regex real(
      R"([-+]?[0-9][0-9_]*\.[0-9_]*([eE][-+][0-9]+)?|\.[0-9][0-9_]*([eE][-+][0-9]+)?|)"
      R"([-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))");
  const bool isInteger = std::regex_match(node.text, integer);
  if (!isInteger && !std::regex_match(node.text, real)) return;
  const int sign = node.text[0] == '-' ? -1 : 1;
  std::string digits = lowercase(replaceAll(node.text, "_", ""));
  if (digits[0] == '-' || digits[0] == '+') digits.erase(0, 1);
  node.kind = Kind::Float;
  if (digits == ".inf" || digits == ".nan") digits.erase(0, 1);
  node.real = sign * sexagesimal(digits);
  if (!isInteger || std::abs(node.real) > 9e18) return;
  node.kind = Kind::Integer;
  if (digits.find(':') != std::string::npos) {
    node.integer = static_cast<int64_t>(node.real);
  } else {
    const bool binary = digits.starts_with("0b");
    node.integer = sign * std::strtoll(digits.c_str() + (binary ? 2 : 0), nullptr, binary ? 2 : 0);
  }
}

}  // namespace

void resolvePlain(Node& node) {
  static const Strings truths{"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"};
  static const Strings untruths{"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"};
  node.kind = Kind::String;
  const std::string& text = node.text;
  // The bound also keeps std::regex, which recurses, off long input.
  if (text.empty() || text.size() > 100) return;
  if (std::isalpha(static_cast<unsigned char>(text[0])) != 0) {
    if (text.size() > 5) return;
    node.integer = contains(truths, text) ? 1 : 0;
    if (node.integer == 1 || contains(untruths, text)) node.kind = Kind::Boolean;
    return;
  }

  const auto decimal = parseInteger(text);
  const bool isOctal = text[0] == '0' && text.size() > 1;
  if (decimal && text[0] != '-' && !isOctal) {
    node.kind = Kind::Integer;
    node.integer = *decimal;
  } else if (contains(std::string_view("0123456789+-."), text[0])) {
    resolveNumber(node);
  }
}

std::string normalise(std::string_view bytes, const Where& file) {
  std::string decoded;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    decoded = fromUtf16(bytes);
    bytes = decoded;
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text = replaceAll(replaceAll(std::string(bytes), "\r\n", "\n"), "\r", "\n");
  Where at{file.file, file.line, 1};
  for (size_t i = 0; i < text.size(); ++i, ++at.column) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '\n') {
      ++at.line;
      at.column = 0;
    } else if (byte >= 0x80) {
      const size_t length = characterLength(std::string_view(text).substr(i));
      if (length == 0) throw InputError(at, "this is not valid UTF-8; save the file as UTF-8");
      i += length - 1;
    } else if ((byte < ' ' && byte != '\t') || byte == 0x7F) {
      throw InputError(at, "control character 0x" + hex({&text[i], 1}) + " is not allowed in YAML");
    }
  }
  return text;
}

}  // namespace sweepd::yaml
