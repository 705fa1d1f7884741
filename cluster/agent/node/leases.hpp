#pragma once

#include <set>

#include "cluster/process/files.hpp"

/// A lease is a name that no other process on this node can hold at the same time. It is an
/// abstract socket: the kernel frees it however the holder dies, it needs no file, and it spans
/// exactly the processes that share ports.
namespace sweepd::agent {

struct PortRange {
  int first = 0;
  int last = 0;

  static void fields(auto& self, auto&& field) {
    field("first", self.first);
    field("last", self.last);
  }
};

struct PortLease {
  int first = 0;
  std::vector<Fd> held;
};

/// `count` adjacent ports of the range that no agent has leased and nothing is bound to.
std::optional<PortLease> leasePorts(PortRange range, int count, const std::set<int>& avoid);

struct HeldPorts {
  std::set<int> refused;
  std::vector<Fd> held;
};

/// Leases exactly these ports, as far as they are free. Two nodes of one attempt may be the same
/// host, so a port that the same `token` holds is not refused.
HeldPorts holdPorts(const std::set<int>& ports, const std::string& token);

struct DeviceLease {
  Strings devices;
  std::vector<Fd> held;
};

/// `count` of a pool's devices, or none of them.
std::optional<DeviceLease> leaseDevices(const std::string& pool, const Strings& devices,
                                        size_t count);

}  // namespace sweepd::agent
