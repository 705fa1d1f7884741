#include "daemon/cli/common/inputs.hpp"

#include <cmath>

#include "daemon/cli/common/experiment.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/config/user_files.hpp"
#include "daemon/git/revision.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

SourceFile readSource(const std::string& path) {
  if (fs::is_directory(path)) throw InputError("cannot read " + path + ": it is a folder");
  return {path, readUserFile(path)};
}

Json readRows(const std::string& file) {
  const std::string text = readSource(file == "-" ? "/dev/stdin" : file).text;
  try {
    if (text.size() > yaml::kMaxBytes) {
      throw InputError(fmt::format("it is larger than {} bytes", yaml::kMaxBytes));
    }
    return parseJson(text);
  } catch (const InputError& error) {
    throw InputError(Where::in(file == "-" ? "standard input" : file),
                     error.problems().at(0).message);
  }
}

/// A master config lies in it, or one folder further down.
fs::path configsFolderOf(const std::string& master) {
  const fs::path folder = fs::absolute(master).lexically_normal().parent_path();
  const bool isOneDown =
      folder.filename() != "configs" && folder.parent_path().filename() == "configs";
  return isOneDown ? folder.parent_path() : folder;
}

std::optional<SourceFile> findRunners(const OptionalText& named, const fs::path& configsFolder) {
  if (named) return readSource(*named);
  for (const auto& usual : {fs::path("configs/runners.yaml"), configsFolder / "runners.yaml"}) {
    if (fs::exists(usual)) return readSource(usual);
  }
  return std::nullopt;
}

}  // namespace

OptionalText findConfigFile(const CommonOptions& options) {
  if (options.config) return options.config;
  for (const auto* file : {"sweepd.yaml", "/etc/sweepd/sweepd.yaml"}) {
    if (std::error_code ignored; fs::exists(file, ignored)) return file;
  }
  return std::nullopt;
}

Config loadValidConfig(const CommonOptions& options) {
  const auto file = findConfigFile(options);
  if (!file) {
    throw InputError(
        "there is no sweepd.yaml here; name a configuration with --config, or write one with "
        "`sweepd init REPOSITORY`");
  }
  Problems problems;
  Config config = loadConfig(*file, problems);
  problems.throwIfErrors();
  printWarnings(problems);
  return config;
}

std::shared_ptr<Catalog> catalogOfFiles(const Strings& files, const OptionalText& runnersFile,
                                        const Strings& extraFields, Problems& problems) {
  std::vector<SourceFile> masters;
  for (const auto& file : files) masters.push_back(readSource(file));
  const fs::path configs = configsFolderOf(files.at(0));
  const fs::path root =
      configs.filename() == "configs" ? configs.parent_path() : fs::current_path();
  auto catalog = std::make_shared<Catalog>(
      openFolder(root), "", masters, findRunners(runnersFile, configs), extraFields, problems);
  if (root.filename() == ".github" && problems.errors() > 0) {
    problems = {};
    throw InputError(kTooOldLayout);
  }
  return catalog;
}

Json requestBodyOf(const SweepArguments& arguments) {
  Json body = Json::object();
  if (!arguments.keys.empty()) body.emplace("keys", arguments.keys);
  if (arguments.rowsFile) body.emplace("rows", readRows(*arguments.rowsFile));
  if (arguments.base || body.empty()) {
    body.emplace("base", arguments.base.value_or("main"));
  }
  if (arguments.ref) body.emplace("ref", *arguments.ref);
  if (arguments.pr.value_or(0) != 0) body.emplace("pr", orNull(arguments.pr));
  if (!arguments.labels.empty()) body.emplace("labels", arguments.labels);
  if (!arguments.conc.empty()) body.emplace("conc", arguments.conc);
  if (arguments.evals) body.emplace("evals", *arguments.evals);
  if (arguments.canary) body.emplace("canary", *arguments.canary);
  if (arguments.failFast) body.emplace("fail_fast", true);
  if (arguments.fresh) body.emplace("fresh", true);
  if (arguments.dryRun) body.emplace("dry_run", true);
  // JSON would turn these into null, which stands for no value.
  if (!std::isfinite(arguments.priority.value_or(0) + arguments.maxGpuHours.value_or(0))) {
    throw InputError("--priority and --max-gpu-hours take finite numbers");
  }
  if (arguments.priority) body.emplace("priority", *arguments.priority);
  if (arguments.repeats) body.emplace("repeats", *arguments.repeats);
  if (arguments.maxGpuHours) body.emplace("max_gpu_hours", *arguments.maxGpuHours);
  if (arguments.hold) body.emplace("hold", *arguments.hold);
  if (arguments.ifChanged) body.emplace("if_changed", true);
  if (arguments.maxAge) body.emplace("max_age", *arguments.maxAge);
  addExperiment(arguments.experiment, body);
  return body;
}

}  // namespace sweepd::cli
