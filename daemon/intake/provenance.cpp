#include "daemon/intake/provenance.hpp"

#include <algorithm>

#include "recipes/base/problems.hpp"
#include "recipes/identity/identity.hpp"

namespace sweepd {
namespace {

std::optional<std::string> entryAt(const std::map<std::string, std::string>& files,
                                   const std::string& path) {
  const auto found = files.find(path);
  return found == files.end() ? std::nullopt : std::optional(found->second);
}

/// The newest commit of the branch that the head contains.
std::optional<std::string> forkPoint(const Repository& repository, const std::string& head,
                                     const std::string& branch) {
  std::optional<std::string> tip;
  try {
    tip = repository.resolve(branch);
  } catch (const InputError&) {
    return std::nullopt;
  }
  auto shared = repository.mergeBase(tip.value_or(""), head);
  // Where the head is merged already, what counts is the branch before that.
  return shared == head ? repository.beforeMerging(head, tip.value_or("")) : shared;
}

}  // namespace

Provenance::Provenance(const Repository& repository, Commit head, const Strings& baseRefs)
    : repository_(repository), head_(std::move(head)) {
  if (!head_) return;
  for (const auto& ref : baseRefs) {
    const auto candidate = forkPoint(repository, *head_, ref);
    if (candidate && (!base_ || repository.isAncestor(*base_, *candidate))) base_ = candidate;
  }
}

const std::optional<Provenance::Merge>& Provenance::mergeInto(const Commit& measured) {
  const auto [entry, isNew] = merges_.try_emplace(measured);
  auto& merge = entry->second;
  if (!isNew || !base_ || !measured || !repository_.has(*measured)) return merge;
  // A base that holds the measured commit holds the pull request too, and proves nothing about its
  // later edits.
  if (repository_.isAncestor(*measured, *base_)) return merge;

  const auto trial = repository_.tryMerge(*measured, *base_);
  if (!trial) return merge;
  if (headFiles_.empty()) headFiles_ = repository_.open(head_)->files();
  merge = {repository_.open(measured)->files(), repository_.open(trial->tree)->files(),
           trial->conflicts};
  return merge;
}

bool Provenance::cameFromBase(const Commit& measured, const std::string& path) {
  const auto& merge = mergeInto(measured);
  if (!merge || contains(merge->conflicts, path)) return false;
  const auto atHead = entryAt(headFiles_, path);
  return entryAt(merge->after, path) == atHead && entryAt(merge->before, path) != atHead;
}

bool Provenance::allCameFromBase(const Commit& measured, const std::string& glob) {
  const auto& merge = mergeInto(measured);
  if (!merge) return false;
  Strings changed = differingFiles(merge->before, headFiles_);
  std::erase_if(changed, [&](const auto& path) { return !globMatch(glob, path); });
  return !changed.empty() && std::ranges::all_of(changed, [&](const auto& path) {
    return cameFromBase(measured, path);
  });
}

}  // namespace sweepd
