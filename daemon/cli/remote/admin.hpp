#pragma once

#include "daemon/cli/common/options.hpp"

/// `sweepd admin`, but for `restore`, which needs no daemon.
namespace sweepd::cli {

struct HoldArguments {
  std::string name;
  bool isCluster = false;
  std::string reason;
};

struct NodeArguments {
  std::string node;
  std::string pool;
  OptionalText reason;
  OptionalText duration;
};

struct PriorityArguments {
  int64_t sweep = 0;
  double priority = 0;
};

struct NewTokenArguments {
  std::string name;
  std::string role;
  OptionalText team;
};

struct TokenArguments {
  int64_t token = 0;
};

struct MessageArguments {
  int64_t message = 0;
};

int listPools(const CommonOptions& options, const NoArguments& arguments);
int listTeams(const CommonOptions& options, const NoArguments& arguments);
int pause(const CommonOptions& options, const HoldArguments& arguments);
int drain(const CommonOptions& options, const HoldArguments& arguments);
int resume(const CommonOptions& options, const HoldArguments& arguments);
int quarantine(const CommonOptions& options, const NodeArguments& arguments);
int release(const CommonOptions& options, const NodeArguments& arguments);
int prioritise(const CommonOptions& options, const PriorityArguments& arguments);
int createToken(const CommonOptions& options, const NewTokenArguments& arguments);
int listTokens(const CommonOptions& options, const NoArguments& arguments);
int revokeToken(const CommonOptions& options, const TokenArguments& arguments);
int reload(const CommonOptions& options, const NoArguments& arguments);
int backup(const CommonOptions& options, const NoArguments& arguments);
int audit(const CommonOptions& options, const NoArguments& arguments);

int listDropped(const CommonOptions& options, const NoArguments& arguments);
int resend(const CommonOptions& options, const MessageArguments& arguments);

}  // namespace sweepd::cli
