#pragma once

#include <optional>

#include "cluster/site/messages.hpp"
#include "store/model/ids.hpp"
#include "store/sqlite/database.hpp"

/// The form in which the database keeps what an attempt hands to its cluster.
namespace sweepd {

std::string encodeSubmission(const Submission& submission);
/// Nothing when it is damaged.
std::optional<Submission> readSubmission(Database& db, AttemptId attempt);

}  // namespace sweepd
