#pragma once

#include "recipes/yaml/fields.hpp"

namespace sweepd {

struct NodeShape {
  int64_t gpus = 0;
  int64_t dramMib = 0;
  Json record;  ///< the whole `clusters:` record, where the file has one
};

/// Globs of labels, each with its GPUs per node, for the labels that runners.yaml does not
/// describe.
using NodeSizes = std::vector<std::pair<std::string, int64_t>>;

/// configs/runners.yaml in both layouts: `hardware:` and the later `clusters:`.
struct Runners {
  std::map<std::string, Strings> labels;
  std::map<std::string, NodeShape> shapes;  ///< by label
  NodeSizes assumed;
  bool laterFormat = false;

  /// From the label's own record, else from its family's when they all agree, else as assumed; else
  /// 0.
  [[nodiscard]] int64_t gpusPerNode(const std::string& label) const;
};

/// `h200` for `cluster:h200-dgxc`.
std::string hardwareFamily(std::string label);
Runners parseRunners(std::string_view text, const std::string& file, Problems& problems);

}  // namespace sweepd
