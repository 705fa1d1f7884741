#include "cluster/backend.hpp"

#include <elf.h>
#include <unistd.h>

#include <fstream>
#include <mutex>

#include "cluster/site/site.hpp"
#include "cluster/site/slurm.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

constexpr int64_t kRequestDeadlineMs = 200'000;
constexpr int64_t kTransferDeadlineMs = 1'800'000;
constexpr int64_t kPieceBytes = int64_t{8} << 20U;
constexpr int64_t kKeptHeadBytes = int64_t{64} << 20U;
constexpr int64_t kKeptTailBytes = int64_t{192} << 20U;

std::string architectureOf(const std::string& program) {
  if (program.size() < sizeof(Elf64_Ehdr)) return "";
  const auto machine = static_cast<unsigned char>(program[offsetof(Elf64_Ehdr, e_machine)]);
  if (machine == EM_X86_64) return "x86_64";
  return machine == EM_AARCH64 ? "aarch64" : "";
}

class SiteBackend final : public Backend {
 public:
  explicit SiteBackend(SiteAccess access) : access_(std::move(access)) {}

  Observation poll(const PollRequest& request) override {
    return call("poll", {{"poll", request}});
  }

  Receipt submit(Submission submission, const std::string& arch) override {
    submission.agent = stageAgent(arch);
    stageRevision(submission.spec.revision);
    return call("submit", {{"submission", submission}});
  }

  void cancel(const Job& job) override { call("cancel", {{"job", job}}); }
  void revoke(const std::string& token) override { call("revoke", {{"token", token}}); }
  Failure explain(const std::string& token, const std::string& patterns) override {
    return call("explain", {{"token", token}, {"patterns", patterns}});
  }
  std::vector<FileEntry> list(const std::string& token) override {
    return call("list", {{"token", token}});
  }
  FilePiece read(const std::string& token, const std::string& name, int64_t offset,
                 size_t length) override {
    return call("read", {{"token", token}, {"name", name}, {"offset", offset}, {"length", length}});
  }
  void discard(const std::string& token) override { call("discard", {{"token", token}}); }

  void keep(const std::string& token, const fs::path& destination) override {
    fs::create_directories(destination);
    for (const auto& file : list(token)) {
      if (file.name.starts_with('/') || contains(fs::path(file.name), "..")) continue;
      fs::create_directories((destination / file.name).parent_path());
      std::ofstream copy(destination / file.name, std::ios::binary);
      for (int64_t at = 0; at < file.size; at += kPieceBytes) {
        if (at == kKeptHeadBytes && file.size - at > kKeptTailBytes) {
          copy << "\n[sweepd] " << file.size - at - kKeptTailBytes << " bytes are left out here\n";
          at = file.size - kKeptTailBytes;
        }
        copy << read(token, file.name, at, kPieceBytes).bytes;
      }
      if (!copy.flush()) throwErrno("cannot keep " + (destination / file.name).string());
    }
  }

  void prune(std::set<std::string> revisionsInUse, int64_t olderThanMs) override {
    {
      const std::scoped_lock lock(mutex_);
      std::erase_if(revisions_, [&](const auto& name) { return !revisionsInUse.contains(name); });
      for (const auto& [arch, path] : agents_) {
        revisionsInUse.insert(fs::path(path).parent_path().filename());
      }
    }
    call("prune", {{"wanted", revisionsInUse}, {"olderThanMs", olderThanMs}});
  }

  Finished run(const Strings& arguments) override {
    return execute(arguments, "", kRequestDeadlineMs);
  }

  std::string stageAgent(const std::string& wanted) override {
    const std::scoped_lock lock(mutex_);
    if (const auto known = agents_.find(wanted);
        known != agents_.end() && stillThere(known->second)) {
      return known->second;
    }
    const std::string arch = wanted.empty() ? loginArchitecture() : wanted;
    std::string program;
    for (const std::string& name : {"sweepd-agent-" + arch, std::string("sweepd-agent")}) {
      if (architectureOf(program) != arch) program = readFile(access_.programs / name).value_or("");
    }
    if (architectureOf(program) != arch) {
      throw std::runtime_error("no agent for " + arch + ": put one at " +
                               (access_.programs / ("sweepd-agent-" + arch)).string());
    }
    const std::string path =
        access_.workDir + "/agents/" + sha256(program).substr(0, 16) + "/sweepd-agent";
    shell(
        R"sh(mkdir -p "${1%/*}" && cat >"$1.$$" && [ "$(wc -c <"$1.$$")" -eq "$2" ] && chmod 755 "$1.$$" && if [ -x "$1" ]; then rm "$1.$$"; else mv "$1.$$" "$1"; fi && touch "${1%/*}")sh",
        {path, std::to_string(program.size())}, program);
    return agents_[wanted] = path;
  }

 private:
  /// On this host a look costs nothing; over ssh a failed call forgets what was staged.
  [[nodiscard]] bool stillThere(const std::string& path) const {
    return !access_.ssh.empty() || access(path.c_str(), F_OK) == 0;
  }

  std::string loginArchitecture() {
    const Strings printed = words(shell("uname -m", {}, ""));
    return printed.empty() ? "" : printed.back();
  }

  void stageRevision(const std::string& name) {
    const std::string path = access_.workDir + "/revisions/" + name;
    {
      const std::scoped_lock lock(mutex_);
      if (name.empty() || (revisions_.contains(name) && stillThere(path))) return;
    }
    if (!execute({"sh", "-c", R"([ -d "$1" ] && touch "$1")", "sh", path}, "", kRequestDeadlineMs)
             .ok()) {
      const Finished archive = runCommand(
          {{"tar", "-C", access_.revisions / name, access_.ssh.empty() ? "-c" : "-cz", "."}},
          kTransferDeadlineMs);
      if (!archive.ok()) {
        throw std::runtime_error("cannot pack the revision: " + archive.complaint());
      }
      shell(
          R"(mkdir -p "$1.$$" && tar -C "$1.$$" --no-same-owner "$2" && touch "$1.$$" && { mv -T "$1.$$" "$1" || { rm -rf "$1.$$"; [ -d "$1" ]; }; })",
          {path, access_.ssh.empty() ? "-xp" : "-xpz"}, archive.output);
    }
    const std::scoped_lock lock(mutex_);
    revisions_.insert(name);
  }

  std::string shell(const std::string& script, const Strings& values, std::string_view input) {
    Strings arguments{"sh", "-c", script, "sh"};
    arguments.insert(arguments.end(), values.begin(), values.end());
    const Finished finished =
        execute(arguments, input, input.empty() ? kRequestDeadlineMs : kTransferDeadlineMs);
    if (!finished.ok()) {
      throw std::runtime_error("cannot prepare " + access_.workDir + ": " + finished.complaint());
    }
    return finished.output;
  }

  Finished execute(const Strings& arguments, std::string_view input, int64_t deadlineMs) {
    if (access_.ssh.empty()) {
      return runCommand({arguments, slurm::cleanEnvironment()}, deadlineMs, input);
    }
    Strings quoted;
    for (const auto& argument : arguments) quoted.push_back(shellQuote(argument));
    Strings ssh{"ssh"};
    // For ssh the first value of an option wins, so the site's come first.
    ssh.insert(ssh.end(), access_.sshOptions.begin(), access_.sshOptions.end());
    // A relative socket path stays under the limit of 108 bytes wherever state-dir is.
    ssh.insert(
        ssh.end(),
        {"-T", "-oBatchMode=yes", "-oConnectTimeout=15", "-oServerAliveInterval=10",
         "-oServerAliveCountMax=3", "-oControlMaster=auto", "-oControlPersist=60",
         "-oControlPath=" + sha256(access_.ssh + join(access_.sshOptions, " ")).substr(0, 16), "--",
         access_.ssh, join(quoted, " ")});
    fs::create_directories(access_.controlDir);
    return runCommand({ssh, std::nullopt, access_.controlDir}, deadlineMs, input);
  }

  Json call(const std::string& op, Json request) {
    request.update({{"op", op}, {"workDir", access_.workDir}, {"slurm", access_.slurm}});
    if (access_.ssh.empty()) return serveSite(request);
    std::string bytes;
    Json::to_cbor(request, bytes);
    const Finished reply = execute({stageAgent(""), "site"}, bytes, kRequestDeadlineMs);
    const size_t start = reply.output.find(kReplyMarker);
    if (reply.ok() && start != std::string::npos) {
      return Json::from_cbor(reply.output.substr(start + kReplyMarker.size()));
    }
    if (reply.code == 127) {
      const std::scoped_lock lock(mutex_);
      agents_.clear();
      revisions_.clear();
    }
    throw std::runtime_error(access_.ssh + ": " + reply.complaint());
  }

  SiteAccess access_;
  std::mutex mutex_;
  std::map<std::string, std::string> agents_;
  std::set<std::string> revisions_;
};

}  // namespace

std::unique_ptr<Backend> connectSite(SiteAccess access) {
  return std::make_unique<SiteBackend>(std::move(access));
}

}  // namespace sweepd
