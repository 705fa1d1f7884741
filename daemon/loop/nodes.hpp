#pragma once

#include "cluster/protocol/folder.hpp"
#include "daemon/loop/ledger.hpp"
#include "daemon/policy/retry.hpp"

/// Applies the quarantine policy.
namespace sweepd {

/// Records how an attempt went on its nodes, and quarantines a node or pauses the pool where that
/// is due. Gives what the retry policy should know of it.
Circumstances judgeNodes(Ledger& ledger, const Attempt& attempt, const Failure& failure);

/// Starts the node's quarantine, or its next and longer one.
void quarantineNode(Ledger& ledger, const std::string& pool, const std::string& node,
                    const std::string& reason);

}  // namespace sweepd
