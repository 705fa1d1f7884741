#include "daemon/intake/provenance.hpp"

#include "recipes/identity/identity.hpp"

namespace sweepd {
namespace {

std::string entryAt(const std::map<std::string, std::string>& files, const std::string& path) {
  const auto found = files.find(path);
  return found == files.end() ? "" : found->second;
}

}  // namespace

Provenance::Provenance(const Repository& repository, std::string head, const Strings& bases)
    : repository_(repository), head_(std::move(head)) {
  Problems unknown;
  for (const auto& name : head_.empty() ? Strings{} : bases) {
    if (name.empty()) continue;
    collectProblems(unknown, [&] {
      const std::string tip = repository.resolve(name);
      std::string shared = repository.mergeBase(tip, head_);
      // The head is merged already, and what counts is the branch before that.
      if (shared == head_) shared = repository.beforeMerging(head_, tip);
      if (!shared.empty() && (base_.empty() || repository.isAncestor(base_, shared))) {
        base_ = shared;
      }
    });
  }
}

const Provenance::Merge& Provenance::mergeInto(const std::string& measured) {
  if (merges_.contains(measured)) return merges_.at(measured);
  Merge& merge = merges_[measured];
  // A base that holds the measured commit holds the pull request too, and proves nothing about its
  // later edits.
  if (base_.empty() || measured.empty() || !repository_.has(measured) ||
      repository_.isAncestor(measured, base_)) {
    return merge;
  }
  if (files_.empty()) files_ = repository_.open(head_)->files();
  merge.measured = repository_.open(measured)->files();
  if (const auto merged = repository_.merged(measured, base_)) {
    merge.expected = repository_.open(merged->first)->files();
    merge.conflicts = merged->second;
  }
  return merge;
}

bool Provenance::cameFromBase(const std::string& measured, const std::string& path) {
  const Merge& merge = mergeInto(measured);
  return merge.expected && !contains(merge.conflicts, path) &&
         entryAt(*merge.expected, path) == entryAt(files_, path) &&
         entryAt(merge.measured, path) != entryAt(files_, path);
}

bool Provenance::allCameFromBase(const std::string& measured, const std::string& glob) {
  const Merge& merge = mergeInto(measured);
  Strings changed = differingFiles(merge.measured, files_);
  std::erase_if(changed, [&](const auto& path) { return !globMatch(glob, path); });
  return !changed.empty() && std::ranges::all_of(changed, [&](const auto& path) {
    return cameFromBase(measured, path);
  });
}

}  // namespace sweepd
