#include "cluster/diagnose/patterns.hpp"
#include "daemon/config/sections.hpp"

namespace sweepd {
namespace {

constexpr int64_t kLastTier = 8;

Json readPhaseRule(Fields fields) {
  fields.require({"phase", "match"});
  Json rule{{"phase", fields.text("phase")}, {"match", fields.texts("match")}};
  fields.rejectUnknown();
  return rule;
}

Json readSignature(Fields fields) {
  Strings causes = allNames<Cause>();
  // Only an eval's scores give that cause, and no line of a log.
  std::erase(causes, nameOf(Cause::EvalFailed));

  fields.require({"cause", "blame", "match"});
  Json rule{{"cause", fields.choice("cause", causes)},
            {"blame", fields.choice("blame", allNames<Blame>())},
            {"match", fields.texts("match")},
            {"unless", fields.texts("unless")},
            {"tier", fields.integer("tier", tier::kNamedCause, 1, kLastTier)},
            {"fatal", fields.flag("fatal")}};
  fields.rejectUnknown();
  return rule;
}

}  // namespace

std::string readPatterns(Fields fields) {
  if (fields.node()->kind != yaml::Kind::Map) return "";
  const size_t earlierErrors = fields.problems().errors();

  Json patterns{{"harmless", fields.texts("harmless")},
                {"waiting", fields.texts("waiting")},
                {"success", fields.texts("success")}};
  for (const auto& node : fields.list("phases")) {
    patterns["phases"].push_back(readPhaseRule(fields.nested(node, "phases")));
  }
  for (const auto& node : fields.list("signatures")) {
    patterns["signatures"].push_back(readSignature(fields.nested(node, "signatures")));
  }
  fields.rejectUnknown();
  if (fields.problems().errors() > earlierErrors) return "";

  try {
    const Patterns compiled(dump(patterns));
  } catch (const std::length_error& error) {
    fields.error("", error.what());
  }
  return dump(patterns);
}

}  // namespace sweepd
