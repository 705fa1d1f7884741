#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {

struct NodeShape {
  int64_t gpus = 1;
  std::optional<int64_t> dramMib;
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

  /// From the label's own record, else from its family's when they all agree, else as assumed.
  [[nodiscard]] std::optional<int64_t> gpusPerNode(const std::string& label) const;
  /// The `cluster:` labels that have a runner of this label.
  [[nodiscard]] Strings clustersOf(const std::string& label) const;
  /// A cluster's `srt-slurm.fabric`, with each list joined by commas.
  [[nodiscard]] Environment fabricOf(const std::string& clusterLabel) const;
  [[nodiscard]] std::string describeUnknownLabel(const std::string& label) const;
};

/// `h200` for `cluster:h200-dgxc`.
std::string hardwareFamily(std::string_view label);

Runners parseRunners(std::string_view text, const std::string& file, Problems& problems);

}  // namespace sweepd
