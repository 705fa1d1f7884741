#pragma once

#include "cluster/agent/decide/orders.hpp"
#include "cluster/agent/node/gpus.hpp"

namespace sweepd::agent {

/// The folders that every compiled recipe has.
Folders foldersOfRecipe(const RecipeSpec& recipe, const fs::path& workspace);

/// What must be mounted for a model's files. Those of a snapshot in the Hub's cache are links out
/// of it.
std::string folderOfModel(const std::string& path);

/// enroot's hooks read these as they make the container, before its worker has an order.
Environment variablesForRuntime(const WorkOrder& order);

/// The command that starts the worker for an order: through the back end where it runs on another
/// node or needs pyxis, and inside the container where the order says so. Apptainer brings in the
/// driver of `vendor`. `task` holds the agent's arguments.
Strings workerCommand(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                      const std::string& agent, std::optional<GpuVendor> vendor,
                      const Strings& task = {"worker"});

}  // namespace sweepd::agent
