#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "recipes/catalog/tree.hpp"

namespace sweepd {

/// A commit, or a plain folder as it was when listed.
class Revision : public Tree {
 public:
  /// Names the content: the commit, or a digest of the folder.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Writes every file, link, mode and submodule into the empty folder `destination`. Throws
  /// InputError when it cannot.
  virtual void copyTo(const std::filesystem::path& destination) const = 0;
  /// Throws InputError for what would keep `copyTo` from working, such as a missing submodule.
  virtual void requireComplete() const {}
};

std::shared_ptr<const Revision> openCommit(const std::filesystem::path& repository,
                                           const std::string& commit);

/// `ignored` names what is no part of the folder, such as sweepd's own state.
std::shared_ptr<const Revision> listFolder(const std::filesystem::path& folder,
                                           const std::vector<std::filesystem::path>& ignored);

/// Reads files in place and lists none, for `plan`, which must be quick in a large checkout.
std::shared_ptr<const Tree> openFolder(const std::filesystem::path& folder);

}  // namespace sweepd
