#include "recipes/catalog/master_fields.hpp"

#include <regex>

#include "recipes/base/format.hpp"

namespace sweepd::master {

bool isPlainRelativePath(const std::string& path) {
  if (path.empty() || path.ends_with('/') || contains(path, ':')) return false;
  const Strings parts = split(path, '/');
  return !contains(parts, "") && !contains(parts, ".") && !contains(parts, "..");
}

bool isVariantSelector(const std::string& text) {
  static const std::regex selector(
      R"(base|(zip_)?override_[\w*?-]+|zip_override_[\w-]+\[\d{1,6}\])");
  // The bound keeps std::regex, which recurses, off long input.
  return text.size() <= 1000 && std::regex_match(text, selector);
}

bool isWritten(Fields& fields, std::string_view key) {
  return fields.node()->find(key) && fields.has(key);
}

void rejectUndeclared(const Fields& fields) {
  fields.rejectUnknown([](const std::string& key) {
    return fmt::format(
        "to carry it into the rows, list it under `extra-fields` in sweepd's "
        "configuration or pass `--extra-field {}`. If the format is newer than this sweepd, let "
        "InferenceX's own generator plan it, and send the rows with `sweepd submit --rows FILE`",
        key);
  });
}

Json readComponent(Fields& parent, std::string_view key) {
  if (!parent.has(key)) return nullptr;
  Fields component = parent.child(key);
  component.require({"name"});
  if (key == "router") component.require({"version"});
  for (const auto* name : {"name", "version"}) {
    if (component.text(name, "?").empty()) component.error(name, "must not be empty");
  }
  if (component.text("version").starts_with("image:")) {
    component.error("version", "give the component's own version, not an image");
  }
  component.rejectUnknown();
  return yaml::toJson(*component.node());
}

WorkerShape readParallelism(Fields& fields) {
  fields.require({"tp"});
  WorkerShape shape;
  shape.tp = fields.integer("tp", 1, 1, kMaxParallelism);
  shape.pp = fields.integer("pp", 1, 1, kMaxParallelism);
  shape.dcp = fields.integer("dcp-size", 1, 1, kMaxParallelism);
  shape.pcp = fields.integer("pcp-size", 1, 1, kMaxParallelism);
  shape.ep = fields.integer("ep", 1, 0, kMaxParallelism);
  shape.dpAttention = fields.flag("dp-attn");
  if (shape.tp % shape.dcp != 0) fields.error("dcp-size", "must divide `tp`");
  return shape;
}

bool statesGpusPerWorker(const yaml::Node& file) {
  int64_t lead = 0;
  bool anyRowDoes = false;
  const auto countRows = [&](const yaml::Node& block) {
    const auto rows = block.find("search-space");
    if (!rows) return;
    for (const auto& row : rows->items) {
      const auto states = [](const yaml::NodePtr& node) {
        return node && node->find("gpus-per-worker");
      };
      const bool rowDoes =
          states(row) || states(row->find("worker")) || states(row->find("prefill"));
      anyRowDoes = anyRowDoes || rowDoes;
      lead += rowDoes ? 1 : -1;
    }
  };
  for (const auto& [key, entry] : file.members) {
    const auto scenarios = entry->find("scenarios");
    if (!scenarios || !entry->find("srt-recipe-dir")) continue;
    for (const auto& [name, blocks] : scenarios->members) {
      if (name->text == nameOf(Scenario::Video)) continue;
      for (const auto& block : blocks->items) countRows(*block);
    }
  }
  return anyRowDoes && lead >= 0;
}

}  // namespace sweepd::master
