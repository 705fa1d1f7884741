#pragma once

#include <string>

#include "api/commands/context.hpp"
#include "api/commands/refusal.hpp"

/// Short Markdown for chat. Whatever came from a user or a log passes through `markdown::code`. A
/// section that has nothing to say is empty.
namespace sweepd::report {

std::string shortCommit(const std::string& commit);

/// `12 of 32 points have a result, 1 failed`.
std::string progress(Database& db, const Sweep& sweep);
/// The sweep's state, counts and link.
std::string headline(const Context& context, Database& db, const Sweep& sweep);

// Sections.
std::string failures(Database& db, const Sweep& sweep);
std::string waiting(Database& db, const Sweep& sweep, const WaitExplainer& explainWait);
std::string results(Database& db, const Sweep& sweep);
/// Against the last published results.
std::string comparison(Database& db, const Sweep& sweep);

/// The headline with all sections but `waiting`.
std::string whole(const Context& context, Database& db, const Sweep& sweep);

std::string plan(const std::vector<Point>& points, const Estimate& estimate);
/// `sweep` holds the reused results.
std::string reuse(const Context& context, const Sweep& sweep);
std::string refusal(const Refusal& refusal);
/// It names no commit, since a push would change a line that was there to be copied.
std::string approvalNeeded();
/// The points that were reused although their inputs changed.
std::string changedInputs(const Sweep& sweep);

}  // namespace sweepd::report
