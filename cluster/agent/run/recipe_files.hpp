#pragma once

#include "cluster/agent/decide/power_package.hpp"
#include "cluster/agent/node/folders.hpp"
#include "cluster/process/files.hpp"
#include "cluster/protocol/spec.hpp"

/// A compiled recipe's files in the attempt's workspace.
namespace sweepd::agent {

/// Makes the folders that the programs expect, and gives them, without the model's.
Folders makeRecipeFolders(const RecipeSpec& recipe, const fs::path& workspace);

/// `env`, with what the recipe's settings scripts export. Throws when one fails.
Environment withSettings(const RecipeSpec& recipe, const fs::path& workspace, Environment env);

/// Copies the result files that a recipe's client left in /logs to the workspace, under the names
/// that InferenceX's launcher gives them.
void gatherResults(const fs::path& workspace, const std::string& stem);

void writePowerPackage(const RecipeSpec& recipe, const std::vector<NodePower>& nodes,
                       const fs::path& workspace);

}  // namespace sweepd::agent
