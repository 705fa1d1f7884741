#include "daemon/app/access_service.hpp"

#include "api/http/tokens.hpp"
#include "recipes/hash/sha256.hpp"
#include "store/queries/access.hpp"

namespace sweepd {

void AccessService::change(const std::function<void(Database&, AccessChanges&)>& change) {
  state_.write([&](Transaction& transaction) {
    AccessChanges changes = transaction.access();
    change(transaction.db(), changes);
  });
}

void AccessService::ensureOperatorToken() {
  const fs::path file = state_.config()->operatorTokenFile();
  change([&](Database& db, AccessChanges& changes) {
    // A restored database lacks a token that was written after its backup.
    const bool knowsFile = store::knowsToken(db, sha256(trim(readFile(file).value_or(""))));
    if (knowsFile && store::hasOperatorToken(db)) return;
    const std::string secret = newTokenSecret();
    changes.addToken("operator", Role::Operator, secret);
    changes.audit("sweepd", "create-token", "token operator", file);
    writeAtomically(file, secret + "\n");
  });
}

}  // namespace sweepd
