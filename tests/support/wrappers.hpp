#pragma once

#include <functional>
#include <memory>

#include "cluster/site/site.hpp"

/// Each passes every call on. A test overrides the calls that are to go wrong.
namespace sweepd {

class FileSystemWrapper : public FileSystem {
 public:
  explicit FileSystemWrapper(FileSystem& inner) : inner_(inner) {}

  bool exists(const fs::path& path) override { return reach(path).exists(path); }
  std::optional<std::string> read(const fs::path& path) override { return reach(path).read(path); }
  std::optional<FilePiece> readBeneath(const fs::path& folder, const std::string& name,
                                       ByteRange range) override {
    return reach(folder / name).readBeneath(folder, name, range);
  }
  std::vector<FileEntry> listBeneath(const fs::path& folder, const std::string& name) override {
    return reach(folder / name).listBeneath(folder, name);
  }
  std::vector<FolderEntry> listFolder(const fs::path& folder) override {
    return reach(folder).listFolder(folder);
  }
  void requireWritable(const fs::path& folder) override { inner_.requireWritable(folder); }
  void makePrivateFolder(const fs::path& folder) override {
    reach(folder).makePrivateFolder(folder);
  }
  void write(const fs::path& path, std::string_view content) override {
    reach(path).write(path, content);
  }
  bool link(const fs::path& file, const fs::path& name) override {
    return reach(name).link(file, name);
  }
  void remove(const fs::path& file) override { reach(file).remove(file); }
  void discard(const fs::path& tree) override { reach(tree).discard(tree); }

 protected:
  /// Runs before every call, and may throw in its place.
  virtual void beforeReaching(const fs::path& /*path*/) {}

 private:
  FileSystem& reach(const fs::path& path) {
    beforeReaching(path);
    return inner_;
  }

  FileSystem& inner_;
};

class SiteWrapper : public Site {
 public:
  explicit SiteWrapper(std::shared_ptr<Site> inner) : inner_(std::move(inner)) {}

  PollReply poll(const PollRequest& request) override { return pass(&Site::poll, request); }
  Receipt submit(const Submission& submission) override { return pass(&Site::submit, submission); }
  ErrorsByName cancel(const std::vector<Job>& jobs) override { return pass(&Site::cancel, jobs); }
  ErrorsByName revoke(const Strings& tokens) override { return pass(&Site::revoke, tokens); }
  Strings listNodes() override { return pass(&Site::listNodes); }
  ClusterReport report() override { return pass(&Site::report); }
  std::optional<Failure> explain(const std::string& token, const std::string& patterns) override {
    return pass(&Site::explain, token, patterns);
  }
  std::vector<FileEntry> listFiles(const std::string& token) override {
    return pass(&Site::listFiles, token);
  }
  std::optional<FilePiece> readFile(const std::string& token, const std::string& name,
                                    ByteRange range) override {
    return pass(&Site::readFile, token, name, range);
  }
  void discard(const std::string& token) override { pass(&Site::discard, token); }
  void prune(const PruneRequest& request) override { pass(&Site::prune, request); }

 protected:
  /// Runs before every call, and after each that succeeds.
  virtual void aroundCall() {}

 private:
  template <class Result, class... Parameters, class... Arguments>
  Result pass(Result (Site::*call)(Parameters...), const Arguments&... arguments) {
    aroundCall();
    if constexpr (std::is_void_v<Result>) {
      std::invoke(call, *inner_, arguments...);
      aroundCall();
    } else {
      Result result = std::invoke(call, *inner_, arguments...);
      aroundCall();
      return result;
    }
  }

  std::shared_ptr<Site> inner_;
};

}  // namespace sweepd
