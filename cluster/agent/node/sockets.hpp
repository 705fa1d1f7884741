#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// What the kernel knows of this node's TCP sockets.
namespace sweepd::agent {

struct Endpoint {
  std::string address;  ///< numeric: a static program cannot look names up
  int port = 0;
};

struct Listener {
  Endpoint endpoint;  ///< where a client on this node reaches it
  uint64_t inode = 0;
};

std::vector<Listener> tcpListeners();
/// For a kernel or sandbox without sock_diag. It is slow, since /proc goes through the table of all
/// connections too.
std::vector<Listener> tcpListenersInProc();

struct Traffic {
  int64_t connections = 0;
  int64_t bytesSent = 0;
};

/// The open connections that a server has accepted on `port`; zeros where the kernel does not tell.
Traffic trafficOn(int port);

}  // namespace sweepd::agent
