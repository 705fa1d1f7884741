#include "cluster/transport/remote_site.hpp"

#include "cluster/transport/requests.hpp"

namespace sweepd {
namespace {

/// A person may be waiting for these.
constexpr Duration kLookupDeadline = 60s;

template <class Type>
std::optional<Type> optionalIn(const Json& json) {
  std::optional<Type> value;
  wire::decode(json, value);
  return value;
}

class RemoteSite final : public Site {
 public:
  explicit RemoteSite(SiteAccess access) : access_(access), staging_(std::move(access)) {}

  PollReply poll(const PollRequest& request) override {
    return call(SiteCall::Poll, {{"poll", request}});
  }

  Receipt submit(const Submission& submission) override {
    try {
      return submitStagingAgainIfNeeded(submission);
    } catch (const RevisionGone& gone) {
      return {.result = SubmitResult::RevisionGone, .error = gone.what()};
    }
  }

  ErrorsByName cancel(const std::vector<Job>& jobs) override {
    return call(SiteCall::Cancel, {{"jobs", jobs}});
  }
  ErrorsByName revoke(const Strings& tokens) override {
    return call(SiteCall::Revoke, {{"tokens", tokens}});
  }
  Strings listNodes() override { return call(SiteCall::ListNodes, Json::object(), 15s); }
  ClusterReport report() override { return call(SiteCall::Report, Json::object(), 15s); }

  std::optional<Failure> explain(const std::string& token, const std::string& patterns) override {
    return optionalIn<Failure>(call(SiteCall::Explain, {{"token", token}, {"patterns", patterns}}));
  }

  std::vector<FileEntry> listFiles(const std::string& token) override {
    return call(SiteCall::ListFiles, {{"token", token}}, kLookupDeadline);
  }

  std::optional<FilePiece> readFile(const std::string& token, const std::string& name,
                                    ByteRange range) override {
    const Json arguments{
        {"token", token}, {"name", name}, {"offset", range.offset}, {"length", range.length}};
    return optionalIn<FilePiece>(call(SiteCall::ReadFile, arguments, kLookupDeadline));
  }

  void discard(const std::string& token) override { call(SiteCall::Discard, {{"token", token}}); }

  void prune(const PruneRequest& request) override {
    staging_.forgetRevisionsExcept(request.revisionsInUse);
    // Over ssh, this very call needs an agent.
    siteAgent();
    PruneRequest withAgents = request;
    withAgents.agentsInUse = staging_.stagedAgents();
    call(SiteCall::Prune, {{"prune", withAgents}});
  }

 private:
  Receipt submitStagingAgainIfNeeded(const Submission& submission) {
    Json reply = stageAndSubmit(submission);
    if (isTrue(reply, "notStaged")) {
      staging_.forgetAll();
      reply = stageAndSubmit(submission);
    }
    if (isTrue(reply, "notStaged")) {
      throw std::runtime_error("what is copied to " + access_.workDir + " vanishes");
    }
    return reply.at("value");
  }

  Json stageAndSubmit(Submission submission) {
    submission.agent = staging_.stageAgent(submission.arch);
    if (submission.spec.revision) staging_.stageRevision(*submission.spec.revision);
    return exchange(SiteCall::Submit, {{"submission", submission}}, kRequestDeadline);
  }

  /// On this host it needs nothing from work-dir, which may be full or hanging.
  std::string siteAgent() {
    return access_.shell.ssh ? staging_.stageAgent("")
                             : (access_.programs / "sweepd-agent").string();
  }

  Json call(SiteCall op, Json arguments, Duration deadline = kRequestDeadline) {
    return std::move(exchange(op, std::move(arguments), deadline).at("value"));
  }

  Json exchange(SiteCall op, Json request, Duration deadline) {
    request.update({{"op", op}, {"workDir", access_.workDir}, {"backend", access_.backend}});
    std::string bytes;
    Json::to_cbor(request, bytes);
    const Finished agent = runOnLoginNode(access_.shell, {siteAgent(), "site"}, deadline, bytes);

    const size_t marker = agent.output.find(kReplyMarker);
    if (!agent.ok() || marker == std::string::npos) {
      if (agent.code == kCouldNotStart) staging_.forgetAll();
      throw std::runtime_error(access_.shell.ssh.value_or(access_.workDir) + ": " +
                               agent.complaint());
    }
    Json reply =
        Json::from_cbor(std::string_view(agent.output).substr(marker + kReplyMarker.size()));
    if (reply.contains("error")) {
      const std::string host = access_.shell.ssh ? *access_.shell.ssh + ": " : "";
      throw std::runtime_error(host + textOf(reply, "error"));
    }
    return reply;
  }

  SiteAccess access_;
  Staging staging_;
};

}  // namespace

std::unique_ptr<Site> connectSite(SiteAccess access) {
  return std::make_unique<RemoteSite>(std::move(access));
}

}  // namespace sweepd
