#include "daemon/state/stored_submission.hpp"

#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

struct StoredSubmission {
  Submission submission;

  /// `secrets` and `agent` are always empty: they are filled in when the job is submitted.
  static void fields(auto& self, auto&& field) {
    field("spec", self.submission.spec);
    field("secrets", self.submission.secrets);
    field("sbatchArguments", self.submission.arguments);
    field("agent", self.submission.agent);
  }
};

}  // namespace

std::string encodeSubmission(const Submission& submission) {
  SWEEPD_CHECK(submission.secrets.empty());
  return dump(StoredSubmission{submission});
}

std::optional<Submission> readSubmission(Database& db, AttemptId attempt) {
  const Json json = store::submissionOf(db, attempt);
  try {
    Submission submission = json.get<StoredSubmission>().submission;
    if (submission.spec.token.empty()) return std::nullopt;
    return submission;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace sweepd
