#include "recipes/yaml/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <future>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "recipes/yaml/text_checks.hpp"

namespace sweepd::yaml {
namespace {

bool exceedsLimits(const Node& node) {
  return node.expandedNodes > kMaxNodes || node.expandedBytes > 8 * kMaxBytes;
}

/// Finds a mapping's members by key while it is built. Only a large mapping is worth an index.
class MemberIndex {
 public:
  explicit MemberIndex(std::vector<Member>& members) : members_(members) {}

  /// The place of the member with this key. A new one is added, without a value.
  size_t placeOf(const NodePtr& key) {
    if (const auto known = find(key->text)) return *known;
    members_.push_back({key, nullptr});
    return members_.size() - 1;
  }

 private:
  static constexpr size_t kMostScanned = 16;

  std::optional<size_t> find(const std::string& key) {
    if (members_.size() <= kMostScanned) {
      for (size_t i = 0; i < members_.size(); ++i) {
        if (members_[i].key->text == key) return i;
      }
      return std::nullopt;
    }
    for (size_t i = places_.size(); i < members_.size(); ++i) places_[members_[i].key->text] = i;
    const auto found = places_.find(key);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<Member>& members_;
  std::unordered_map<std::string_view, size_t> places_;
};

/// Adds what one `<<` names. The first of several mappings wins.
void mergeInto(Node& map, MemberIndex& index, const Member& merge) {
  const auto sources =
      merge.value->kind == Kind::List ? merge.value->items : std::vector{merge.value};
  for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
    if ((*source)->kind != Kind::Map) {
      throw InputError(merge.key->where, "`<<` needs a mapping or a list of them");
    }
    for (const auto& member : (*source)->members) {
      const size_t place = index.placeOf(member.key);
      map.members[place].value = member.value;
    }
  }
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(Where file, Problems& problems, Duplicates duplicates)
      : file_(std::move(file)), problems_(problems), duplicates_(duplicates) {}

  [[nodiscard]] NodePtr root() const {
    return root_ ? root_ : std::make_shared<Node>(Node{.where = file_});
  }
  [[nodiscard]] Where at(const YAML::Mark& mark) const {
    return {file_.file, file_.line + mark.line, mark.column + 1};
  }
  [[nodiscard]] int lastOffset() const { return lastOffset_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_) {
      throw InputError(at(mark),
                       "unexpected text after the end of the document; a file holds one document");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(make(mark, Kind::Null), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError(at(mark), "this alias refers to a node that contains it");
    }
    finish(found->second, 0);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    auto node = make(mark, Kind::String);
    node->text = value;
    node->expandedBytes = value.size();
    if (tag == "?") {
      resolvePlain(*node);
      node->mergeKey = value == "<<";
    } else if (tag != "!" && tag != "tag:yaml.org,2002:str") {
      applyTag(*node, tag);
    }
    finish(std::move(node), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(make(mark, Kind::List), tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(make(mark, Kind::Map), tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor;
  };

  std::shared_ptr<Node> make(const YAML::Mark& mark, Kind kind) {
    auto node = std::make_shared<Node>();
    node->kind = kind;
    node->where = at(mark);
    lastOffset_ = mark.pos;
    return node;
  }

  static void applyTag(Node& node, const std::string& tag) {
    resolvePlain(node);
    if (tag == "tag:yaml.org,2002:float" && node.kind == Kind::Integer) {
      node.kind = Kind::Float;
      node.real = static_cast<double>(node.integer);
    }
    const bool fits = (tag == "tag:yaml.org,2002:int" && node.kind == Kind::Integer) ||
                      (tag == "tag:yaml.org,2002:float" && node.kind == Kind::Float) ||
                      (tag == "tag:yaml.org,2002:bool" && node.kind == Kind::Boolean);
    if (!fits) {
      throw InputError(node.where, "the tag `" + tag + "` is not supported for this value");
    }
  }

  void open(std::shared_ptr<Node> node, const std::string& tag, YAML::anchor_t anchor) {
    if (tag.size() > 1 && tag != "tag:yaml.org,2002:map" && tag != "tag:yaml.org,2002:seq") {
      throw InputError(node->where, "the tag `" + tag + "` is not supported");
    }
    if (open_.size() >= kMaxDepth) throw nestedTooDeep(node->where);
    open_.push_back({std::move(node), anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.node->kind == Kind::Map) pairUp(*done.node);
    finish(std::move(done.node), done.anchor);
  }

  void finish(NodePtr node, YAML::anchor_t anchor) {
    if (anchor != 0) anchors_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Node& parent = *open_.back().node;
    parent.expandedNodes += node->expandedNodes;
    parent.expandedBytes += node->expandedBytes;
    parent.depth = std::max(parent.depth, node->depth + 1);
    if (exceedsLimits(parent)) {
      throw InputError(parent.where, "with its aliases expanded this passes the limit of " +
                                         std::to_string(kMaxNodes) + " nodes or 64 MiB of text");
    }
    if (parent.depth > kMaxDepth) throw nestedTooDeep(parent.where);
    parent.items.push_back(std::move(node));
  }

  /// Turns alternating keys and values into members. Merged keys come first, as in PyYAML.
  void pairUp(Node& map) {
    const std::vector<NodePtr> flat = std::exchange(map.items, {});
    MemberIndex index(map.members);
    for (size_t i = 0; i + 1 < flat.size(); i += 2) {
      if (flat[i]->mergeKey) mergeInto(map, index, {flat[i], flat[i + 1]});
    }

    std::vector<bool> mayBeOverridden(map.members.size(), true);
    for (size_t i = 0; i + 1 < flat.size(); i += 2) {
      const NodePtr& key = flat[i];
      if (!key->isScalar()) throw InputError(key->where, "a key must be plain text");
      if (key->mergeKey) continue;
      const size_t place = index.placeOf(key);
      Member& member = map.members[place];
      if (place < mayBeOverridden.size() && mayBeOverridden[place]) {
        mayBeOverridden[place] = false;
      } else if (member.value) {
        reportDuplicate(*member.key, *key);
      }
      member = {key, flat[i + 1]};
    }
  }

  void reportDuplicate(const Node& first, const Node& again) {
    const std::string message =
        "duplicate key `" + again.text + "`, first on line " + std::to_string(first.where.line);
    if (duplicates_ == Duplicates::Error) {
      problems_.error(again.where, "", message + "; remove one");
    } else {
      problems_.warn(again.where, "", message + "; the last one wins");
    }
  }

  Where file_;
  Problems& problems_;
  Duplicates duplicates_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, NodePtr> anchors_;
  NodePtr root_;
  int lastOffset_ = 0;
};

NodePtr build(std::string text, const Where& file, Problems& problems, Duplicates duplicates) {
  // yaml-cpp lets a quote run to the end of the input, but not across a document marker.
  if (!text.ends_with('\n')) text += '\n';
  const size_t lastNewline = text.size() - 1;
  text += "...\n";
  std::istringstream stream(text);
  TreeBuilder builder(file, problems, duplicates);
  try {
    YAML::Parser parser(stream);
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    refuseEditingMistakes(text, file, builder.at(error.mark).line);
    const auto quote = findOpenQuote(text, builder.lastOffset());
    if (quote && static_cast<int>(*quote) <= error.mark.pos) {
      throw InputError(locate(text, *quote, file),
                       "this quote is not closed; add the closing " + text.substr(*quote, 1));
    }
    Where where = builder.at(error.mark);
    where.line = std::clamp(where.line, file.line, locate(text, lastNewline, file).line);
    throw InputError(where, "invalid YAML: " + error.msg);
  }
  return builder.root();
}

/// Tokenising is most of a plan's time, so a large mapping is cut at a top-level key and read on
/// two threads. Null unless both halves are flawless mappings by themselves, which rules out a cut
/// through a value or an alias.
NodePtr buildInHalves(const std::string& text, const Where& file) {
  constexpr size_t kLeastBytes = size_t{128} << 10U;
  if (text.size() < kLeastBytes) return nullptr;
  size_t cut = text.size() / 2;
  do {
    cut = text.find('\n', cut) + 1;
  } while (cut > 0 && std::isalpha(static_cast<unsigned char>(text[cut])) == 0);
  const bool hasDocumentMarker = mentions(text, "\n---") || mentions(text, "\n...");
  const bool hasTopLevelMerge = text.starts_with("<<") || mentions(text, "\n<<");
  if (cut == 0 || hasDocumentMarker || hasTopLevelMerge) return nullptr;

  const auto half = [&](size_t from, size_t length) {
    Problems problems;
    NodePtr root;
    collectProblems(problems, [&] {
      root =
          build(text.substr(from, length), locate(text, from, file), problems, Duplicates::Error);
    });
    const bool sound =
        problems.errors() == 0 && !root->members.empty() && root->members[0].key->where.column == 1;
    return sound ? root : nullptr;
  };
  auto later = std::async(std::launch::async, half, cut, std::string::npos);
  const NodePtr first = half(0, cut);
  const NodePtr second = later.get();
  if (!first || !second) return nullptr;
  auto whole = std::make_shared<Node>(*first);
  whole->members.insert(whole->members.end(), second->members.begin(), second->members.end());
  whole->expandedNodes += second->expandedNodes - 1;
  whole->expandedBytes += second->expandedBytes;
  whole->depth = std::max(first->depth, second->depth);
  std::unordered_set<std::string_view> keys;
  for (const auto& member : whole->members) keys.insert(member.key->text);
  const bool repeatsKey = keys.size() < whole->members.size();
  return repeatsKey || exceedsLimits(*whole) ? nullptr : whole;
}

}  // namespace

NodePtr Node::find(std::string_view key) const {
  for (const auto& member : members) {
    if (member.key->text == key) return member.value;
  }
  return nullptr;
}

NodePtr parse(std::string_view text, const std::string& file, Problems& problems,
              Duplicates duplicates, int firstLine) {
  const Where start = Where::in(file, firstLine, 1);
  NodePtr root;
  collectProblems(problems, [&] {
    if (text.size() > kMaxBytes) {
      throw InputError(start, "the file is larger than the limit of 8 MiB");
    }
    std::string clean = normalise(text, start);
    refuseRunawayText(clean, start);
    root = buildInHalves(clean, start);
    if (!root) root = build(std::move(clean), start, problems, duplicates);
  });
  return root;
}

Json toJson(const Node& node) {
  switch (node.kind) {
    case Kind::Null:
      return nullptr;
    case Kind::Boolean:
      return node.integer != 0;
    case Kind::Integer:
      return node.integer;
    case Kind::Float:
      return node.real;
    case Kind::String:
      return node.text;
    case Kind::List: {
      Json list = Json::array();
      for (const auto& item : node.items) list.push_back(toJson(*item));
      return list;
    }
    case Kind::Map:
      break;
  }
  // Keys are unique already, so the linear look-up of `operator[]` is skipped.
  Json::object_t map;
  map.reserve(node.members.size());
  for (const auto& member : node.members) map.emplace_back(member.key->text, toJson(*member.value));
  return map;
}

NodePtr fromJson(const Json& value) {
  auto node = std::make_shared<Node>();
  if (value.is_object()) {
    node->kind = Kind::Map;
    for (const auto& [key, member] : value.items()) {
      node->members.push_back({fromJson(key), fromJson(member)});
    }
  } else if (value.is_array()) {
    node->kind = Kind::List;
    for (const auto& item : value) node->items.push_back(fromJson(item));
  } else if (!value.is_null()) {
    node->text = textOf(value);
    node->kind = value.is_string() ? Kind::String : Kind::Float;
    if (value.is_number()) node->real = value.get<double>();
    if (value.is_boolean() || (value.is_number_integer() && std::abs(node->real) < 9e18)) {
      resolvePlain(*node);
    }
  }
  return node;
}

}  // namespace sweepd::yaml
