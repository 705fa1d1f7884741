#pragma once

#include <functional>
#include "cluster/agent/decide/placeholders.hpp"
#include "cluster/agent/decide/power_package.hpp"
#include "cluster/agent/run/workers.hpp"

namespace sweepd::agent {

/// The keepers of a compiled recipe's nodes.
class RecipeNodes {
 public:
  /// Lets reports arrive, and throws when the attempt must end.
  using Wait = std::function<void()>;

  /// What went wrong on a keeper's node. Without a failure, the keeper was lost.
  struct Trouble {
    std::optional<Failure> failure;
    const WorkerHandle* keeper = nullptr;
  };

  RecipeNodes(const Spec& spec, const RecipeSpec& recipe, Workers& workers, Wait wait);

  /// Returns once every port is leased and every address known.
  std::optional<Trouble> prepare();
  /// The ports and the addresses.
  [[nodiscard]] JobFacts facts() const;
  /// Waits for one more sample of each node, so that the samples enclose what was measured.
  [[nodiscard]] std::vector<NodePower> finishSampling() const;

 private:
  std::optional<Trouble> leasePorts();
  [[nodiscard]] std::optional<Trouble> checkReport(const WorkerHandle& keeper) const;

  const Spec& spec_;
  const RecipeSpec& recipe_;
  Wait wait_;
  std::vector<WorkerHandle*> keepers_;
  std::map<std::string, int> ports_;
};

}  // namespace sweepd::agent
