#pragma once

#include "recipes/base/json.hpp"

namespace sweepd {

/// How one role of a recipe drafts tokens.
struct Drafting {
  std::string method;
  int64_t length = 0;  ///< 0 where the arguments do not say
  std::string draftModel;
  std::string sampling;  ///< this and the next two are empty where the engine does not tell
  std::string verifier;
  std::string cacheType;
  bool verifiesAdaptively = false;
};

/// The `type` of a recipe's or a role's `engine`, which may also be just that name.
std::string engineTypeOf(const Json& owner);

/// vLLM's `speculative-config`, which is a mapping or the JSON text of one. Throws InputError.
Json vllmSpeculation(const Json& args);

/// Nothing for a role that does not speculate. Throws InputError.
std::optional<Drafting> draftingOf(const std::string& engine, const Json& args);

}  // namespace sweepd
