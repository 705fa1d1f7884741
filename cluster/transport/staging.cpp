#include "cluster/transport/staging.hpp"

#include <elf.h>

#include "recipes/hash/sha256.hpp"

namespace sweepd {
namespace {

constexpr Duration kTransferDeadline = 30min;

// Each arrives under another name and is then renamed, so that no job sees a part of it.
constexpr auto kReceiveAgent = R"sh(
mkdir -p "${1%/*}" && part=$(mktemp "$1.XXXXXX") || exit
trap 'rm -f "$part"' EXIT
cat >"$part" && [ "$(wc -c <"$part")" -eq "$2" ] && chmod 755 "$part" || exit
[ -x "$1" ] || mv "$part" "$1")sh";

constexpr auto kReceiveRevision = R"sh(
part=$1.$$
trap 'rm -rf "$part"' EXIT
mkdir -p "$part" && tar -C "$part" --no-same-owner "$2" && touch "$part" || exit
mv -T "$part" "$1" || [ -d "$1" ])sh";

std::optional<std::string> architectureOf(const std::string& program) {
  if (program.size() < sizeof(Elf64_Ehdr)) return std::nullopt;
  const auto machine = static_cast<unsigned char>(program[offsetof(Elf64_Ehdr, e_machine)]);
  if (machine == EM_X86_64) return "x86_64";
  if (machine == EM_AARCH64) return "aarch64";
  return std::nullopt;
}

}  // namespace

std::string Staging::stageAgent(const std::string& arch) {
  {
    const std::scoped_lock lock(mutex_);
    if (agentPaths_.contains(arch)) return agentPaths_[arch];
  }
  const std::string program = readAgent(arch.empty() ? loginArchitecture() : arch);
  const std::string folder = access_.workDir + "/agents/" + sha256(program).substr(0, 16);
  std::string path = folder + "/sweepd-agent";
  if (!touch(folder, path)) {
    runScript(kReceiveAgent, {path, std::to_string(program.size())}, program);
  }
  const std::scoped_lock lock(mutex_);
  agentPaths_[arch] = path;
  return path;
}

void Staging::stageRevision(const std::string& name) {
  {
    const std::scoped_lock lock(mutex_);
    if (revisions_.contains(name)) return;
  }
  const std::string path = access_.workDir + "/revisions/" + name;
  if (!touch(path, path)) {
    if (!fs::exists(access_.revisions / name)) throw RevisionGone();
    const bool compresses = access_.shell.ssh.has_value();
    const Finished archive =
        runCommand({{"tar", "-C", access_.revisions / name, compresses ? "-cz" : "-c", "."}},
                   kTransferDeadline);
    if (!archive.ok()) throw std::runtime_error("cannot pack the revision: " + archive.complaint());
    runScript(kReceiveRevision, {path, compresses ? "-xpz" : "-xp"}, archive.output);
  }
  const std::scoped_lock lock(mutex_);
  revisions_.insert(name);
}

void Staging::forgetAll() {
  const std::scoped_lock lock(mutex_);
  agentPaths_.clear();
  revisions_.clear();
}

void Staging::forgetRevisionsExcept(const std::set<std::string>& kept) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(revisions_, [&](const std::string& name) { return !kept.contains(name); });
}

std::set<std::string> Staging::stagedAgents() {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> folders;
  for (const auto& [arch, path] : agentPaths_) {
    folders.insert(fs::path(path).parent_path().filename());
  }
  return folders;
}

std::string Staging::loginArchitecture() const {
  // A login script may print something first.
  const Strings printed = words(runScript("uname -m", {}));
  return printed.empty() ? "" : printed.back();
}

std::string Staging::readAgent(const std::string& arch) const {
  const fs::path crossBuilt = access_.programs / ("sweepd-agent-" + arch);
  for (const auto& path : {crossBuilt, access_.programs / "sweepd-agent"}) {
    std::string program = readFile(path).value_or("");
    if (architectureOf(program) == arch) return program;
  }
  throw std::runtime_error("no agent for " + arch + ": put one at " + crossBuilt.string());
}

bool Staging::touch(const std::string& folder, const std::string& witness) const {
  constexpr auto kScript = R"(if [ -x "$2" ]; then touch "$1"; echo; echo sweepd-present; fi)";
  return mentions(runScript(kScript, {folder, witness}), "sweepd-present");
}

std::string Staging::runScript(const std::string& script, const Strings& values,
                               std::string_view input) const {
  Strings arguments{"sh", "-c", script, "sh"};
  append(arguments, values);
  const Duration deadline = input.empty() ? kRequestDeadline : kTransferDeadline;
  const Finished finished = runOnLoginNode(access_.shell, arguments, deadline, input);
  if (!finished.ok()) {
    throw std::runtime_error("cannot prepare " + access_.workDir + ": " + finished.complaint());
  }
  return finished.output;
}

}  // namespace sweepd
