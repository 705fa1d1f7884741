#include "cluster/agent/node/folders.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>
#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

bool writeKernelFile(const char* path, const std::string& text) {
  const Fd file(open(path, O_WRONLY | O_CLOEXEC));
  return writeAll(file.get(), text);
}

bool enterMountNamespace() {
  if (unshare(CLONE_NEWNS) == 0) return true;
  const std::string user = fmt::format("{0} {0} 1", geteuid());
  const std::string group = fmt::format("{0} {0} 1", getegid());
  return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
         writeKernelFile("/proc/self/setgroups", "deny") &&
         writeKernelFile("/proc/self/uid_map", user) &&
         writeKernelFile("/proc/self/gid_map", group);
}

bool bindFolder(const fs::path& source, const fs::path& target) {
  std::error_code ignored;
  fs::create_directories(target, ignored);
  return mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0;
}

void mirrorTopLevel(const fs::path& root, const Folders& replaced) {
  for (const auto& entry : fs::directory_iterator("/")) {
    if (replaced.contains(entry.path())) continue;
    const fs::path copy = root / entry.path().filename();
    std::error_code ignored;
    if (entry.is_symlink(ignored)) {
      fs::copy_symlink(entry.path(), copy, ignored);
    } else if (entry.is_directory(ignored)) {
      bindFolder(entry.path(), copy);
    }
  }
}

bool isPartOfPath(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(std::string_view("_-./}"), c);
}

bool namesFolderAt(const std::string& text, size_t at, const std::string& folder) {
  if (text.compare(at, folder.size(), folder) != 0) return false;
  const size_t end = at + folder.size();
  const bool startsPath = at == 0 || !isPartOfPath(text[at - 1]);
  const bool endsName = end == text.size() || text[end] == '/' || !isPartOfPath(text[end]);
  return startsPath && endsName;
}

}  // namespace

bool mountPrivately(const Folders& folders, const std::string& emptyFolder) {
  const fs::path root = emptyFolder;
  // An unbindable root is left out when the folder that holds it is mirrored into it.
  const bool hasRoot = enterMountNamespace() &&
                       mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
                       mount("sweepd", root.c_str(), "tmpfs", 0, "mode=755") == 0 &&
                       mount(nullptr, root.c_str(), nullptr, MS_UNBINDABLE, nullptr) == 0;
  if (!hasRoot) return false;
  mirrorTopLevel(root, folders);
  for (const auto& [path, source] : folders) {
    if (!bindFolder(source, root.string() + path)) return false;
  }
  return chroot(root.c_str()) == 0 && chdir("/") == 0;
}

std::string withHostPaths(const std::string& text, const Folders& folders) {
  std::string translated;
  for (size_t at = 0; at < text.size();) {
    // From the end, so that a folder comes before the one that holds it.
    const auto named = std::find_if(folders.rbegin(), folders.rend(), [&](const auto& folder) {
      return namesFolderAt(text, at, folder.first);
    });
    if (named == folders.rend()) {
      translated += text[at++];
    } else {
      translated += named->second;
      at += named->first.size();
    }
  }
  return translated;
}

}  // namespace sweepd::agent
