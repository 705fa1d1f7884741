#include "recipes/catalog/runners.hpp"

#include <algorithm>

namespace sweepd {

std::string hardwareFamily(std::string label) {
  if (label.starts_with("cluster:")) label.erase(0, 8);
  return label.substr(0, label.find('-'));
}

int64_t Runners::gpusPerNode(const std::string& label) const {
  if (const auto exact = shapes.find(label); exact != shapes.end()) return exact->second.gpus;
  std::set<int64_t> counts;
  for (const auto& [other, shape] : shapes) {
    if (hardwareFamily(other) == hardwareFamily(label)) counts.insert(shape.gpus);
  }
  if (counts.size() == 1) return *counts.begin();
  const auto guess =
      std::ranges::find_if(assumed, [&](const auto& size) { return globMatch(size.first, label); });
  return guess == assumed.end() ? 0 : guess->second;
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
  runners.laterFormat = top.has("clusters");
  for (const std::string section : {"hardware", "clusters"}) {
    for (const auto& [name, value] : top.members(section)) {
      Fields record = top.nested(value, section + "." + name->text);
      record.require({"gpus-per-node"});
      NodeShape shape{record.integer("gpus-per-node", 1, 1, 4096),
                      record.integer("available-cpu-dram-mib", 0),
                      {}};
      // The rest of a cluster's record belongs to InferenceX's launcher, and changes too often to
      // police.
      if (section == "hardware") {
        record.rejectUnknown();
      } else {
        shape.record = yaml::toJson(*value);
      }
      runners.shapes[(section == "clusters" ? "cluster:" : "") + name->text] = shape;
    }
  }
  top.rejectUnknown();
  return runners;
}

}  // namespace sweepd
