#include "recipes/catalog/runners.hpp"

#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kClusterPrefix = "cluster:";

NodeShape readNodeShape(Fields& record) {
  record.require({"gpus-per-node"});
  return {.gpus = record.integer("gpus-per-node", 1, 1, 4096),
          .dramMib = record.positive("available-cpu-dram-mib")};
}

}  // namespace

std::string hardwareFamily(std::string_view label) {
  if (label.starts_with(kClusterPrefix)) label.remove_prefix(kClusterPrefix.size());
  return std::string(label.substr(0, label.find('-')));
}

std::optional<int64_t> Runners::gpusPerNode(const std::string& label) const {
  if (const auto exact = shapes.find(label); exact != shapes.end()) return exact->second.gpus;

  std::set<int64_t> inFamily;
  for (const auto& [other, shape] : shapes) {
    if (hardwareFamily(other) == hardwareFamily(label)) inFamily.insert(shape.gpus);
  }
  if (inFamily.size() == 1) return *inFamily.begin();

  for (const auto& [pattern, gpus] : assumed) {
    if (globMatch(pattern, label)) return gpus;
  }
  return std::nullopt;
}

Strings Runners::clustersOf(const std::string& label) const {
  const auto names = labels.find(label);
  const Strings wanted = names == labels.end() ? Strings{label} : names->second;
  Strings clusters;
  for (const auto& [other, members] : labels) {
    const bool sharesRunner = std::ranges::find_first_of(members, wanted) != members.end();
    if (other.starts_with(kClusterPrefix) && sharesRunner) clusters.push_back(other);
  }
  return clusters;
}

Environment Runners::fabricOf(const std::string& clusterLabel) const {
  const auto shape = shapes.find(clusterLabel);
  if (shape == shapes.end()) return {};
  Environment facts;
  for (const auto& [name, value] :
       dig(shape->second.record, {"slurm", "srt-slurm", "fabric"}).items()) {
    // A scalar is its own only item.
    Strings parts;
    for (const auto& item : value) parts.push_back(textOf(item));
    if (!parts.empty()) facts[name] = join(parts, ",");
  }
  return facts;
}

std::string Runners::describeUnknownLabel(const std::string& label) const {
  return "runners.yaml has no label `" + label + "`" + suggestion(label, keysOf(labels));
}

Runners parseRunners(std::string_view text, const std::string& file, Problems& problems) {
  Runners runners;
  const auto root = yaml::parse(text, file, problems);
  if (!root) return runners;

  Fields top(root, "", problems);
  top.require({"labels"});
  for (const auto& [label, names] : top.members("labels")) {
    Strings& known = runners.labels[label->text];
    for (const auto& name : names->items) known.push_back(name->text);
    if (known.empty()) {
      problems.error(label->where, "labels." + label->text, "needs a list of runner names");
    }
  }

  for (const auto& [name, value] : top.members("hardware")) {
    Fields record = top.nested(value, "hardware." + name->text);
    runners.shapes[name->text] = readNodeShape(record);
    record.rejectUnknown();
  }

  runners.laterFormat = top.has("clusters");
  for (const auto& [name, value] : top.members("clusters")) {
    Fields record = top.nested(value, "clusters." + name->text);
    NodeShape shape = readNodeShape(record);
    // The rest of the record belongs to InferenceX's launcher, and changes too often to check.
    shape.record = yaml::toJson(*value);
    runners.shapes[std::string(kClusterPrefix) + name->text] = shape;
  }
  top.rejectUnknown();
  return runners;
}

}  // namespace sweepd
