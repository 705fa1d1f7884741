#pragma once

#include "cluster/agent/decide/orders.hpp"

namespace sweepd::agent {

/// The folders that every compiled recipe has.
Folders foldersOfRecipe(const RecipeSpec& recipe, const fs::path& workspace);

/// What must be mounted for a model's files. Those of a snapshot in the Hub's cache are links out
/// of it.
std::string folderOfModel(const std::string& path);

/// Apptainer must be told which vendor's driver to bring into the container.
enum class GpuVendor { Nvidia, Amd };

/// The command that starts the worker for an order: through the back end where it runs on another
/// node or needs pyxis, and inside the container where the order says so.
Strings workerCommand(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                      const std::string& agent, std::optional<GpuVendor> vendor);

}  // namespace sweepd::agent
