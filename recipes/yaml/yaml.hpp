#pragma once

#include <memory>
#include <string>
#include <vector>

#include "recipes/base/json.hpp"
#include "recipes/base/problems.hpp"

/// The one way into YAML. yaml-cpp only tokenises: merges, scalar types, duplicates and limits are
/// decided here, as PyYAML decides them, and the result is an immutable tree.
namespace sweepd::yaml {

inline constexpr size_t kMaxBytes = size_t{8} << 20U;
inline constexpr size_t kMaxDepth = 64;
/// Nodes after aliases are expanded.
inline constexpr size_t kMaxNodes = 2'000'000;

enum class Kind { Null, Boolean, Integer, Float, String, List, Map };

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Member {
  NodePtr key;
  NodePtr value;
};

struct Node {
  Kind kind = Kind::Null;
  Where where;
  std::string text;     ///< a scalar as it was written
  int64_t integer = 0;  ///< also a boolean
  double real = 0;
  bool mergeKey = false;  ///< `<<` without quotes
  std::vector<NodePtr> items;
  std::vector<Member> members;
  size_t expandedNodes = 1;
  size_t expandedBytes = 0;
  size_t depth = 0;

  [[nodiscard]] NodePtr find(std::string_view key) const;
  [[nodiscard]] bool isScalar() const { return kind != Kind::List && kind != Kind::Map; }
};

/// srt-slurm recipe files repeat keys in practice; there the last one wins with a warning.
enum class Duplicates { Error, LastWins };

/// Null after a syntax error. `firstLine` numbers the lines of a fragment.
NodePtr parse(std::string_view text, const std::string& file, Problems& problems,
              Duplicates duplicates = Duplicates::Error, int firstLine = 1);
Json toJson(const Node& node);
/// Lets `Fields` check a JSON value as strictly as a file.
NodePtr fromJson(const Json& value);

/// Types a plain scalar by the YAML 1.1 rules that PyYAML applies. Dates stay text.
void resolvePlain(Node& node);
/// UTF-8 with LF line ends from a file as editors save it. Throws InputError.
std::string normalise(std::string_view bytes, const Where& file);

}  // namespace sweepd::yaml
