#pragma once

#include <set>
#include <vector>

#include "cluster/process/files.hpp"

namespace sweepd {

/// Takes a name that no other process on this node can hold at the same time. It is an abstract
/// socket: the kernel frees it however the holder dies, it needs no file, and it spans exactly the
/// processes that share ports.
Fd takeLease(const std::string& name);

struct PortLease {
  int first = 0;  ///< 0 when the range is exhausted
  std::vector<Fd> leases;
};

/// `count` adjacent ports of the range that no agent has leased and nothing is bound to.
PortLease leasePorts(int first, int last, int count, const std::set<int>& avoid);

struct Listener {
  int port = 0;
  uint64_t inode = 0;
  std::string address;  ///< where a client on this node reaches it
};
std::vector<Listener> tcpListeners();

struct Traffic {
  int64_t connections = 0;
  int64_t bytesSent = 0;
};
/// The open connections that a server has accepted on `port`; zeros where the kernel does not tell.
Traffic trafficOn(int port);

}  // namespace sweepd
