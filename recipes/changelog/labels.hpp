#pragma once

#include "recipes/base/text.hpp"

namespace sweepd {

/// What a pull request's labels ask of its sweep. Labels that mean nothing to sweepd are ignored.
struct LabelScope {
  std::optional<std::string> primary;  ///< the label that asks for a sweep
  bool trim = false;
  bool canary = false;
  bool failFast = false;
  bool allEvals = false;
  bool evalsOnly = false;
  bool fast = false;
};

bool isSweepLabel(const std::string& label);
/// For one that resembles a sweep label. A pull request may have any other.
std::optional<std::string> describeMisspeltLabel(const std::string& label);
/// Sorted.
Strings sweepLabelsAmong(Strings labels);

/// Throws InputError for two primary labels.
LabelScope labelScope(const Strings& labels);

}  // namespace sweepd
