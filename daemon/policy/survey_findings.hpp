#pragma once

#include "cluster/protocol/survey.hpp"
#include "daemon/config/pool.hpp"

namespace sweepd {

/// What a probe's job was to find.
struct SurveyExpectations {
  int64_t gpusPerNode = 0;
  bool needsPython = false;
  bool needsEtcd = false;
};

/// What a benchmark would get on the node, a line for each thing.
Strings describeSurvey(const Pool& pool, const NodeSurvey& node, bool hasPeer);

/// Each finding says what to change.
void judgeSurvey(const Pool& pool, const NodeSurvey& node, const SurveyExpectations& expected,
                 Problems& problems);

/// Whether a GPU's name, such as `NVIDIA H200`, is that of the SKU. Nothing when either names no
/// model.
std::optional<bool> isGpuOfSku(const std::string& gpuName, const std::string& sku);

}  // namespace sweepd
